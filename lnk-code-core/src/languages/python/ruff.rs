//! ruff, as a command. `--show-files` says what it covers, and its exit is its completion signal.
//!
//! A file's problems depend on its text, on the configuration and on which other files exist. So after an edit to
//! modules, only those are checked again.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Mutex;

use serde::Deserialize;

use super::batch::{BatchCommand, Finding};
use super::manifest::lookup;
use super::notebook::Cell;
use super::scripts::{self, OwnCommand};
use super::setup::{Setup, is_module};
use crate::api::Severity;
use crate::base::deadline::Outcome;
use crate::base::gap::{Gap, GapKind};
use crate::base::path::normalize;
use crate::base::sync::lock;
use crate::base::text::inline;
use crate::extension::reported::{Columns, Reported};
use crate::extension::toolchain::{Invocation, Output};
use crate::extension::{AdapterStart, Check, CommandAdapter, FileReport, Job, Reaction};
use crate::vfs::{Change, ChangeKind};

const CONFIGURATION: [&str; 3] = [".ruff.toml", "ruff.toml", "pyproject.toml"];

struct Ruff {
    setup: Setup,
    own_command: OwnCommand,
    known: Mutex<Known>,
}

#[derive(Default)]
struct Known {
    covered: Option<HashSet<PathBuf>>,
    reports: HashMap<PathBuf, FileReport>,
}

#[derive(Deserialize)]
struct Violation {
    filename: PathBuf,
    cell: Option<usize>,
    location: Location,
    end_location: Location,
    code: Option<String>,
    message: String,
}

#[derive(Deserialize)]
struct Location {
    row: u32,
    column: u32,
}

pub(super) fn create(start: &AdapterStart<'_>) -> Outcome<Box<dyn CommandAdapter>> {
    // Reading the configuration is what has a change to it noticed, where it lies outside the workspace root.
    let folders = start.files.ancestors_in_reach(start.root);
    let mut pending: Vec<PathBuf> = folders.flat_map(|folder| CONFIGURATION.map(|name| folder.join(name))).collect();
    let mut seen = HashSet::new();
    while let Some(file) = pending.pop() {
        let Some(settings) = start.files.read_toml(&file).map(toml::Value::Table) else { continue };
        let base = lookup(&settings, "extend").or(lookup(&settings, "tool.ruff.extend")).and_then(toml::Value::as_str);
        pending.extend(base.map(|base| normalize(&file.with_file_name(base))).filter(|base| seen.insert(base.clone())));
    }
    let own_command = OwnCommand::read(start.files, start.root, &scripts::RUFF);
    Ok(Box::new(Ruff { setup: Setup::new(start, Vec::new()), own_command, known: Mutex::default() }))
}

impl Ruff {
    /// Each release has new rules, so the errors of another than the project's may be none of its concern.
    fn note_other_version(&self, job: Job<'_>, check: &Check<'_>) -> Outcome<()> {
        let has_errors = || lock(check.ledger).reports_mut().any(|(_, report)| report.problems.has_errors());
        let Some(pinned) = self.own_command.pinned_version().filter(|_| has_errors()) else { return Ok(()) };
        let runner = &self.setup.runner;
        let said = runner.run(&Invocation::new(&runner.program).arguments(["--version"]).quick(), job.deadline)?.stdout;
        if said.split_whitespace().nth(1) != Some(pinned) {
            let (said, pinned) = (inline(said.trim()), inline(pinned));
            check.note(format!("This is {said}, and the project's commit hook runs {pinned}, whose rules may differ."));
        }
        Ok(())
    }

    /// A project may have it fix what it finds.
    fn command(&self) -> Invocation {
        Invocation::new(&self.setup.runner.program).arguments(["check", "--no-cache", "--no-fix", "--no-fix-only"])
    }
}

impl CommandAdapter for Ruff {
    fn reaction(&self, change: &Change) -> Reaction {
        self.setup.reaction_of_command(change)
    }

    fn sync(&self, _: Job<'_>, changes: &[Change]) {
        let mut known = lock(&self.known);
        for change in changes {
            if change.kind == ChangeKind::Changed && is_module(&change.path) {
                known.reports.remove(&change.path);
            } else {
                *known = Known::default();
            }
        }
    }

    fn check(&self, job: Job<'_>, check: &Check<'_>) -> Outcome<()> {
        if lock(&self.known).covered.is_none() {
            let output = self.setup.runner.run(&self.command().arguments(["--show-files"]), job.deadline)?;
            if !output.exited_with(&[0]) {
                check.fail(failure(&output));
                return Ok(());
            }
            lock(&self.known).covered = Some(output.stdout.lines().map(PathBuf::from).collect());
        }
        let mut unknown = Vec::new();
        let known = lock(&self.known);
        for file in check.files().iter().filter(|file| !self.own_command.leaves_out(check, file)) {
            if let Some(report) = known.reports.get(file) {
                check.record(file, report.clone());
            } else if known.covered.as_ref().is_some_and(|covered| covered.contains(file)) {
                unknown.push(file.clone());
            } else {
                check.left_out_by_configuration(file, Self::NAME);
            }
        }
        drop(known);
        self.check_files(job, check, unknown)?;
        self.note_other_version(job, check)?;
        let mut ledger = lock(check.ledger);
        let checked = ledger.reports_mut().filter(|(_, report)| report.status.is_checked());
        lock(&self.known).reports.extend(checked.map(|(file, report)| (file.to_owned(), report.clone())));
        Ok(())
    }
}

impl BatchCommand for Ruff {
    const NAME: &'static str = "ruff";
    const COLUMNS: Columns = Columns::Characters;

    fn run(&self, job: Job<'_>, files: &[PathBuf]) -> Outcome<Result<Vec<Finding>, Gap>> {
        let output = self
            .setup
            .runner
            .run(&self.command().arguments(["--output-format=json"]).arguments(files), job.deadline)?;
        // It only warns of a file that it could not open.
        let has_finished = output.exited_with(&[0, 1]) && !output.stderr.contains("Failed to lint");
        Ok(match serde_json::from_str::<Vec<Violation>>(&output.stdout) {
            Ok(violations) if has_finished => Ok(violations.into_iter().map(Finding::from).collect()),
            _ => Err(failure(&output)),
        })
    }
}

fn failure(output: &Output) -> Gap {
    if !output.stderr.contains("ruff failed") {
        return output.failure();
    }
    Gap::new(GapKind::Configuration, "ruff could not read the project's configuration: fix it").quoting(&output.stderr)
}

impl From<Violation> for Finding {
    fn from(violation: Violation) -> Finding {
        let reported = Reported {
            path: violation.filename,
            start: (violation.location.row, violation.location.column),
            end: Some((violation.end_location.row, violation.end_location.column)),
            // Any violation makes the command fail.
            severity: Severity::Error,
            message: violation.message,
            code: violation.code,
        };
        Finding { cell: violation.cell.map(Cell::Number), reported }
    }
}
