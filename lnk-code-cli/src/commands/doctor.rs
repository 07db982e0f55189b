//! `doctor`: what was found, what works, and what to do about the rest.

use std::path::Path;
use std::process::ExitCode;

use lnk_code_core::{Config, ServerStatus};

use super::flags::with_workspace_flags;
use crate::failure::Failure;
use crate::plain;
use crate::setup::Setup;
use crate::terminal::{self, Exit, PATIENCE, Spinner};

with_workspace_flags! {
    /// Start each server that this project needs, in the sandbox, and say what works and how to mend the rest.
    #[argh(
        name = "doctor",
        example = "{command_name}\n{command_name} --files ~/src/project --sandbox landlock",
        error_code(2, "something that this project needs does not work")
    )]
    Doctor {}
    /// how long to wait (default: 10m)
    timeout
}

impl Doctor {
    pub(super) fn run(self) -> Result<ExitCode, Failure> {
        let Setup { workspace, options, config } = Setup::new(self.flags(), PATIENCE)?;
        let file = config.file().map_or("none".into(), plain::path);
        terminal::print(&(row("folder", &plain::path(workspace.folder())) + &row("config", &file)))?;
        terminal::print(&row("sandbox", &config.confinement().describe()?))?;

        let spinner = Spinner::new();
        let answer = workspace.servers(&spinner.watching(options))?;
        drop(spinner);

        let (completeness, servers) = answer.parts();
        let mut text: String = servers.iter().map(server).collect();
        text.extend(completeness.gaps().iter().map(|gap| format!("\n{}", row("problem", &gap.to_string()))));
        text.extend(answer.notes().iter().map(|note| format!("\n{}", row("note", note))));
        text += &other_languages(&config, servers, workspace.folder());
        let problems = completeness.gaps().len() + servers.iter().map(|server| server.problems.len()).sum::<usize>();
        text += &match problems {
            0 => "\nAll that this project needs works.\n".to_owned(),
            _ => format!("\n{} to mend.\n", plain::counted(problems, "problem")),
        };
        terminal::print(&text)?;
        Ok(if problems == 0 { Exit::Clean } else { Exit::Failed }.into())
    }
}

fn server(status: &ServerStatus) -> String {
    let root = if status.root.as_os_str().is_empty() { Path::new(".") } else { &status.root };
    let verdict = if status.problems.is_empty() { "works" } else { "has a problem" };
    let mut text = format!("\n{}: {verdict}\n{}", status.language, row("  root", &plain::path(root)));
    if let Some((program, arguments)) = status.command.split_first() {
        let command = [&[plain::path(Path::new(program))], arguments].concat().join(" ");
        let answers = if status.proved {
            "proved by the server's own signal"
        } else {
            "not proved: the server is taken to have finished when it goes quiet"
        };
        text += &row("  server", &plain::line(&command));
        text += &row("  version", &plain::line(status.version.as_deref().unwrap_or("not stated by the server")));
        text += &row("  answers", answers);
    }
    text.extend(status.problems.iter().map(|problem| row("  problem", &problem.to_string())));
    text
}

/// These are only looked for, and a missing one is no problem.
fn other_languages(config: &Config, needed: &[ServerStatus], folder: &Path) -> String {
    let others =
        config.languages().iter().filter(|spec| needed.iter().all(|server| server.language != spec.language()));
    let rows = others.map(|spec| {
        let found = match spec.locate(folder) {
            Ok(program) => program.map_or("turned off".into(), |program| plain::path(&program)),
            Err(error) => error.message().split_once(": ").map_or(error.message(), |(_, why)| why).to_owned(),
        };
        row(&format!("  {}", spec.language()), &found)
    });
    let rows: String = rows.collect();
    if rows.is_empty() { rows } else { format!("\nNot needed here, and not started:\n{rows}") }
}

fn row(label: &str, value: &str) -> String {
    format!("{label:13} {}\n", plain::text(value).trim_end().replace('\n', &format!("\n{:16}", "")))
}
