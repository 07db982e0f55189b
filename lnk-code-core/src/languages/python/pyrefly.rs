//! pyrefly, as a command. `dump-config` says what it covers, and its exit is its completion signal.
//!
//! Its server calls a project clean when the configuration does not parse, and has no signal for a closed file.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Mutex;

use serde::Deserialize;

use super::batch::{BatchCommand, Finding};
use super::manifest::{lookup, strings};
use super::notebook::Cell;
use super::scripts::{self, OwnCommand};
use super::setup::{Setup, is_module};
use super::unresolved;
use crate::api::Severity;
use crate::base::deadline::Outcome;
use crate::base::gap::{Gap, GapKind};
use crate::base::path::normalize;
use crate::base::sync::lock;
use crate::extension::reported::{Columns, Reported};
use crate::extension::toolchain::{Invocation, Output};
use crate::extension::{AdapterStart, Check, CommandAdapter, Job, Reaction};
use crate::vfs::{Change, ChangeKind};

/// The keys by which a project chooses its interpreter.
const INTERPRETER_KEYS: [&str; 4] =
    ["python-interpreter", "python-interpreter-path", "conda-environment", "skip-interpreter-query"];

struct Pyrefly {
    setup: Setup,
    /// The project's interpreter, unless the configuration names one.
    interpreter: Option<PathBuf>,
    covered: Mutex<Option<HashSet<PathBuf>>>,
    own_command: OwnCommand,
    /// With `min-severity`, whatever it prints fails it.
    fails_on_all: bool,
}

#[derive(Deserialize)]
struct Report {
    errors: Vec<Entry>,
}

#[derive(Deserialize)]
struct Entry {
    path: PathBuf,
    cell: Option<usize>,
    line: u32,
    column: u32,
    stop_line: u32,
    stop_column: u32,
    name: String,
    description: String,
    severity: Option<String>,
}

pub(super) fn create(start: &AdapterStart<'_>) -> Outcome<Box<dyn CommandAdapter>> {
    let in_folder = |folder: &std::path::Path| {
        let read = |name| start.files.read_toml(&folder.join(name)).map(toml::Value::Table);
        let settings = read("pyrefly.toml").or_else(|| lookup(&read("pyproject.toml")?, "tool.pyrefly").cloned())?;
        Some((folder.to_owned(), settings))
    };
    let found = start.files.ancestors_in_reach(start.root).find_map(in_folder);
    let (top, settings) = found.unwrap_or((start.root.to_owned(), toml::Table::new().into()));
    let setup = Setup::new(start, strings(settings.get("search-path")).map(|it| normalize(&top.join(it))).collect());
    let names_interpreter = INTERPRETER_KEYS.iter().any(|key| settings.get(key).is_some());
    let interpreter = setup.environment.as_ref().filter(|_| !names_interpreter).map(|it| it.interpreter());
    let own_command = OwnCommand::read(start.files, start.root, &scripts::PYREFLY);
    let fails_on_all = settings.get("min-severity").is_some();
    Ok(Box::new(Pyrefly { setup, interpreter, covered: Mutex::default(), own_command, fails_on_all }))
}

impl Pyrefly {
    fn command(&self, words: [&str; 2]) -> Invocation {
        let invocation = Invocation::new(&self.setup.runner.program).arguments(words);
        match &self.interpreter {
            Some(interpreter) => invocation.arguments(["--python-interpreter-path"]).arguments([interpreter]),
            None => invocation,
        }
    }
}

impl CommandAdapter for Pyrefly {
    fn reaction(&self, change: &Change) -> Reaction {
        self.setup.reaction_of_command(change)
    }

    fn sync(&self, _: Job<'_>, changes: &[Change]) {
        if changes.iter().any(|change| change.kind != ChangeKind::Changed || !is_module(&change.path)) {
            *lock(&self.covered) = None;
        }
    }

    fn check(&self, job: Job<'_>, check: &Check<'_>) -> Outcome<()> {
        if !check.is_named() && lock(&self.covered).is_none() {
            let output = self.setup.runner.run(&self.command(["dump-config", "--max-files=all"]), job.deadline)?;
            if !output.exited_with(&[0]) {
                check.fail(failure(&output));
                return Ok(());
            }
            *lock(&self.covered) = Some(output.stdout.lines().map(|line| line.trim_start().into()).collect());
        }
        let mut files = Vec::new();
        for file in check.files().iter().filter(|file| !self.own_command.leaves_out(check, file)) {
            // Like its command, it checks an excluded file that is asked for by name.
            if check.is_named() || lock(&self.covered).as_ref().is_some_and(|covered| covered.contains(file)) {
                files.push(file.clone());
            } else {
                check.left_out_by_configuration(file, Self::NAME);
            }
        }
        self.check_files(job, check, files)?;
        unresolved::explain(&self.setup, job, check)
    }
}

impl BatchCommand for Pyrefly {
    const NAME: &'static str = "pyrefly";
    const COLUMNS: Columns = Columns::Characters;

    fn run(&self, job: Job<'_>, files: &[PathBuf]) -> Outcome<Result<Vec<Finding>, Gap>> {
        let invocation = self.command(["check", "--output-format=json"]).arguments(files);
        let output = self.setup.runner.run(&invocation, job.deadline)?;
        // In a GitHub workflow, annotations follow the JSON.
        let report = serde_json::Deserializer::from_str(&output.stdout).into_iter::<Report>().next();
        let Some(Ok(report)) = report.filter(|_| output.exited_with(&[0, 1])) else { return Ok(Err(failure(&output))) };
        let finding = |entry: Entry| Finding {
            cell: entry.cell.map(Cell::Number),
            reported: Reported {
                path: normalize(&self.setup.root.join(entry.path)),
                start: (entry.line, entry.column),
                end: Some((entry.stop_line, entry.stop_column)),
                severity: match entry.severity.as_deref().filter(|_| !self.fails_on_all) {
                    Some("warn") => Severity::Warning,
                    Some("info") => Severity::Information,
                    _ => Severity::Error,
                },
                message: entry.description,
                code: Some(entry.name),
            },
        };
        Ok(Ok(report.errors.into_iter().map(finding).collect()))
    }
}

fn failure(output: &Output) -> Gap {
    if !output.stderr.contains("configuration error") {
        return output.failure();
    }
    Gap::new(GapKind::Configuration, "pyrefly could not read the project's configuration: fix it")
        .quoting(&output.stderr)
}
