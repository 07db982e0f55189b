//! Diagnostics in the formats of CI systems, whose paths start at the top of the repository.

pub(super) mod github;
pub(super) mod gitlab;
pub(super) mod sarif;

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::lines;
use crate::base::{Failure, escape, output};
use crate::protocol::{Diagnostic, DiagnosticItem, Findings, Response};

pub(crate) struct Report<'a> {
    response: &'a Response,
    items: &'a [DiagnosticItem],
    /// The way from the top of the repository to the workspace root.
    prefix: PathBuf,
}

impl<'a> Report<'a> {
    pub(super) fn new(response: &'a Response, root: &Path) -> Result<Report<'a>, Failure> {
        let Findings::Diagnostics(diagnostics) = &response.findings else {
            return Err(Failure::new("this format is for diagnostics: use text or json"));
        };
        let top = root.ancestors().find(|above| above.join(".git").exists()).unwrap_or(root);
        let prefix = root.strip_prefix(top).unwrap_or(Path::new("")).to_owned();
        Ok(Report { response, items: &diagnostics.page.items, prefix })
    }

    fn path(&self, diagnostic: &Diagnostic) -> String {
        self.prefix.join(&diagnostic.location.path).to_string_lossy().into_owned()
    }

    /// Each gap, with its detail, on one line.
    fn gaps(&self) -> impl Iterator<Item = String> {
        self.response.completeness.gaps().iter().map(|gap| {
            let detail = gap.detail.iter().map(|detail| format!(" ({})", escape::line(detail)));
            lines::gap(gap).trim_end().to_owned() + &detail.collect::<String>()
        })
    }

    /// For a format whose stdout goes to a file: the job's log must still say why the job failed.
    fn log_gaps(&self) {
        for gap in self.gaps() {
            output::eprint(&(defuse(&gap) + "\n"));
        }
    }
}

/// What a rule is called: the checker and its code.
fn rule(diagnostic: &Diagnostic) -> String {
    let parts: Vec<&str> = [&diagnostic.source, &diagnostic.code].into_iter().flatten().map(String::as_str).collect();
    Some(parts.join("/")).filter(|rule| !rule.is_empty()).unwrap_or_else(|| diagnostic.severity.to_string())
}

/// It may be printed to the log too. `##[` can stand only in a string, where an escape means the same.
fn print_json(json: &Value) -> Result<(), Failure> {
    output::print(&(json.to_string().replace("##[", r"##\u005b") + "\n"))
}

/// GitHub takes a line that starts with `::` for a command, and `##[` anywhere in a line.
fn defuse(text: &str) -> String {
    escape::line(text).replace("##[", "## [").trim_start_matches([' ', '\t', ':']).to_owned()
}

pub(super) fn defuse_failure(failure: Failure) -> Failure {
    let detail = failure.detail.iter().map(|detail| format!(" ({detail})"));
    Failure::new(defuse(&(failure.message.clone() + &detail.collect::<String>())))
}
