//! Answers as text to compare. A position is shown as a mark in its line on disk, so no test counts columns.

use std::fmt::Debug;
use std::path::Path;

use lnk_code_core::{Answer, Page, Place, Position, Result, Scope};
use similar::TextDiff;

use super::{MARK, Project, options, unindent};

/// The findings of an answer that the server proved whole.
#[track_caller]
pub(crate) fn confirmed<T: Debug>(answer: Result<Answer<T>>) -> T {
    let (completeness, found) = answer.unwrap_or_else(|error| panic!("{error}")).into_parts();
    assert!(completeness.is_confirmed(), "{completeness:#?}\n{found:#?}");
    found
}

/// Compares lines with an indented block of them.
#[track_caller]
pub(crate) fn check(actual: &str, expected: &str) {
    let expected = unindent(expected);
    let difference = || TextDiff::from_lines(format!("{expected}\n"), format!("{actual}\n")).unified_diff().to_string();
    assert!(actual == expected, "- expected, + found:\n{}", difference());
}

impl Project {
    /// `path: the line with a ‸mark`, or only the file's stem if it is outside the project.
    pub(crate) fn marked(&self, path: &Path, position: Position) -> String {
        if path.is_absolute() {
            return format!("outside: {}", path.file_stem().unwrap().display());
        }
        let text = self.read(path);
        let line = text.trim_start_matches('\u{feff}').lines().nth(position.line() as usize - 1).unwrap_or_default();
        let mut line: Vec<char> = line.chars().collect();
        line.insert(position.character() as usize - 1, MARK);
        format!("{}: {}", path.display(), String::from_iter(line).trim())
    }

    /// One [marked](Self::marked) line for each place.
    pub(crate) fn shown(&self, places: &[Place]) -> String {
        places.iter().map(|place| self.marked(&place.path, place.position)).collect::<Vec<_>>().join("\n")
    }

    #[track_caller]
    pub(crate) fn check_places(&self, answer: Result<Answer<Page<Place>>>, expected: &str) {
        check(&self.shown(&confirmed(answer).items), expected);
    }

    /// The [marked](Self::marked) line of each error in the project.
    #[track_caller]
    pub(crate) fn errors(&self) -> String {
        let options = options().severity(lnk_code_core::Severity::Error);
        let found = confirmed(self.workspace().diagnostics(&Scope::all(), &options)).page.items;
        found.iter().map(|error| self.marked(&error.path, error.position)).collect::<Vec<_>>().join("\n")
    }
}
