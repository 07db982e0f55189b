//! SARIF 2.1.0, with the fields that GitHub's code scanning requires.

use std::collections::BTreeSet;

use lnk_code_core::Severity;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::{Report, print_json, rule};
use crate::base::{Failure, NAME, VERSION};
use crate::protocol::DiagnosticItem;

const ESCAPED_IN_URI: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');

pub(crate) fn print(report: &Report<'_>) -> Result<(), Failure> {
    let rules: BTreeSet<String> = report.items.iter().map(|item| rule(&item.diagnostic)).collect();
    let describe =
        |id| json!({"id": id, "shortDescription": {"text": id}, "fullDescription": {"text": id}, "help": {"text": id}});
    let gaps: Vec<Value> = report.gaps().map(|gap| json!({"level": "error", "message": {"text": gap}})).collect();
    report.log_gaps();
    print_json(&json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": NAME, "version": VERSION, "rules": rules.iter().map(describe).collect::<Value>()}},
            "columnKind": "unicodeCodePoints",
            "invocations": [{"executionSuccessful": gaps.is_empty(), "toolExecutionNotifications": gaps}],
            "results": report.items.iter().map(|item| result(report, item)).collect::<Value>(),
        }],
    }))
}

fn result(report: &Report<'_>, item: &DiagnosticItem) -> Value {
    let (diagnostic, start, end) = (&item.diagnostic, item.diagnostic.location.position, item.end);
    let level = match diagnostic.severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        _ => "note",
    };
    let text = if diagnostic.message.is_empty() { rule(diagnostic) } else { diagnostic.message.clone() };
    json!({
        "ruleId": rule(diagnostic),
        "level": level,
        "message": {"text": text},
        "locations": [{"physicalLocation": {
            "artifactLocation": {"uri": utf8_percent_encode(&report.path(diagnostic), ESCAPED_IN_URI).to_string()},
            "region": {"startLine": start.line, "startColumn": start.column, "endLine": end.line, "endColumn": end.column},
        }}],
    })
}
