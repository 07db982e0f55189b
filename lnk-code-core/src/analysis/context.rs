//! One attempt at a request: its snapshot, and the gaps and notes that it meets.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::changes;
use super::since::Revisions;
use super::view::KeptView;
use crate::api::{Answer, Completeness, Options};
use crate::base::deadline::{Deadline, Interrupt, Outcome};
use crate::base::environment::Environment;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::exclusive::Exclusive;
use crate::base::gap::{Gap, GapKind, these_were};
use crate::base::limits;
use crate::extension::{Job, Omission};
use crate::pool::{Pool, Router};
use crate::vfs::{Snapshot, Vfs};

/// What a workspace keeps between calls.
pub(crate) struct AnalysisHost {
    pub(crate) pool: Arc<Pool>,
    pub(crate) vfs: Arc<Vfs>,
    pub(crate) router: Router,
    pub(super) environment: Environment,
    pub(super) view: Exclusive<Option<KeptView>>,
    pub(super) revisions: Exclusive<Revisions>,
}

pub(crate) struct Context<'a> {
    pub(crate) host: &'a AnalysisHost,
    pub(crate) files: &'a Snapshot,
    pub(crate) options: &'a Options,
    pub(crate) deadline: &'a Deadline,
    /// Has the `exclude` of the project's own file, unless `options` has it.
    project_options: Option<Options>,
    causes: RefCell<Vec<Cause>>,
    omitted: RefCell<BTreeMap<Omission, Vec<PathBuf>>>,
    notes: RefCell<Vec<String>>,
    is_assumed: Cell<bool>,
}

/// A gap in the making, which gathers the files that it touches.
struct Cause {
    gap: Gap,
    /// What happened to them, such as "not checked".
    what: String,
    files: Vec<PathBuf>,
}

impl AnalysisHost {
    pub(crate) fn new(pool: Arc<Pool>, vfs: Arc<Vfs>, router: Router, environment: Environment) -> AnalysisHost {
        AnalysisHost { pool, vfs, router, environment, view: Exclusive::default(), revisions: Exclusive::default() }
    }

    /// Runs a request, and runs it again if a file that the answer quotes or measures changed meanwhile: a position
    /// from one text means something else in another.
    pub(crate) fn run<T: Default>(
        &self,
        options: &Options,
        name: &str,
        request: impl Fn(&Context<'_>) -> Outcome<T>,
    ) -> Result<Answer<T>> {
        options.validate()?;
        let deadline = Deadline::new(options.deadline, options.cancel.clone(), options.on_progress.clone());
        let mut attempts = 1;
        let answer = loop {
            let files = match self.vfs.refresh(&deadline) {
                Ok(files) => files,
                Err(interrupt) => {
                    let completeness = Completeness::new(vec![interrupt.into_gap()?], false);
                    break Ok(Answer { found: T::default(), completeness, notes: Vec::new() });
                }
            };
            log::debug!("{name}: caught up with the disk after {:.1?}", deadline.started().elapsed());
            if let Some(baseline) = &options.baseline {
                changes::begin(baseline, &files);
            }
            let cx = Context::new(self, &files, options, &deadline);
            let outcome = request(&cx);
            let is_stale = matches!(outcome, Err(Interrupt::Stale)) || files.is_stale();
            if !is_stale || deadline.has_passed() || attempts == limits::ATTEMPTS {
                break cx.conclude(outcome, is_stale);
            }
            attempts += 1;
        };
        let (total, waiting) = (deadline.started().elapsed(), deadline.waited());
        let [total, waiting, own] = [total, waiting, total.saturating_sub(waiting)].map(|it| it.as_secs_f64() * 1000.0);
        log::debug!("{name}: total {total:.3} ms, waiting {waiting:.3} ms, own {own:.3} ms");
        answer
    }
}

impl<'a> Context<'a> {
    fn new(host: &'a AnalysisHost, files: &'a Snapshot, options: &'a Options, deadline: &'a Deadline) -> Context<'a> {
        let project_options = host.router.project_options(files);
        let cx = Context {
            host,
            files,
            options,
            deadline,
            project_options: project_options.clone().ok().filter(|_| !options.has_project_excludes),
            causes: RefCell::default(),
            omitted: RefCell::default(),
            notes: RefCell::default(),
            is_assumed: Cell::new(false),
        };
        if let Err(error) = project_options {
            cx.gap(Gap::from_error(&error));
        }
        if files.is_overfull() {
            let most = limits::TRACKED_ENTRIES;
            let reason =
                format!("the workspace holds more than {most} files, and not all are followed: use a smaller one");
            cx.gap(Gap::new(GapKind::Limit, reason));
        }
        cx
    }

