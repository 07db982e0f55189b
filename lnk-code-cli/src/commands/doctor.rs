//! `doctor`: runs the project's checks, and reports what works and how to fix the rest.

use std::path::Path;
use std::process::ExitCode;

use lnk_code_core::{Config, Gap, ServerStatus};

use crate::base::{Exit, Failure, counted, escape, limits, output};
use crate::render::Spinner;
use crate::service::{CallOptions, LocalService, Settings};

pub(super) fn run(settings: Settings) -> Result<ExitCode, Failure> {
    let config = settings.load_config()?;
    let service = LocalService::from_config(config.clone(), limits::COMMAND_TIMEOUT)?;
    let workspace = service.workspace();
    let spinner = Spinner::new();
    let options = service.options(&CallOptions { on_progress: Some(spinner.on_progress()), ..Default::default() })?;

    output::print(&row("folder", &escape::path(workspace.folder())))?;
    output::print(&row("config", &config.file().map_or("none".into(), escape::path)))?;
    output::print(&row("sandbox", &config.confinement().describe()?))?;

    let answer = workspace.servers(&options)?;
    drop(spinner);

    let (completeness, servers) = answer.parts();
    let mut text = String::new();
    let mut problems: Vec<&Gap> = Vec::new();
    for server in servers {
        text += &server_section(server);
        problems.extend(&server.problems);
    }
    for gap in completeness.gaps() {
        text += &format!("\n{}", row("problem", &gap.to_string()));
        problems.push(gap);
    }
    for note in answer.notes() {
        text += &format!("\n{}", row("note", note));
    }
    text += &other_languages_section(&config, servers, workspace.folder());
    text += &match problems.len() {
        0 => "\nEverything that this project needs works.\n".to_owned(),
        count => format!("\n{} found.\n", counted(count, "problem")),
    };
    text += &lines_to_paste(&problems, workspace.folder());
    output::print(&text)?;
    Ok(if problems.is_empty() { Exit::Clean } else { Exit::Failed }.into())
}

fn server_section(status: &ServerStatus) -> String {
    let root = if status.root.as_os_str().is_empty() { Path::new(".") } else { &status.root };
    let state = match (status.problems.is_empty(), status.command.is_empty()) {
        (false, _) => "has a problem",
        (true, false) => "works",
        (true, true) => "left out",
    };
    let mut text = format!("\n{}: {state}\n{}", status.name, row("  root", &escape::path(root)));
    text += &row("  why", &escape::line(&status.reason));
    if let Some((program, arguments)) = status.command.split_first() {
        let command = [&[escape::path(program)], arguments].concat().join(" ");
        let answers = if status.proved {
            "confirmed by the server's own signal"
        } else {
            "not confirmed: the server is assumed to have finished when it goes quiet"
        };
        text += &row("  command", &escape::line(&command));
        if let Some(version) = &status.version {
            text += &row("  version", &escape::line(version));
        }
        text += &row("  answers", answers);
    }
    for problem in &status.problems {
        text += &row("  problem", &problem.to_string());
    }
    text
}

/// The servers of languages that the project does not use are only looked for. A missing one is not a problem.
fn other_languages_section(config: &Config, needed: &[ServerStatus], root: &Path) -> String {
    let mut rows = String::new();
    for spec in config.languages() {
        if needed.iter().any(|server| server.language == spec.language()) {
            continue;
        }
        let found = match spec.locate(root) {
            Ok(Some(program)) => escape::path(program),
            Ok(None) => "turned off".to_owned(),
            Err(error) => match error.fix() {
                Some(fix) => format!("not installed: {fix}"),
                None => error.message().to_owned(),
            },
        };
        rows += &row(&format!("  {}", spec.language()), &found);
    }
    if rows.is_empty() { rows } else { format!("\nNot needed here, and not started:\n{rows}") }
}

fn lines_to_paste(problems: &[&Gap], root: &Path) -> String {
    let (mut commands, mut settings) = (Vec::new(), Vec::new());
    for gap in problems {
        match gap.fix().map(escape::line) {
            Some(line) if !gap.is_fix_a_command() => add_setting(&mut settings, line),
            Some(command) if !commands.contains(&command) => commands.push(command),
            _ => {}
        }
    }
    let mut text = String::new();
    for (heading, lines) in
        [("Put in .lnk-code.toml".to_owned(), settings), (format!("Run in {}", escape::path(root)), commands)]
    {
        if !lines.is_empty() {
            text += &format!("\n{heading}:\n\n  {}\n", lines.join("\n  "));
        }
    }
    text
}

/// A key may stand only once in the file, so two lists for one key become one.
fn add_setting(settings: &mut Vec<String>, line: String) {
    if settings.contains(&line) {
        return;
    }
    if let Some((key, items)) = line.split_once(" = [")
        && let Some(earlier) = settings.iter_mut().find(|earlier| earlier.starts_with(&format!("{key} = [")))
    {
        *earlier = format!("{}, {items}", earlier.strip_suffix(']').unwrap_or(earlier));
    } else {
        settings.push(line);
    }
}

/// A value's later lines are indented, so that none can pass for a row.
fn row(label: &str, value: &str) -> String {
    format!("{label:13} {}\n", escape::text(value).trim_end().replace('\n', &format!("\n{:16}", "")))
}
