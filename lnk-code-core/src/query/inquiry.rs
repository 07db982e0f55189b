//! One attempt at a question: the files that it read, and the gaps that it met.

use std::cell::{Cell, RefCell};
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::answer::{Answer, Completeness, Gap};
use crate::call::{Call, Outcome, Stop};
use crate::error::{Error, ErrorKind, Result};
use crate::files::{Folder, Project, Source};
use crate::limits;
use crate::question::Options;
use crate::sync::lock;
use crate::text::counted;
use crate::workspace::Workspace;

pub(crate) struct Inquiry<'a> {
    pub(super) workspace: &'a Workspace,
    pub(super) folder: &'a Folder,
    pub(super) options: &'a Options,
    pub(super) call: &'a Call,
    pub(super) generation: u64,
    pub(super) epoch: u64,
    /// Whether the quiet rule stood in for a proof.
    pub(super) is_assumed: Cell<bool>,
    gaps: RefCell<Vec<Gap>>,
    notes: RefCell<Vec<String>>,
    sources: RefCell<Sources>,
}

#[derive(Default)]
struct Sources {
    at_hand: HashMap<PathBuf, Arc<Source>>,
    bytes: usize,
    ever_read: HashSet<PathBuf>,
}

/// Asks, and asks again if a file that the answer quotes or measures changed meanwhile: a position from one text
/// means something else in another.
pub(crate) fn run<T: Default>(
    workspace: &Workspace,
    options: &Options,
    name: &str,
    ask: impl Fn(&Inquiry<'_>) -> Outcome<T>,
) -> Result<Answer<T>> {
    options.validate()?;
    let call = Call::new(options);
    let mut attempts = 1..limits::ATTEMPTS;
    let answer = loop {
        let inquiry = Inquiry::begin(workspace, options, &call);
        log::debug!("{name}: caught up with the disk after {:.1?}", call.started().elapsed());
        let outcome = ask(&inquiry);
        let is_overtaken = matches!(outcome, Err(Stop::Overtaken)) || inquiry.has_stale_sources();
        if !is_overtaken || call.remaining().is_zero() || attempts.next().is_none() {
            break inquiry.conclude(outcome, is_overtaken);
        }
    };
    let (total, server) = (call.started().elapsed(), call.waited());
    let millis = |time: std::time::Duration| time.as_secs_f64() * 1000.0;
    log::debug!(
        "{name}: total {:.3} ms, waiting {:.3} ms, own {:.3} ms",
        millis(total),
        millis(server),
        millis(total.saturating_sub(server))
    );
    answer
}

impl<'a> Inquiry<'a> {
    fn begin(workspace: &'a Workspace, options: &'a Options, call: &'a Call) -> Inquiry<'a> {
        let mut tree = lock(&workspace.tree);
        tree.refresh();
        let (is_assumed, gaps, notes, sources) = Default::default();
        let (generation, epoch, folder) = (tree.generation(), tree.epoch(), &workspace.folder);
        let inquiry = Inquiry { workspace, folder, options, call, generation, epoch, is_assumed, gaps, notes, sources };
        if tree.is_overfull() {
            let limit = limits::TRACKED_ENTRIES;
            inquiry.gap(Gap::new(format!(
                "the files folder holds more than {limit} files, and not all are followed: use a smaller one"
            )));
        }
        inquiry
    }

    fn has_stale_sources(&self) -> bool {
        let read = &self.sources.borrow().ever_read;
        if read.is_empty() {
            return false;
        }
        let mut tree = lock(&self.workspace.tree);
        tree.refresh();
        tree.changes_since(self.generation)
            .is_none_or(|changes| changes.iter().any(|change| read.contains(&change.path)))
    }

    fn conclude<T: Default>(self, outcome: Outcome<T>, is_overtaken: bool) -> Result<Answer<T>> {
        let found = match outcome {
            Ok(found) => found,
            // Two texts of one file can make a symbol seem missing, or seem to be two.
            Err(Stop::Failed(error)) if is_overtaken && error.kind() != ErrorKind::Cancelled => T::default(),
            Err(stop) => {
                self.gap(stop.into_gap().map_err(|error| self.with_gaps(error))?);
                T::default()
            }
        };
        if is_overtaken {
            self.gap(Stop::Overtaken.into_gap()?);
        }
        let completeness = Completeness::new(self.gaps.into_inner(), self.is_assumed.get());
        Ok(Answer { found, completeness, notes: self.notes.into_inner() })
    }

    /// "No such symbol" must not pass for the whole truth when the search had gaps.
    fn with_gaps(&self, error: Error) -> Error {
        let gaps = self.gaps.borrow();
        if gaps.is_empty() || error.kind() == ErrorKind::Cancelled {
            return error;
        }
        let causes: Vec<_> = gaps.iter().map(Gap::message).collect();
        let details: Vec<_> = error.detail().into_iter().chain(gaps.iter().filter_map(Gap::detail)).collect();
        let message = format!("{}\nThe search was incomplete: {}", error.message(), causes.join("; "));
        Error::new(error.kind(), message).quoting(details.join("\n\n"))
    }

    pub(super) fn gap(&self, gap: Gap) {
        let mut gaps = self.gaps.borrow_mut();
        if gaps.len() == limits::GAPS {
            gaps.push(Gap::new("there are more gaps than these: ask about a smaller folder"));
        } else if gaps.len() < limits::GAPS && !gaps.contains(&gap) {
            gaps.push(gap);
        }
    }

    pub(super) fn has_gaps(&self) -> bool {
        !self.gaps.borrow().is_empty()
    }

    pub(super) fn note(&self, note: String) {
        let mut notes = self.notes.borrow_mut();
        if !notes.contains(&note) {
            notes.push(note);
        }
    }

    /// "a.rs was", or "5 files (a.rs, b.rs, c.rs, …) were".
    pub(super) fn these_were(&self, files: &[impl AsRef<Path>]) -> String {
        let mut names: Vec<&Path> = files.iter().map(AsRef::as_ref).collect();
        names.sort_unstable();
        let shown: Vec<_> = names.iter().take(3).map(|file| self.folder.name(file)).collect();
        let more = if names.len() > shown.len() { ", …" } else { "" };
        match &shown[..] {
            [only] => format!("{only} was"),
            _ => format!("{} ({}{more}) were", counted(names.len(), "file"), shown.join(", ")),
        }
    }

    pub(super) fn source(&self, path: &Path) -> Result<Arc<Source>> {
        let mut sources = self.sources.borrow_mut();
        if let Some(source) = sources.at_hand.get(path) {
            return Ok(source.clone());
        }
        let source = self.workspace.sources.read(self.folder, path);
        // Nothing is quoted from a link that leads outside, so no change to it can spoil the answer.
        if path.starts_with(self.folder.root())
            && !source.as_ref().is_err_and(|error| error.kind() == ErrorKind::OutsideFolder)
        {
            sources.ever_read.insert(path.to_owned());
        }
        let source = source?;
        sources.bytes += source.text().len();
        if sources.bytes > limits::HELD_SOURCE_BYTES {
            sources.at_hand.clear();
            sources.bytes = source.text().len();
        }
        sources.at_hand.insert(path.to_owned(), source.clone());
        Ok(source)
    }

    /// Checks a file that the caller named, and finds its project.
    pub(super) fn file(&self, path: &Path) -> Result<(PathBuf, Project)> {
        let file = self.folder.resolve(path)?;
        if file.is_dir() {
            return Err(Error::new(
                ErrorKind::File,
                format!("{} is a folder: give a source file", self.folder.name(&file)),
            ));
        }
        let project = self.workspace.project_of(&file)?;
        self.source(&file)?;
        Ok((file, project))
    }
}
