//! One run: its folder, its progress line, and the storing of its results.

use std::fs;
use std::io::{IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressStyle};
use lnk_testkit::one_line;

use crate::results::{self, Results};
use crate::system::environment::{self, Environment};
use crate::system::{home, interrupt, machine};

pub(crate) struct Run {
    pub(crate) results: Results,
    /// `results/<run>`, which outlasts the home.
    pub(crate) folder: PathBuf,
    start: Instant,
    progress: ProgressBar,
}

/// A run that has ended, and whose results are stored.
pub(crate) struct Finished {
    pub(crate) results: Results,
    pub(crate) folder: PathBuf,
    /// Why the run was cut short, if it was.
    pub(crate) outcome: Result<()>,
}

impl Run {
    /// `kind` is the subcommand, and ends the run's name.
    pub(crate) fn begin(kind: &str, note: Option<String>, environment: &Environment) -> Result<Run> {
        let started = humantime::format_rfc3339_seconds(SystemTime::now()).to_string();
        let (run, folder) = new_folder(&format!("{}-{kind}", started.replace([':', '-'], "")))?;
        let (format, command, machine) = (results::FORMAT, command_line(std::env::args()), machine::describe());
        let mut results = Results { format, run, command, started, note, machine, ..Results::default() };
        let build = if cfg!(debug_assertions) { " (debug build)" } else { "" };
        results.versions.insert("lnk-bench".into(), format!("{}{build}", env!("CARGO_PKG_VERSION")));
        results.versions.extend(environment::link_version(environment).map(|version| ("lnk".into(), version)));
        let style = ProgressStyle::with_template("{spinner} {elapsed:>3} {prefix} {wide_msg}")?;
        let progress = ProgressBar::new_spinner().with_style(style);
        progress.enable_steady_tick(Duration::from_millis(250));
        Ok(Run { results, folder, start: Instant::now(), progress })
    }

    /// Says what is measured next, and fails if the user has interrupted the run.
    pub(crate) fn announce(&self, stage: &str) -> Result<()> {
        interrupt::check()?;
        self.progress.set_prefix(one_line(stage, 100));
        self.progress.set_message("");
        if !std::io::stderr().is_terminal() {
            let _ = writeln!(std::io::stderr(), "[{:>4} s] {}", self.start.elapsed().as_secs(), one_line(stage, 100));
        }
        Ok(())
    }

    /// As [`announce`](Self::announce), for a step too small to be worth a line in a log.
    pub(crate) fn tick(&self, step: &str) -> Result<()> {
        self.progress.set_message(one_line(step, 100));
        interrupt::check()
    }

    /// Stores what was measured, even if `outcome` says that the run was cut short.
    pub(crate) fn finish(mut self, outcome: Result<()>) -> Result<Finished> {
        self.progress.finish_and_clear();
        self.results.seconds = self.start.elapsed().as_secs();
        self.results.interrupted = outcome.is_err() || interrupt::happened();
        self.hide_paths()?;
        let file = self.folder.join(results::FILE);
        fs::write(&file, serde_json::to_vec_pretty(&self.results)?)
            .with_context(|| format!("cannot write {}", file.display()))?;
        Ok(Finished { results: self.results, folder: self.folder, outcome: interrupt::check().and(outcome) })
    }

    /// Results get published, and a subject's messages are full of this machine's paths.
    fn hide_paths(&mut self) -> Result<()> {
        let bench = home::location()?.canonicalize()?;
        let user = home::users().ok().filter(|home| home != Path::new("/"));
        for cell in &mut self.results.cells {
            for text in cell.problem.iter_mut().chain(&mut cell.examples) {
                *text = text.replace(&*bench.to_string_lossy(), "BENCH");
                if let Some(user) = &user {
                    *text = text.replace(&format!("{}/", user.display()), "~/");
                }
            }
        }
        Ok(())
    }
}

fn new_folder(name: &str) -> Result<(String, PathBuf)> {
    let results = home::results()?;
    fs::create_dir_all(&results).with_context(|| format!("cannot create {}", results.display()))?;
    let mut names = std::iter::once(name.to_owned()).chain((2..).map(|number| format!("{name}-{number}")));
    let name = names.find(|name| !results.join(name).exists()).unwrap_or_default();
    let folder = results.join(&name);
    fs::create_dir(&folder).with_context(|| format!("cannot create {}", folder.display()))?;
    Ok((name, folder))
}

/// The command that repeats this run, less its note and this machine's paths.
fn command_line(arguments: impl Iterator<Item = String>) -> String {
    let mut words = vec!["lnk-bench".to_owned()];
    let mut arguments = arguments.skip(1);
    while let Some(word) = arguments.next() {
        match word.as_str() {
            "--note" => {
                arguments.next();
            }
            "--programs" => words.extend(arguments.next().map(|_| "--programs DIR".to_owned())),
            "--project" => {
                let project = arguments.next().filter(|project| !project.contains('/'));
                words.push(format!("--project {}", project.as_deref().unwrap_or("DIR")));
            }
            _ => words.push(word),
        }
    }
    words.join(" ")
}
