//! Reads the results of a SARIF 2.1 log.

use std::path::{Path, PathBuf};

use serde_json::Value;
use url::Url;

use super::Report;
use crate::api::Severity;
use crate::base::path::normalize;
use crate::extension::reported::{Columns, Reported};
use crate::lsp::json::{items, string};

/// The error is the part that cannot be read, or that tells of a failure.
pub(super) fn read(stdout: &str, root: &Path) -> Result<Report, String> {
    let log: Value = serde_json::from_str(stdout.trim_start_matches('\u{feff}')).map_err(|_| stdout.to_owned())?;
    let runs = log["runs"].as_array().filter(|runs| !runs.is_empty()).ok_or(stdout)?;
    let mut report = Report { problems: Vec::new(), columns: Columns::Utf16, unclear: Vec::new() };
    for run in runs {
        if let Some(invocation) = items(&run["invocations"]).iter().find(|invocation| has_failed(invocation)) {
            return Err(invocation.to_string());
        }
        if run["columnKind"] == "unicodeCodePoints" {
            report.columns = Columns::Characters;
        }
        // A run that found nothing has an empty list. One that did not get as far has none.
        for result in run["results"].as_array().ok_or(stdout)?.iter().filter(|result| is_problem(result)) {
            report.problems.push(problem(run, result, root).ok_or_else(|| result.to_string())?);
        }
    }
    Ok(report)
}

fn has_failed(invocation: &Value) -> bool {
    let kinds = ["toolExecutionNotifications", "toolConfigurationNotifications"];
    let mut notifications = kinds.iter().flat_map(|kind| items(&invocation[kind]));
    invocation["executionSuccessful"] == false || notifications.any(|notification| notification["level"] == "error")
}

fn is_problem(result: &Value) -> bool {
    let is_accepted = |suppression: &Value| matches!(string(&suppression["status"]), "" | "accepted");
    !matches!(string(&result["kind"]), "pass" | "notApplicable")
        && result["baselineState"] != "absent"
        && !items(&result["suppressions"]).iter().any(is_accepted)
}

fn problem(run: &Value, result: &Value, root: &Path) -> Option<Reported> {
    let rules = items(&run["tool"]["driver"]["rules"]);
    let rule = at_index(rules, &result["ruleIndex"]).or(rules.iter().find(|rule| rule["id"] == result["ruleId"]));
    let rule = rule.unwrap_or(&Value::Null);
    let severity = match result["level"].as_str().or(rule["defaultConfiguration"]["level"].as_str()) {
        Some("error") => Severity::Error,
        Some("note" | "none") => Severity::Information,
        _ => Severity::Warning,
    };
    let code = result["ruleId"].as_str().or(rule["id"].as_str());
    let location = &result["locations"][0]["physicalLocation"];
    let number = |key: &str| location["region"][key].as_u64().and_then(|number| u32::try_from(number).ok());
    let line = number("startLine").unwrap_or(1);
    Some(Reported {
        path: file(run, &location["artifactLocation"], root)?,
        start: (line, number("startColumn").unwrap_or(1)),
        end: number("endColumn").map(|column| (number("endLine").unwrap_or(line), column)),
        severity,
        message: message(&result["message"], rule).or(code.map(str::to_owned))?,
        code: code.map(str::to_owned),
    })
}

fn message(message: &Value, rule: &Value) -> Option<String> {
    let template = message["text"].as_str().or(rule["messageStrings"][string(&message["id"])]["text"].as_str());
    let mut text = template?.to_owned();
    for (index, argument) in items(&message["arguments"]).iter().enumerate() {
        text = text.replacen(&format!("{{{index}}}"), string(argument), 1);
    }
    Some(text)
}

fn file(run: &Value, location: &Value, root: &Path) -> Option<PathBuf> {
    let listed = at_index(items(&run["artifacts"]), &location["index"]).map(|artifact| &artifact["location"]);
    let location = if location["uri"].is_string() { location } else { listed? };
    let base = string(&run["originalUriBaseIds"][string(&location["uriBaseId"])]["uri"]);
    let url = Url::from_directory_path(root).ok()?.join(base).ok()?.join(location["uri"].as_str()?).ok()?;
    Some(normalize(&url.to_file_path().ok()?)).filter(|path| path.is_file())
}

fn at_index<'a>(list: &'a [Value], index: &Value) -> Option<&'a Value> {
    list.get(usize::try_from(index.as_u64()?).ok()?)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn problems_of(run: Value) -> Result<Vec<Reported>, String> {
        let folder = tempfile::tempdir().unwrap();
        std::fs::create_dir(folder.path().join("src")).unwrap();
        std::fs::write(folder.path().join("src/a b.x"), "").unwrap();
        read(&json!({"runs": [run]}).to_string(), folder.path()).map(|report| report.problems)
    }

    #[test]
    fn a_result_may_take_its_file_its_level_and_its_words_from_the_run() {
        let at = json!([{"physicalLocation": {"artifactLocation": {"index": 0}, "region": {"startLine": 3, "endColumn": 4}}}]);
        let rule = json!({"id": "R1", "defaultConfiguration": {"level": "error"}, "messageStrings": {"m": {"text": "no {0}"}}});
        let found = problems_of(json!({
            "tool": {"driver": {"rules": [rule]}},
            "originalUriBaseIds": {"SRC": {"uri": "src/"}},
            "artifacts": [{"location": {"uri": "a%20b.x", "uriBaseId": "SRC"}}],
            "results": [
                {"ruleIndex": 0, "message": {"id": "m", "arguments": ["x"]}, "locations": at},
                {"kind": "pass"},
                {"suppressions": [{"kind": "inSource"}]},
            ],
        }));
        let [found] = &found.unwrap()[..] else { panic!("not one problem") };
        assert!(found.path.ends_with("src/a b.x"));
        assert_eq!((found.start, found.end, found.severity), ((3, 1), Some((3, 4)), Severity::Error));
        assert_eq!((&*found.message, found.code.as_deref()), ("no x", Some("R1")));
    }

    #[test]
    fn a_run_that_failed_or_a_result_with_no_file_is_not_clean() {
        assert_eq!(problems_of(json!({"results": []})), Ok(Vec::new()));
        for run in [
            json!({}),
            json!({"results": [], "invocations": [{"executionSuccessful": false}]}),
            json!({"results": [], "invocations": [{"toolExecutionNotifications": [{"level": "error"}]}]}),
            json!({"results": [{"message": {"text": "somewhere"}}]}),
        ] {
            assert!(problems_of(run).is_err());
        }
    }
}
