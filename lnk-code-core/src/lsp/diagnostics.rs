//! Diagnostics as a tool gives them, before their positions are converted.

use serde_json::{Value, json};

use super::json::{items, number, string};
use super::proto::Span;
use crate::api::Severity;
use crate::base::limits;
use crate::base::text::clip;

/// A diagnostic in a server's own terms.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Problem {
    pub(crate) span: Span,
    pub(crate) severity: Severity,
    pub(crate) message: String,
    pub(crate) source: Option<String>,
    /// A string or a number, kept as it came: servers look their quick fixes up by it.
    pub(crate) code: Value,
    /// JSON that the server wants back with a request for quick fixes.
    pub(crate) data: Option<String>,
}

const SEVERITIES: [Severity; 4] = [Severity::Error, Severity::Warning, Severity::Information, Severity::Hint];

impl Problem {
    pub(crate) fn read(value: &Value) -> Problem {
        let message = value["message"].get("value").unwrap_or(&value["message"]);
        let severity = (number(&value["severity"]) as usize).checked_sub(1).and_then(|index| SEVERITIES.get(index));
        Problem {
            span: Span::read(&value["range"]),
            severity: severity.copied().unwrap_or(Severity::Error),
            message: clip(string(message), limits::MESSAGE_CHARS),
            source: value["source"].as_str().map(|source| clip(source, limits::LINE_CHARS)),
            code: match &value["code"] {
                Value::String(code) => clip(code, limits::LINE_CHARS).into(),
                code if code.is_number() => code.clone(),
                _ => Value::Null,
            },
            data: value.get("data").map(Value::to_string).filter(|data| data.len() <= limits::DIAGNOSTIC_DATA_BYTES),
        }
    }

    pub(crate) fn write(&self) -> Value {
        let severity = SEVERITIES.iter().position(|&severity| severity == self.severity).unwrap_or_default() + 1;
        let data = self.data.as_deref().and_then(|data| serde_json::from_str::<Value>(data).ok());
        let mut value = json!({"range": self.span.write(), "severity": severity, "message": self.message});
        for (key, optional) in [("source", json!(self.source)), ("code", self.code.clone()), ("data", json!(data))] {
            if !optional.is_null() {
                value[key] = optional;
            }
        }
        value
    }

    pub(crate) fn code(&self) -> Option<String> {
        match &self.code {
            Value::Null => None,
            Value::String(code) => Some(code.clone()).filter(|code| !code.is_empty()),
            number => Some(number.to_string()),
        }
    }

    pub(crate) fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

/// One file's diagnostics, within the limit.
#[derive(Clone, Debug, Default)]
pub(crate) struct Problems {
    pub(crate) items: Vec<Problem>,
    /// How many of the least severe were past the limit.
    pub(crate) dropped: usize,
}

impl FromIterator<Problem> for Problems {
    fn from_iter<I: IntoIterator<Item = Problem>>(problems: I) -> Problems {
        let mut items: Vec<Problem> = problems.into_iter().collect();
        let dropped = items.len().saturating_sub(limits::DIAGNOSTICS_PER_FILE);
        if dropped > 0 {
            items.sort_by_key(|problem| problem.severity);
            items.truncate(limits::DIAGNOSTICS_PER_FILE);
            items.shrink_to_fit();
        }
        Problems { items, dropped }
    }
}

impl Problems {
    pub(crate) fn read(diagnostics: &Value) -> Problems {
        items(diagnostics).iter().map(Problem::read).collect()
    }

    /// Reads the reply to a pull. Anything but a list of items says nothing about the file.
    pub(crate) fn read_report(report: &Value) -> Option<Problems> {
        report.get("items").filter(|items| items.is_array()).map(Problems::read)
    }

    /// About how much memory they take.
    pub(crate) fn bytes(&self) -> usize {
        let texts = |problem: &Problem| {
            let optional = [problem.source.as_deref(), problem.code.as_str(), problem.data.as_deref()];
            problem.message.len() + optional.into_iter().flatten().map(str::len).sum::<usize>()
        };
        self.items.iter().map(|problem| size_of::<Problem>() + texts(problem)).sum()
    }

    pub(crate) fn has_errors(&self) -> bool {
        self.errors().next().is_some()
    }

    pub(crate) fn errors(&self) -> impl Iterator<Item = &Problem> {
        self.items.iter().filter(|problem| problem.is_error())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::line_index::Utf16Position;

    #[test]
    fn an_odd_diagnostic_is_still_an_error() {
        let problem = Problem::read(&json!({
            "range": {"start": {"line": -1, "character": 1e12}},
            "severity": 9,
            "code": 99_999_999_999_u64,
            "message": {"kind": "markdown", "value": "bad"},
        }));
        assert_eq!(problem.span.start, Utf16Position::new(0, u32::MAX));
        assert_eq!((problem.severity, problem.code().as_deref()), (Severity::Error, Some("99999999999")));
        assert_eq!(problem.message, "bad");
    }

    #[test]
    fn a_report_with_no_items_is_not_a_clean_file() {
        assert!(Problems::read_report(&json!({"kind": "unchanged"})).is_none());
        assert!(Problems::read_report(&Value::Null).is_none());
        assert!(Problems::read_report(&json!({"kind": "", "items": []})).is_some());
    }
}
