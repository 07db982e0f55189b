//! Reads what one run of mypy printed: its problems on stdout, and its log and its complaints on stderr.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use crate::api::Severity;
use crate::base::gap::{Gap, GapKind};
use crate::base::path::normalize;
use crate::extension::reported::Reported;
use crate::extension::toolchain::Output;

#[derive(Default)]
pub(super) struct Run {
    /// The files that it was to check.
    pub(super) sources: HashSet<PathBuf>,
    /// Every module that it parsed, or found in its cache.
    pub(super) loaded: HashSet<PathBuf>,
    pub(super) reported: Vec<Reported>,
    /// Whether an error kept it from checking types.
    pub(super) is_blocked: bool,
    pub(super) first_error: String,
    pub(super) failure: Option<Gap>,
}

impl Run {
    pub(super) fn read(output: &Output, root: &Path, configuration: Option<&Path>) -> Run {
        let mut run = Run::default();
        let path = |name: &str| normalize(&root.join(name));
        let mut other_lines = Vec::new();
        for line in output.stderr.lines().chain(output.stdout.lines()) {
            if let Some(entry) = line.strip_prefix("LOG:").map(str::trim_start) {
                run.sources.extend(source_in(entry).as_deref().map(path));
                run.loaded.extend(loaded_in(entry).map(path));
            } else if let Some(reported) = problem_in(line, root) {
                if run.first_error.is_empty() && reported.severity == Severity::Error {
                    run.first_error = line.to_owned();
                }
                run.add(reported);
            } else if let Some(complaint) = configuration.and_then(|file| complaint_in(line, file)) {
                run.reported.push(complaint);
            } else {
                other_lines.push(line);
            }
        }
        let has_errors = !run.first_error.is_empty();
        run.is_blocked = has_errors && output.exited_with(&[2]);
        let has_crashed = output.stderr.contains("INTERNAL ERROR") || output.stderr.contains("Traceback (most recent");
        let has_finished =
            (output.exited_with(&[0]) && !run.sources.is_empty()) || (has_errors && output.exited_with(&[1, 2]));
        if has_crashed || !has_finished {
            let reason = format!("mypy failed ({}): fix what it says", output.status);
            run.failure = Some(Gap::new(GapKind::Tool, reason).quoting(other_lines.join("\n")));
        }
        run
    }

    /// A note at the place of an error is a part of that error.
    fn add(&mut self, reported: Reported) {
        match self.reported.last_mut() {
            Some(last)
                if reported.severity != Severity::Error
                    && (&last.path, last.start) == (&reported.path, reported.start) =>
            {
                last.message = format!("{}\n{}", last.message, reported.message);
            }
            _ => self.reported.push(reported),
        }
    }
}

/// `Found source: BuildSource(path='./a.py', module=...`, where the path is a Python literal.
fn source_in(entry: &str) -> Option<String> {
    let literal = entry.strip_prefix("Found source:")?.trim_start().strip_prefix("BuildSource(path=")?;
    let literal = literal.rsplit_once(", module=")?.0;
    Some(literal.strip_prefix(['\'', '"'])?.strip_suffix(['\'', '"'])?.replace("\\'", "'").replace("\\\\", "\\"))
}

fn loaded_in(entry: &str) -> Option<&str> {
    if let Some(rest) = entry.strip_prefix("Parsing ") {
        return Some(rest.rsplit_once(" (")?.0);
    }
    let rest = entry.strip_prefix("Metadata fresh for ").or(entry.strip_prefix("Updating mtime for "))?;
    rest.split_once(": file ")?.1.split(", meta ").next()
}

/// `PATH:LINE:COLUMN:LINE:COLUMN: error: MESSAGE  [CODE]`, of which the numbers and the code may be missing.
fn problem_in(line: &str, root: &Path) -> Option<Reported> {
    let kinds = [(": error: ", Severity::Error), (": note: ", Severity::Information)];
    let found = kinds.into_iter().filter_map(|(mark, severity)| Some((line.split_once(mark)?, severity)));
    let ((mut place, message), severity) = found.min_by_key(|((place, _), _)| place.len())?;
    let mut numbers = Vec::new();
    while let Some((before, Ok(number))) = place.rsplit_once(':').map(|(before, last)| (before, last.parse::<u32>())) {
        numbers.insert(0, number);
        place = before;
    }
    // This is how it refuses its arguments.
    if place == "mypy" {
        return None;
    }
    let (message, code) = match message.strip_suffix(']').and_then(|rest| rest.rsplit_once("  [")) {
        Some((message, code)) => (message, Some(code)),
        None => (message, None),
    };
    let code = if message.starts_with("Error importing plugin") { Some("import-not-found") } else { code };
    let start = (numbers.first().copied().unwrap_or(1), numbers.get(1).copied().unwrap_or(1));
    let end = match numbers[..] {
        // It points at the start of the statement, where other tools point at the module.
        _ if code.is_some_and(|code| code.starts_with("import")) => Some((start.0, u32::MAX)),
        [_, _, line, column] => Some((line, column.saturating_add(1))),
        _ => None,
    };
    let (path, message) = (normalize(&root.join(place)), message.to_owned());
    Some(Reported { path, start, end, severity, message, code: code.map(str::to_owned) })
}

/// It goes on without an option that it cannot read, and without the whole file if that does not parse.
fn complaint_in(line: &str, file: &Path) -> Option<Reported> {
    let message = line.strip_prefix(file.to_str()?)?.strip_prefix(": ")?;
    let severity = if message.starts_with('[') { Severity::Warning } else { Severity::Error };
    Some(Reported {
        path: file.to_owned(),
        start: (1, 1),
        end: None,
        severity,
        message: message.to_owned(),
        code: None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_problem_may_lack_its_numbers_and_have_marks_in_its_path_or_message() {
        let read = |line| {
            let found = problem_in(line, Path::new("/p")).unwrap();
            format!("{} {:?} {:?} {} {:?}", found.path.display(), found.start, found.end, found.message, found.code)
        };
        assert_eq!(
            read("a:b.py:2:3:2:5: error: x: note: y  [misc]"),
            r#"/p/a:b.py (2, 3) Some((2, 6)) x: note: y Some("misc")"#
        );
        assert_eq!(read("./b/a.py: error: Duplicate module"), "/p/b/a.py (1, 1) None Duplicate module None");
        assert_eq!(read("a.py:7: note: list[int]"), "/p/a.py (7, 1) None list[int] None");
    }
}
