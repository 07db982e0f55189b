//! The go command's errors that no type checker looks for: a function with no body, a program with no `main`, and a
//! test with the wrong signature.

use std::ops::Range;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::sources::{FOREIGN_EXTENSIONS, Sources};
use crate::api::Severity;
use crate::base::path::{extension, file_name};
use crate::lsp::proto::Span;
use crate::lsp::{PositionMap, Problem};
use crate::vfs::Snapshot;

/// Where each is in the file's text, and the compiler's words for it.
pub(super) fn find(files: &Snapshot, sources: &Sources, file: &Path) -> Vec<(Range<usize>, &'static str)> {
    let summary = sources.summary(files, file);
    let mut errors = Vec::new();
    if file_name(file).ends_with("_test.go") {
        let message = "wrong signature for a test: it must take one *testing.T, B or F, and return nothing";
        errors.extend(summary.malformed_tests.iter().map(|&at| (at..at, message)));
    }
    let may_lack_main = summary.head.package == "main" && !summary.declares_main;
    if !may_lack_main && summary.bodiless_functions.is_empty() {
        return errors;
    }
    let mut siblings = files.children(file.parent().unwrap_or(file));
    siblings.sort();
    let go_files = || siblings.iter().filter(|sibling| extension(sibling) == "go");

    let has_foreign_code = siblings.iter().any(|sibling| FOREIGN_EXTENSIONS.contains(&extension(sibling)))
        || go_files().any(|sibling| sources.summary(files, sibling).uses_cgo());
    if !has_foreign_code {
        errors.extend(summary.bodiless_functions.iter().map(|&at| (at..at, "missing function body")));
    }

    // A file under a constraint may be a script of its own, or bring the `main` of another build.
    let is_plain = |it: &&PathBuf| {
        !file_name(it).ends_with("_test.go")
            && !file_name(it).starts_with(['.', '_'])
            && sources.summary(files, it).head.constraint.is_none()
    };
    let has_main = |it: &PathBuf| {
        let summary = sources.summary(files, it);
        summary.declares_main
            && summary.head.constraint.as_deref() != Some("ignore")
            && !file_name(it).ends_with("_test.go")
    };
    if may_lack_main && go_files().find(is_plain).is_some_and(|first| first == file) && !go_files().any(has_main) {
        errors.push((summary.package_at.clone(), "function main is undeclared in the main package"));
    }
    errors
}

pub(super) fn problem(map: &PositionMap, range: Range<usize>, message: &str) -> Problem {
    Problem {
        span: Span { start: map.position(range.start), end: map.position(range.end) },
        severity: Severity::Error,
        message: message.to_owned(),
        source: Some("compiler".to_owned()),
        code: Value::Null,
        data: None,
    }
}
