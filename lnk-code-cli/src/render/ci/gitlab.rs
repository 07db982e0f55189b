//! GitLab's Code Quality report.

use std::collections::HashMap;
use std::hash::Hasher;

use fnv::FnvHasher;
use lnk_code_core::Severity;
use serde_json::json;

use super::{Report, print_json, rule};
use crate::base::Failure;

pub(crate) fn print(report: &Report<'_>) -> Result<(), Failure> {
    let mut copies: HashMap<String, usize> = HashMap::new();
    let mut entries = Vec::new();
    for diagnostic in report.items.iter().map(|item| &item.diagnostic) {
        let (path, rule) = (report.path(diagnostic), rule(diagnostic));
        // GitLab calls a problem new by its fingerprint, so that leaves out the line, and merges equal ones.
        let identity = json!([path, rule, diagnostic.message]).to_string();
        let copy = copies.entry(identity.clone()).and_modify(|count| *count += 1).or_default();
        let mut hasher = FnvHasher::default();
        hasher.write(format!("{identity}{copy}").as_bytes());
        let severity = match diagnostic.severity {
            Severity::Error => "major",
            Severity::Warning => "minor",
            _ => "info",
        };
        entries.push(json!({
            "description": diagnostic.message,
            "check_name": rule,
            "fingerprint": format!("{:016x}", hasher.finish()),
            "severity": severity,
            "location": {"path": path, "lines": {"begin": diagnostic.location.position.line}},
        }));
    }
    report.log_gaps();
    print_json(&entries.into())
}
