//! The [`Checker`] trait, which is all that the pool knows of a running tool, and one request to check files.

use std::collections::VecDeque;
use std::panic::RefUnwindSafe;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use super::{Edits, FileReport, Ledger, Navigation, Omission, Status};
use crate::api::Severity;
use crate::base::deadline::{Deadline, Interrupt, Outcome};
use crate::base::error::Result;
use crate::base::gap::{Gap, GapKind};
use crate::base::sync::lock;
use crate::lsp::{Encoding, Problems};
use crate::sandbox::Usage;
use crate::vfs::{Change, ReadSet, Snapshot};

/// How many files are asked about before the first is answered. Enough to hide the round trip, and to use the cores.
pub(crate) const WINDOW: usize = 8;

/// Something that can be started for a project.
pub(crate) trait Tool: Send + Sync + RefUnwindSafe {
    /// Tells it from the pool's other tools.
    fn id(&self) -> &str;

    /// The name of the language that it serves.
    fn language(&self) -> &str;

    /// How messages name it before it runs.
    fn program_name(&self) -> &str;

    /// Refuses if it is turned off.
    fn check_enabled(&self) -> Result<()>;

    /// Returns once the checker can be told of changes.
    fn start(&self, start: &Start<'_>) -> Outcome<Arc<dyn Checker>>;
}

pub(crate) struct Start<'a> {
    pub(crate) root: &'a Arc<Path>,
    /// Whatever is read through this snapshot counts as configuration: a change to it starts the tool again.
    pub(crate) job: Job<'a>,
    pub(crate) read_set: &'a Arc<ReadSet>,
    /// Is given the checker as soon as its process runs, so that it can be stopped while it loads.
    pub(crate) on_spawn: &'a dyn Fn(Arc<dyn Checker>) -> Outcome<()>,
}

/// What one piece of work may read, and how long it may wait.
#[derive(Clone, Copy)]
pub(crate) struct Job<'a> {
    pub(crate) files: &'a Snapshot,
    pub(crate) deadline: &'a Deadline,
}

/// One running tool for one root. `sync`, `reload` and `check` run one at a time, on the tool's actor. The others are
/// called from any thread, and must not block.
pub(crate) trait Checker: Send + Sync {
    fn info(&self) -> ToolInfo;

    /// What a change on disk calls for. For a file in its read set, the pool does at least what the read set says.
    fn reaction(&self, change: &Change) -> Reaction;

    /// What it needs, other than changes, before it can answer a call that arrived at this time.
    fn need(&self, asked_at: Instant) -> Need;

