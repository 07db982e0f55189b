//! Reads output of the form `file:line:column: message`. The column may be missing, and a severity may begin the message.

use std::path::{Path, PathBuf};

use super::Report;
use crate::api::Severity;
use crate::base::limits;
use crate::base::path::normalize;
use crate::extension::reported::{Columns, Reported};

const SEVERITIES: [(&str, Severity); 6] = [
    ("error:", Severity::Error),
    ("fatal error:", Severity::Error),
    ("warning:", Severity::Warning),
    ("note:", Severity::Information),
    ("info:", Severity::Information),
    ("hint:", Severity::Hint),
];

/// Beside problems, other lines are taken for excerpts and summaries. With no problem, such a line of stdout may be one
/// in a form that is not known, and it is the error.
pub(super) fn read(stdout: &str, stderr: &str, root: &Path, ignored: &[String]) -> Result<Report, String> {
    let stdout = stdout.trim_start_matches('\u{feff}');
    let counts = |line: &&str| !line.trim().is_empty() && !ignored.iter().any(|start| line.starts_with(start));
    let mut report = Report { problems: Vec::new(), columns: Columns::Characters, unclear: Vec::new() };
    for line in stdout.lines().chain(stderr.lines()).filter(counts) {
        let Some((path, rest)) = split_file(line, root) else { continue };
        match problem(&path, rest) {
            Some(problem) => report.problems.push(problem),
            None => report.unclear.push((path, line.to_owned())),
        }
    }
    match stdout.lines().find(counts) {
        Some(line) if report.problems.is_empty() => Err(line.to_owned()),
        _ => Ok(report),
    }
}

/// A name may hold a colon, and a time of day looks like a place, so the file must exist.
fn split_file<'a>(line: &'a str, root: &Path) -> Option<(PathBuf, &'a str)> {
    let colons = line.match_indices(':').map(|(at, _)| at).take_while(|at| *at <= limits::PATH_BYTES);
    let mut candidates = colons.map(|at| (normalize(&root.join(&line[..at])), &line[at + 1..]));
    candidates.find(|(path, _)| path.is_file())
}

fn problem(path: &Path, after_file: &str) -> Option<Reported> {
    let (line, rest) = split_number(after_file)?;
    let (column, rest) = split_number(rest).unwrap_or((1, rest));
    let rest = rest.trim();
    let label = |(label, severity): &(&str, Severity)| {
        let (start, message) = rest.split_at_checked(label.len())?;
        start.eq_ignore_ascii_case(label).then(|| (*severity, message.trim_start()))
    };
    let (severity, message) = SEVERITIES.iter().find_map(label).unwrap_or((Severity::Warning, rest));
    Some(Reported {
        path: path.to_owned(),
        start: (line, column),
        end: None,
        severity,
        message: message.into(),
        code: None,
    })
}

/// Some commands put only a space before the message.
fn split_number(text: &str) -> Option<(u32, &str)> {
    let (digits, rest) = text.split_once([':', ' '])?;
    Some((digits.parse().ok()?, rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(stdout: &str, stderr: &str, expected: Result<&[&str], &str>) {
        let folder = tempfile::tempdir().unwrap();
        for name in ["a.x", "b:1.x"] {
            std::fs::write(folder.path().join(name), "").unwrap();
        }
        let shown = |found: &Reported| {
            let file = found.path.strip_prefix(folder.path()).unwrap().display();
            format!("{file} {:?} {} {}", found.start, found.severity.as_str(), found.message)
        };
        let report = read(stdout, stderr, folder.path(), &["Success".to_owned()]);
        let found = report.map(|report| report.problems.iter().map(shown).collect::<Vec<_>>().join("\n"));
        assert_eq!(found, expected.map(|lines| lines.join("\n")).map_err(str::to_owned));
    }

    #[test]
    fn a_column_and_a_severity_are_optional() {
        check("\u{feff}./a.x:2:3: Error: no: 4\r\n  excerpt\nFound 1.\n", "", Ok(&["a.x (2, 3) error no: 4"]));
        check(
            "a.x:2: 5 is odd",
            "b:1.x:7:8 note: é",
            Ok(&["a.x (2, 1) warning 5 is odd", "b:1.x (7, 8) information é"]),
        );
    }

    #[test]
    fn only_silence_or_an_ignored_line_is_clean() {
        check("\nSuccess: all is well\n", "12:30:45: loading", Ok(&[]));
        check("a.x(2,3): error", "", Err("a.x(2,3): error"));
        check("gone.x:1:1: error", "", Err("gone.x:1:1: error"));
    }
}
