//! The statuses and problems of one check, gathered from its builds before they go into the ledger.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::build::{Build, Places};
use crate::base::line_index::LineBreaks;
use crate::extension::{Check, FileReport, Status};
use crate::lsp::{Encoding, Problem};

/// rustc drops a byte order mark.
pub(crate) const ENCODING: Encoding = Encoding { line_breaks: LineBreaks::LineFeed, counts_bom: false };

/// Files are known by their real paths.
#[derive(Default)]
pub(super) struct Findings {
    pub(super) statuses: HashMap<PathBuf, Status>,
    pub(super) problems: HashMap<PathBuf, Vec<Problem>>,
}

impl Findings {
    /// A problem comes once for each unit that has the file, and is kept once.
    pub(super) fn add_problems(&mut self, build: &Build, is_wanted: impl Fn(&Path, &Problem) -> bool) {
        for (file, problem) in build.problems.values().flatten().filter(|(file, problem)| is_wanted(file, problem)) {
            self.problems.entry(file.clone()).or_default().push(problem.clone());
        }
        for problems in self.problems.values_mut() {
            problems.sort_by(|a, b| (a.span, a.severity, &a.message).cmp(&(b.span, b.severity, &b.message)));
            problems.dedup();
        }
    }

    /// Records the files that were asked about, and any other that has problems, such as an included fragment.
    pub(super) fn record(self, check: &Check<'_>, places: &Places<'_>) {
        let mut unasked: HashMap<&PathBuf, &Vec<Problem>> = self.problems.iter().collect();
        let report = |status, problems: &[Problem]| FileReport {
            status,
            problems: Arc::new(problems.iter().cloned().collect()),
            encoding: ENCODING,
        };
        for file in check.files() {
            let real = places.real(file);
            let status = self.statuses.get(&real).cloned().unwrap_or_default();
            check.record(file, report(status, self.problems.get(&real).map_or(&[], Vec::as_slice)));
            unasked.remove(&real);
        }
        for (file, problems) in unasked {
            check.record(file, report(Status::CheckedToFirstError, problems));
        }
    }
}
