//! The problems that pyright has found, for as long as no edit can have changed them.
//!
//! After any edit, pyright checks again every file that leads to the edited one by imports. Most edits are inside a
//! function, and no other file can tell.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use super::interface;
use crate::extension::{FileReport, Language};
use crate::vfs::{Change, ChangeKind, Snapshot};

pub(super) struct Results {
    language: &'static dyn Language,
    /// Each with the interface of the text that it is for, if that is known.
    kept: HashMap<PathBuf, (FileReport, Option<u64>)>,
    /// Kept files that have changed. Until each is [`settle`](Self::settle)d, nothing that is kept can be trusted.
    edited: BTreeSet<PathBuf>,
}

impl Results {
    pub(super) fn new(language: &'static dyn Language) -> Results {
        Results { language, kept: HashMap::new(), edited: BTreeSet::new() }
    }

    pub(super) fn note(&mut self, change: &Change) {
        if change.kind == ChangeKind::Changed && self.kept.contains_key(&change.path) {
            self.edited.insert(change.path.clone());
        } else {
            *self = Results::new(self.language);
        }
    }

    pub(super) fn next_edited(&self) -> Option<PathBuf> {
        self.edited.first().cloned()
    }

    /// Takes the new report on an edited file, if pyright gave one.
    pub(super) fn settle(&mut self, files: &Snapshot, file: &Path, report: Option<FileReport>) {
        let before = self.kept.remove(file).and_then(|(_, interface)| interface);
        let now = report.as_ref().and_then(|report| self.interface_of(files, file, report));
        self.edited.remove(file);
        match report.filter(|_| now.is_some() && now == before) {
            Some(report) => drop(self.kept.insert(file.to_owned(), (report, now))),
            None => *self = Results::new(self.language),
        }
    }

    pub(super) fn get(&self, file: &Path) -> Option<&FileReport> {
        self.kept.get(file).map(|(report, _)| report)
    }

    pub(super) fn keep(&mut self, files: &Snapshot, file: &Path, report: FileReport) {
        let interface = self.interface_of(files, file, &report);
        self.kept.insert(file.to_owned(), (report, interface));
    }

    /// `None` if pyright may have seen another text, or could not parse it. Only errors of syntax have no rule.
    fn interface_of(&self, files: &Snapshot, file: &Path, report: &FileReport) -> Option<u64> {
        if report.problems.errors().any(|error| error.code.is_null()) {
            return None;
        }
        let text = String::from_utf8(files.read_unchanged(file)?).ok()?;
        let text = text.trim_start_matches('\u{feff}');
        Some(interface::of(text, &self.language.entry().tokens.scan(text)))
    }
}