    pub(crate) fn job(&self) -> Job<'a> {
        Job { files: self.files, deadline: self.deadline }
    }

    /// The options of a request that is made on this one's behalf, in the time that is left.
    pub(crate) fn nested_options(&self) -> Options {
        let mut options = self.options.clone().deadline(self.deadline.remaining());
        (options.baseline, options.since) = (None, None);
        options
    }

    /// Whether the caller's `exclude`, or the project's, names this file.
    pub(crate) fn excludes(&self, file: &Path) -> bool {
        if self.options.only.as_ref().is_some_and(|is_wanted| !is_wanted(file)) {
            return true;
        }
        let file = self.files.relative(file);
        self.options.excludes(file) || self.project_options.as_ref().is_some_and(|options| options.excludes(file))
    }

    /// A gap that is about no file in particular.
    pub(crate) fn gap(&self, gap: Gap) {
        let mut causes = self.causes.borrow_mut();
        if !causes.iter().any(|cause| cause.gap == gap) {
            causes.push(Cause { gap, what: String::new(), files: Vec::new() });
        }
    }

    /// Adds a file to the gap for this cause. `what` is what happened to it, such as "not checked".
    pub(crate) fn gap_about(&self, file: &Path, what: &str, gap: &Gap) {
        let file = self.files.relative(file).to_owned();
        let mut causes = self.causes.borrow_mut();
        match causes.iter_mut().rfind(|cause| cause.gap == *gap && (cause.files.is_empty() || cause.what == what)) {
            Some(cause) if cause.files.is_empty() => {
                *cause = Cause { gap: gap.clone(), what: what.into(), files: vec![file] }
            }
            Some(cause) => cause.files.push(file),
            None => causes.push(Cause { gap: gap.clone(), what: what.to_owned(), files: vec![file] }),
        }
    }

    /// Takes back the causes that the caller reports in a way of its own.
    pub(crate) fn withdraw_gaps(&self, is_reported: impl Fn(&Gap) -> bool) -> Vec<Gap> {
        let mut causes = self.causes.borrow_mut();
        causes.extract_if(.., |cause| is_reported(&cause.gap)).map(|cause| cause.gap).collect()
    }

    /// Adds a file to the note for this kind of omission.
    pub(crate) fn left_out(&self, file: &Path, omission: Omission) {
        self.omitted.borrow_mut().entry(omission).or_default().push(self.files.relative(file).to_owned());
    }

    pub(crate) fn note(&self, note: String) {
        let mut notes = self.notes.borrow_mut();
        if !notes.contains(&note) {
            notes.push(note);
        }
    }

    /// Makes the gaps and notes of a nested request this one's own.
    pub(crate) fn adopt<T>(&self, answer: Answer<T>) -> T {
        for gap in answer.completeness.gaps() {
            self.gap(gap.clone());
        }
        if answer.completeness == Completeness::Assumed {
            self.assume_finished();
        }
        for note in answer.notes {
            self.note(note);
        }
        answer.found
    }

    /// Says that a tool's silence stood in for a completion signal.
    pub(crate) fn assume_finished(&self) {
        self.is_assumed.set(true);
    }

    pub(crate) fn has_gaps(&self) -> bool {
        !self.causes.borrow().is_empty()
    }

    /// Whether the answer would be confirmed if it ended here.
    pub(crate) fn is_confirmed(&self) -> bool {
        !self.has_gaps() && !self.is_assumed.get()
    }

    fn conclude<T: Default>(self, outcome: Outcome<T>, is_stale: bool) -> Result<Answer<T>> {
        let found = match outcome {
            Ok(found) => found,
            // Two texts of one file can make a symbol seem missing, or seem to be two.
            Err(Interrupt::Failed(error)) if is_stale && error.kind() != ErrorKind::Cancelled => T::default(),
            Err(interrupt) => match interrupt.into_gap() {
                Ok(gap) => {
                    self.gap(gap);
                    T::default()
                }
                Err(error) => return Err(with_gaps(error, &self.take_gaps())),
            },
        };
        if is_stale {
            self.gap(Gap::files_kept_changing());
        }
        let completeness = Completeness::new(self.take_gaps(), self.is_assumed.get());
        let mut notes = Vec::new();
        for (omission, mut files) in self.omitted.into_inner() {
            files.sort();
            files.dedup();
            notes.push(format!("{} left out, {}.", these_were(&files), omission.reason()));
        }
        notes.extend(self.notes.into_inner());
        Ok(Answer { found, completeness, notes })
    }

    fn take_gaps(&self) -> Vec<Gap> {
        let mut gaps = Vec::new();
        for Cause { gap, what, files } in self.causes.take() {
            if gaps.len() == limits::GAPS {
                gaps.push(Gap::new(GapKind::Limit, "there are more gaps than these: ask about a smaller folder"));
                break;
            }
            gaps.push(if files.is_empty() { gap } else { gap.about(files, &what) });
        }
        gaps
    }
}

/// "No such symbol" must not pass for the whole truth when the search had gaps.
fn with_gaps(error: Error, gaps: &[Gap]) -> Error {
    if gaps.is_empty() || error.kind() == ErrorKind::Cancelled {
        return error;
    }
    let causes: Vec<_> = gaps.iter().map(Gap::message).collect();
    let details: Vec<_> = error.detail().into_iter().chain(gaps.iter().filter_map(Gap::detail)).collect();
    let message = format!("{}\nThe search was incomplete: {}", error.message(), causes.join("; "));
    Error::new(error.kind(), message).quoting(details.join("\n\n"))
}