    /// Returns once the tool is sure to use these changes in whatever it is asked next.
    fn sync(&self, job: Job<'_>, changes: &[Change]) -> Outcome<()>;

    /// Loads a project again that failed to load. The cause may have been removed outside the tree, by a fetch.
    fn reload(&self, job: Job<'_>) -> Outcome<()>;

    /// The sources that git ignores and that the project's own command checks all the same, such as generated code.
    /// They join each check of a folder.
    fn ignored_sources(&self, _files: &Snapshot) -> Vec<PathBuf> {
        Vec::new()
    }

    /// Records each file. One that is not recorded stays not checked.
    fn check(&self, job: Job<'_>, check: &Check<'_>) -> Outcome<()>;

    /// Adds what the running check has found so far, as proof of nothing.
    fn add_partial_results(&self, _files: &[PathBuf], _ledger: &mut Ledger) {}

    fn navigation(&self) -> Option<Navigation<'_>> {
        None
    }

    /// Completes "the deadline passed while".
    fn activity(&self) -> String;

    /// Since when it has said nothing although it owes an answer.
    fn silent_since(&self) -> Option<Instant>;

    fn usage(&self) -> Option<Usage>;

    /// Ends it, and wakes all who wait on it. `fault` is a phrase that says what it did, if it is to blame.
    fn stop(&self, fault: Option<&str>);

    /// What it did, if it has ended by its own fault.
    fn fault(&self) -> Option<Fault>;
}

#[derive(Clone, Debug, Default)]
pub(crate) struct ToolInfo {
    /// The program, as messages name it.
    pub(crate) name: String,
    /// Empty until it has started.
    pub(crate) command: Vec<String>,
    pub(crate) version: Option<String>,
    pub(crate) has_completion_signal: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Fault {
    /// A clause, such as "zls crashed".
    pub(crate) what: String,
    pub(crate) stderr: String,
    pub(crate) at: Instant,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Reaction {
    Ignore,
    Sync,
    /// The tool would take the change in late, or never, and would not say when.
    Restart,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Need {
    Nothing,
    Reload,
    Restart,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct CheckRequest {
    /// The most recently changed first.
    pub(crate) files: Vec<PathBuf>,
    /// Whether the caller named this one file, as opposed to a folder.
    pub(crate) is_named: bool,
    pub(crate) edits: Edits,
}

/// A request as a checker sees it, with the ways to write its ledger.
#[derive(Clone, Copy)]
pub(crate) struct Check<'a> {
    pub(crate) request: &'a CheckRequest,
    pub(crate) ledger: &'a Mutex<Ledger>,
    /// Whether nobody waits for this any more, and somebody waits behind it.
    pub(crate) is_superseded: &'a dyn Fn() -> bool,
    /// How the tool counts in a file just now.
    pub(crate) encoding: &'a dyn Fn(&Path) -> Encoding,
}

impl<'a> Check<'a> {
    pub(crate) fn files(&self) -> &'a [PathBuf] {
        &self.request.files
    }

    pub(crate) fn is_named(&self) -> bool {
        self.request.is_named
    }

    pub(crate) fn edits(&self) -> &'a Edits {
        &self.request.edits
    }

    /// Call it between files, so that a check that nobody wants makes way.
    pub(crate) fn yield_if_superseded(&self) -> Outcome<()> {
        if (self.is_superseded)() { Err(Interrupt::Stale) } else { Ok(()) }
    }

    /// These are all the problems that the file has.
    pub(crate) fn checked(&self, file: &Path, problems: impl Into<Arc<Problems>>) {
        let (status, encoding) = (Status::Checked(Severity::Hint), (self.encoding)(file));
        self.record(file, FileReport { status, problems: problems.into(), encoding });
    }

    pub(crate) fn record(&self, file: &Path, report: FileReport) {
        lock(self.ledger).record(file, report);
    }

    /// Problems that were recorded for the file are still shown.
    pub(crate) fn not_checked(&self, file: &Path, cause: Gap) {
        lock(self.ledger).set(file, Status::NotChecked(cause));
    }

    pub(crate) fn left_out(&self, file: &Path, omission: Omission, cause: Gap) {
        self.record(file, FileReport { status: Status::LeftOut(omission, cause), ..FileReport::default() });
    }

    pub(crate) fn left_out_by_configuration(&self, file: &Path, tool: &str) {
        let reason = format!("the project's configuration tells {tool} to leave it out");
        self.left_out(file, Omission::Configured, Gap::new(GapKind::Configuration, reason));
    }

    /// No file counts as checked, for this cause.
    pub(crate) fn fail(&self, cause: Gap) {
        lock(self.ledger).fail(cause);
    }

    /// Something that the reader should know, although it is no gap.
    pub(crate) fn note(&self, sentence: impl Into<String>) {
        lock(self.ledger).notes.push(sentence.into());
    }

    /// Says that the tool gave no sign that it had finished.
    pub(crate) fn assume_finished(&self) {
        lock(self.ledger).is_assumed = true;
    }

    /// Records the problems of a manifest or a configuration file. An error there puts all else in doubt.
    pub(crate) fn configuration(&self, files: &Snapshot, file: &Path, problems: Arc<Problems>) {
        if problems.has_errors() {
            let errors: Vec<&str> = problems.errors().map(|error| &*error.message).collect();
            let reason = format!(
                "{} has errors, so the project may not be set up as it is meant: fix them first",
                files.name(file)
            );
            self.fail(Gap::new(GapKind::Configuration, reason).quoting(errors.join("\n")));
        }
        if !self.is_named() && !problems.items.is_empty() {
            self.checked(file, problems);
        }
    }

    /// A file that cannot be read, or that the tool refuses, is not checked and does no harm to the others.
    pub(crate) fn or_not_checked<T>(
        &self,
        file: &Path,
        outcome: Result<T, impl Into<Interrupt>>,
    ) -> Outcome<Option<T>> {
        match outcome.map_err(Into::into) {
            Err(Interrupt::Failed(error) | Interrupt::Refused(error)) => {
                self.not_checked(file, Gap::from_error(&error));
                Ok(None)
            }
            other => other.map(Some),
        }
    }

    /// Starts work on each file, a few ahead of the one that is being finished.
    pub(crate) fn pipeline<T>(
        &self,
        files: &[PathBuf],
        window: usize,
        mut start: impl FnMut(&Path) -> Outcome<T>,
        mut finish: impl FnMut(&Path, T) -> Outcome<()>,
    ) -> Outcome<()> {
        let mut files = files.iter();
        let mut started = VecDeque::new();
        loop {
            self.yield_if_superseded()?;
            while started.len() < window
                && let Some(file) = files.next()
            {
                if let Some(work) = self.or_not_checked(file, start(file))? {
                    started.push_back((file, work));
                }
            }
            let Some((file, work)) = started.pop_front() else { return Ok(()) };
            self.or_not_checked(file, finish(file, work))?;
        }
    }

    /// Records the reply to `textDocument/diagnostic`.
    pub(crate) fn pulled(&self, file: &Path, report: &serde_json::Value) {
        match Problems::read_report(report) {
            Some(problems) => self.checked(file, problems),
            None => self.not_checked(file, Gap::new(GapKind::Tool, "the server sent no report")),
        }
    }
}
