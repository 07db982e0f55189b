//! GitHub Actions' workflow commands, which become annotations.

use lnk_code_core::Severity;

use super::{Report, defuse, rule};
use crate::base::{Failure, escape, output};
use crate::render::lines;

/// Gaps come first, since a step shows only its first ten errors.
pub(crate) fn print(report: &Report<'_>) -> Result<(), Failure> {
    let mut text = String::new();
    for gap in report.gaps() {
        text += &format!("::error title=Link Code::{}\n", data(&gap));
    }
    for item in report.items {
        let (diagnostic, start, end) = (&item.diagnostic, item.diagnostic.location.position, item.end);
        let level = match diagnostic.severity {
            Severity::Error => "error",
            Severity::Warning => "warning",
            _ => "notice",
        };
        let mut place = format!("file={},line={},endLine={}", property(&report.path(diagnostic)), start.line, end.line);
        if start.line == end.line {
            place += &format!(",col={},endColumn={}", start.column, end.column);
        }
        text += &format!("::{level} {place},title={}::{}\n", property(&rule(diagnostic)), data(&diagnostic.message));
    }
    let summary = lines::summary(report.response, report.items.len());
    for line in summary.lines().chain(report.response.notes.iter().map(String::as_str)) {
        text += &(defuse(line) + "\n");
    }
    output::print(&text)
}

fn data(text: &str) -> String {
    escape::text(&text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A"))
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
