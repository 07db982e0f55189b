//! The account of what was done with each file. An answer's completeness is computed from it.
//!
//! A file starts as not checked, by having no entry. It becomes checked only on evidence that a tool had it, and left
//! out only for a stated reason. A search for uses keeps the same account, of the files that contain the name.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::api::Severity;
use crate::base::gap::{Gap, GapKind};
use crate::lsp::{Encoding, Problems};

#[derive(Clone, Debug, Default)]
pub(crate) struct Ledger {
    files: HashMap<PathBuf, FileReport>,
    /// What kept the whole project from being checked. The first is taken for the cause.
    failures: Vec<Gap>,
    pub(crate) notes: Vec<String>,
    /// Whether the tool's silence stood in for a completion signal.
    pub(crate) is_assumed: bool,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct FileReport {
    pub(crate) status: Status,
    /// What was found. Unless the file is checked, there may be more.
    pub(crate) problems: Arc<Problems>,
    /// How the positions of those problems count.
    pub(crate) encoding: Encoding,
}

#[derive(Clone, Debug, Default)]
pub(crate) enum Status {
    /// The tool has not finished with it.
    #[default]
    Pending,
    /// All problems down to this severity were looked for.
    Checked(Severity),
    /// It has an error at which the tool stops, so that others may follow once that is fixed.
    CheckedToFirstError,
    NotChecked(Gap),
    /// The gap is what a caller gets who asks about this very file.
    LeftOut(Omission, Gap),
}

/// Why a file is no concern of an answer about a folder.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Omission {
    /// The caller's `exclude` names it.
    Excluded,
    /// The project's configuration of the tool leaves it out.
    Configured,
    /// It is for another platform, or needs a feature that is off.
    OtherBuild,
    /// No project's build or check takes it in.
    Stray,
    /// It is in a side project, such as an example, whose tools or dependencies are not installed.
    SideProject,
    /// Nothing says what kind of file it is.
    UnknownKind,
}

impl Status {
    pub(crate) fn is_checked(&self) -> bool {
        matches!(self, Status::Checked(_) | Status::CheckedToFirstError)
    }
}

impl Omission {
    /// Completes "3 files were left out, ".
    pub(crate) fn reason(self) -> &'static str {
        match self {
            Omission::Excluded => "as excluded",
            Omission::Configured => "as the project's configuration says",
            Omission::OtherBuild => "as part of another platform or build",
            Omission::Stray => "as outside every project's build",
            Omission::SideProject => "as part of a side project whose tools or dependencies are not installed",
            Omission::UnknownKind => "as of an unknown kind",
        }
    }

    /// Whether the file still needs no check after the caller has edited it.
    pub(crate) fn holds_after_edit(self) -> bool {
        matches!(self, Omission::Excluded | Omission::Configured | Omission::UnknownKind)
    }
}

impl Ledger {
    pub(crate) fn record(&mut self, file: &Path, report: FileReport) {
        self.files.insert(file.to_owned(), report);
    }

    /// Keeps the problems that were recorded for the file.
    pub(crate) fn set(&mut self, file: &Path, status: Status) {
        self.files.entry(file.to_owned()).or_default().status = status;
    }

    /// For an omission that never becomes a gap.
    pub(crate) fn leave_out(&mut self, file: &Path, omission: Omission) {
        self.set(file, Status::LeftOut(omission, Gap::new(GapKind::Configuration, omission.reason())));
    }

    pub(crate) fn status(&self, file: &Path) -> Option<&Status> {
        self.files.get(file).map(|report| &report.status)
    }

    /// Nothing that the tool found, or did not find, proves a file clean.
    pub(crate) fn fail(&mut self, cause: Gap) {
        if !self.failures.contains(&cause) {
            self.failures.push(cause);
        }
    }

    pub(crate) fn failures(&self) -> &[Gap] {
        &self.failures
    }

    /// Whether another run could end better although no input has changed.
    pub(crate) fn may_change_by_itself(&self) -> bool {
        let is_passing = |report: &FileReport| match &report.status {
            Status::NotChecked(gap) => matches!(gap.kind(), GapKind::Retry | GapKind::Install | GapKind::Tool),
            _ => false,
        };
        !self.failures.is_empty() || self.files.values().any(is_passing)
    }

    /// For a checker that revises what it has recorded.
    pub(crate) fn reports_mut(&mut self) -> impl Iterator<Item = (&Path, &mut FileReport)> {
        self.files.iter_mut().map(|(file, report)| (file.as_path(), report))
    }

    pub(crate) fn into_files(self) -> HashMap<PathBuf, FileReport> {
        self.files
    }

    /// Closes the account: those of the `expected` files that nothing was said of are not checked, for this cause.
    pub(crate) fn close(mut self, expected: &[PathBuf], cause: &Gap) -> HashMap<PathBuf, FileReport> {
        for file in expected {
            if !self.files.contains_key(file) {
                self.files.insert(file.clone(), FileReport::default());
            }
        }
        for report in self.files.values_mut() {
            report.status = match (std::mem::take(&mut report.status), self.failures.first()) {
                (left_out @ Status::LeftOut(..), _) => left_out,
                (_, Some(failure)) => Status::NotChecked(failure.clone()),
                (Status::Pending, None) => Status::NotChecked(cause.clone()),
                (status, None) => status,
            };
        }
        self.files
    }
}
