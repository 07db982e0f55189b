//! What gopls's analyzers found. It runs them only on packages that have an open file, so their findings are kept
//! until the package, or one that it imports, changes.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use crate::api::Severity;
use crate::lsp::{Problem, Problems};

/// The sources of the problems that gopls finds in every package, open or not.
const NOT_ANALYZERS: &[&str] = &["compiler", "syntax", "go list", "go mod tidy"];

/// The analyzers whose findings make `go vet` fail, or in the case of `embed`, `go build`. gopls calls them warnings.
#[rustfmt::skip]
const FATAL: &[&str] = &[
    "appends", "asmdecl", "assign", "atomic", "bools", "buildtag", "cgocall", "composites", "copylocks", "defers",
    "directive", "embed", "errorsas", "framepointer", "hostport", "httpresponse", "ifaceassert", "loopclosure",
    "lostcancel", "nilfunc", "printf", "shift", "sigchanyzer", "slog", "stdmethods", "stdversion", "stringintconv",
    "structtag", "testinggoroutine", "tests", "timeformat", "unmarshal", "unreachable", "unsafeptr", "unusedresult",
    "waitgroup",
];

/// By file.
#[derive(Default)]
pub(super) struct Findings(HashMap<PathBuf, Vec<Problem>>);

impl Findings {
    pub(super) fn has(&self, file: &Path) -> bool {
        self.0.contains_key(file)
    }

    /// `published` is what gopls said of the file while its package was analyzed.
    pub(super) fn keep(&mut self, file: &Path, published: &Problems) {
        self.0.insert(file.to_owned(), published.items.iter().filter(|it| is_finding(it)).cloned().collect());
    }

    /// What gopls says of the file now, with the findings that were kept.
    pub(super) fn complete(&self, file: &Path, published: &Problems) -> Problems {
        let others = published.items.iter().filter(|problem| !is_finding(problem));
        let items = others.chain(self.0.get(file).into_iter().flatten()).cloned().collect();
        Problems { items, dropped: published.dropped }
    }

    pub(super) fn forget(&mut self, folders: &HashSet<PathBuf>) {
        self.0.retain(|file, _| file.parent().is_some_and(|folder| !folders.contains(folder)));
    }

    pub(super) fn clear(&mut self) {
        self.0.clear();
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// Makes an error of what fails the go command, and a warning of what only `go mod tidy` would change.
pub(super) fn set_severity(problem: &mut Problem, is_vetted: bool) {
    match problem.source.as_deref() {
        Some("go mod tidy") => problem.severity = problem.severity.max(Severity::Warning),
        Some(source) if is_vetted && FATAL.contains(&source) => problem.severity = Severity::Error,
        _ => {}
    }
}

fn is_finding(problem: &Problem) -> bool {
    !problem.is_error() && problem.source.as_deref().is_some_and(|source| !NOT_ANALYZERS.contains(&source))
}
