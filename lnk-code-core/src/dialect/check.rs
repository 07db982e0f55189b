//! One request for diagnostics as a dialect sees it, and the report that it fills.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use crate::answer::Gap;
use crate::call::{Outcome, Stop};
use crate::error::Error;
use crate::files::Tree;
use crate::findings::Severity;
use crate::lsp::types::Problems;
use crate::server::{Link, Server, State};
use crate::sync::lock;

/// How many files are asked about before the first is answered. Enough to hide the round trip, and to use the cores.
pub(super) const WINDOW: usize = 8;

#[derive(Clone, Debug, Default)]
pub(crate) struct Report {
    pub(crate) files: HashMap<PathBuf, Checked>,
    /// Files that were not checked to the end, by the phrase that says why.
    pub(crate) skipped: BTreeMap<String, Vec<PathBuf>>,
    /// Files that the checker's own configuration leaves out.
    pub(crate) left_out: Vec<PathBuf>,
    pub(crate) gaps: Vec<Gap>,
    pub(crate) notes: Vec<&'static str>,
    /// Whether the dialect had to do without a part of its proof.
    pub(crate) is_assumed: bool,
}

impl Report {
    /// For a check that is not over: adds what the server has published since it began, as proof of nothing.
    pub(crate) fn add_published(&mut self, state: &State, files: &[PathBuf], since: u64) {
        for file in files {
            if let Some(published) =
                state.published.get(file).filter(|published| published.tick > since && !published.is_late)
            {
                let so_far = Checked { problems: published.problems.clone(), down_to: None, counts_bom: false };
                self.files.entry(file.clone()).or_insert(so_far);
            }
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Checked {
    pub(crate) problems: Arc<Problems>,
    /// The least severe problems that were all looked for. `None` if the check did not reach its end.
    pub(crate) down_to: Option<Severity>,
    /// Whether the columns of the first line count a byte order mark, if the file has one.
    pub(crate) counts_bom: bool,
}

pub(crate) struct Check<'a> {
    /// The files to check, the most recently changed first.
    pub(crate) files: &'a [PathBuf],
    /// Whether the caller named this one file, as opposed to a folder.
    pub(crate) is_one_file: bool,
    /// Whether git ignores some of the files.
    pub(crate) has_ignored: bool,
    pub(crate) server: &'a Server,
    pub(crate) tree: &'a Mutex<Tree>,
    pub(crate) counts_bom: bool,
    pub(crate) report: &'a Mutex<Report>,
    /// Whether nobody waits for this any more, and somebody waits behind it.
    pub(crate) should_yield: &'a dyn Fn() -> bool,
}

impl Check<'_> {
    pub(super) fn checked(&self, file: &Path, problems: impl Into<Arc<Problems>>) {
        let counts_bom = self.counts_bom && !self.server.is_open(file);
        self.record(file, Checked { problems: problems.into(), down_to: Some(Severity::Hint), counts_bom });
    }

    pub(super) fn record(&self, file: &Path, checked: Checked) {
        lock(self.report).files.insert(file.to_owned(), checked);
    }

    /// `why` is a phrase that follows "were not checked: ", with the way out.
    pub(super) fn skip(&self, file: &Path, why: impl Into<String>) {
        let mut report = lock(self.report);
        report.skipped.entry(why.into()).or_default().push(file.to_owned());
        if let Some(checked) = report.files.get_mut(file) {
            checked.down_to = None;
        }
    }

    /// A file that cannot be read, or that the server refuses, is skipped and does no harm to the others.
    pub(super) fn or_skip<T>(&self, file: &Path, outcome: Result<T, impl Into<Stop>>) -> Outcome<Option<T>> {
        match outcome.map_err(Into::into) {
            Err(Stop::Failed(error) | Stop::Refused(error)) => {
                self.skip_for(file, &error);
                Ok(None)
            }
            other => other.map(Some),
        }
    }

    fn skip_for(&self, file: &Path, error: &Error) {
        self.skip(file, error.message());
        if let Some(detail) = error.detail().filter(|_| lock(self.report).gaps.is_empty()) {
            self.gap(Gap::new(format!("{} about {}", error.message(), self.server.folder.name(file))).quoting(detail));
        }
    }

    /// In an answer about a folder this is a note, since the project asked for it. For the file itself it is a gap.
    pub(super) fn leave_out(&self, file: &Path) {
        if self.is_one_file {
            self.skip(file, format!("the project's configuration tells {} to leave it out", self.server.name));
        } else {
            lock(self.report).left_out.push(file.to_owned());
        }
    }

    /// For a file of another build, such as another system's. That is as the project wants it, until the file is edited.
    pub(super) fn switched_off(&self, file: &Path, why: impl Into<String>) {
        let is_edited = lock(self.tree).entry(file).is_none_or(|entry| entry.changed > 0);
        if self.is_one_file || is_edited { self.skip(file, why) } else { self.leave_out(file) }
    }

    pub(super) fn gap(&self, gap: Gap) {
        lock(self.report).gaps.push(gap);
    }

    /// Something that the reader should know, although it is no gap.
    pub(super) fn note(&self, sentence: &'static str) {
        lock(self.report).notes.push(sentence);
    }

    /// Nothing that was found proves a file clean, for the reason that the gap gives.
    pub(super) fn fail(&self, gap: Gap) {
        let mut report = lock(self.report);
        report.files.values_mut().for_each(|checked| checked.down_to = None);
        report.gaps.push(gap);
    }

    /// Problems in a manifest or a configuration file. An error there puts all else in doubt.
    pub(super) fn configuration(&self, file: &Path, problems: Arc<Problems>) {
        let errors: Vec<&str> = problems.errors().map(|error| &*error.message).collect();
        if !errors.is_empty() {
            let (file, server) = (self.server.folder.name(file), &self.server.name);
            let message = format!(
                "{file} has errors, so {server} may not have checked the project as it is meant: mend them first"
            );
            self.fail(Gap::new(message).quoting(errors.join("\n")));
        }
        if !self.is_one_file && !problems.items.is_empty() {
            self.checked(file, problems);
        }
    }

    /// Takes what the server has published as the whole truth about these files.
    pub(super) fn take_published<'f>(
        &self,
        link: Link<'_>,
        files: impl IntoIterator<Item = &'f PathBuf>,
    ) -> Outcome<()> {
        let files: Vec<_> = files.into_iter().collect();
        let published = link.look(|state| files.iter().map(|file| state.problems(file)).collect::<Vec<_>>())?;
        files.iter().zip(published).for_each(|(file, problems)| self.checked(file, problems));
        Ok(())
    }

    /// Starts work on each file, a few ahead of the one that is being finished.
    pub(super) fn each_file<T>(
        &self,
        window: usize,
        mut start: impl FnMut(&Path) -> Outcome<T>,
        mut finish: impl FnMut(&Path, T) -> Outcome<()>,
    ) -> Outcome<()> {
        let mut files = self.files.iter();
        let mut started = VecDeque::new();
        loop {
            self.go_on()?;
            while started.len() < window
                && let Some(file) = files.next()
            {
                started.extend(self.or_skip(file, start(file))?.map(|work| (file, work)));
            }
            let Some((file, work)) = started.pop_front() else { return Ok(()) };
            self.or_skip(file, finish(file, work))?;
        }
    }

    pub(super) fn go_on(&self) -> Outcome<()> {
        if (self.should_yield)() { Err(Stop::Overtaken) } else { Ok(()) }
    }

    /// Records the reply to a pull.
    pub(super) fn pulled(&self, file: &Path, reply: &serde_json::Value) {
        match Problems::read_report(reply) {
            Some(problems) => self.checked(file, problems),
            None => self.skip(file, format!("{} sent no report", self.server.name)),
        }
    }
}
