//! Lenient readings of what servers send. The types of `lsp-types` fail a whole message over one odd field, and turn
//! a report that they cannot read into an empty one, which looks like a clean file.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::{method, uri};
use crate::findings::Severity;
use crate::limits;
use crate::position::Utf16Position;
use crate::text::clip;

/// The items of an array; none for anything else.
pub(crate) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub(crate) fn string(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub(crate) fn number(value: &Value) -> u32 {
    // The cast saturates, which is the right reading of a negative or huge position.
    value.as_f64().unwrap_or_default() as u32
}

/// Whether a result has the shape that its request calls for. Read leniently, any other would pass for "none found".
pub(crate) fn is_fit_result(method: &str, result: &Value) -> bool {
    let is_location = |value: &Value| ["uri", "targetUri"].iter().any(|key| value[key].is_string());
    match method {
        _ if result.is_null() => true,
        method::DECLARATION | method::DEFINITION | method::IMPLEMENTATION | method::REFERENCES => {
            result.as_array().map_or(is_location(result), |locations| locations.iter().all(is_location))
        }
        method::OUTLINE
        | method::SYMBOLS
        | method::PREPARE_CALLS
        | method::INCOMING_CALLS
        | method::CODE_ACTION
        | method::HIGHLIGHT => result.is_array(),
        method::HOVER | method::RENAME => result.is_object(),
        _ => true,
    }
}

pub(crate) fn document(path: &Path) -> Value {
    json!({"uri": uri::from_path(path)})
}

pub(crate) fn write_position(position: Utf16Position) -> Value {
    json!({"line": position.line(), "character": position.unit()})
}

/// Writes `over` into `base`, object by object.
pub(crate) fn merge(base: &mut Value, over: &Value) {
    match (base, over) {
        (Value::Object(base), Value::Object(over)) => {
            over.iter().for_each(|(key, value)| merge(base.entry(key).or_insert(Value::Null), value));
        }
        (base, over) => *base = over.clone(),
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Span {
    pub(crate) start: Utf16Position,
    pub(crate) end: Utf16Position,
}

impl Span {
    pub(crate) fn read(range: &Value) -> Span {
        let position = |at: &Value| Utf16Position::new(number(&at["line"]), number(&at["character"]));
        Span { start: position(&range["start"]), end: position(&range["end"]) }
    }

    pub(crate) fn write(self) -> Value {
        json!({"start": write_position(self.start), "end": write_position(self.end)})
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Location {
    /// An absolute path, or the URI itself if it names no file.
    pub(crate) path: PathBuf,
    pub(crate) span: Span,
    pub(crate) container: Option<String>,
}

impl Location {
    /// Reads a `Location`, a `LocationLink` or a call hierarchy's item.
    pub(crate) fn read(value: &Value) -> Option<Location> {
        let first = |keys: &[&str]| keys.iter().find_map(|key| value.get(key));
        let uri = first(&["targetUri", "uri"])?.as_str()?;
        Some(Location {
            path: uri::to_path(uri).unwrap_or_else(|| clip(uri, limits::NAME_CHARS).into()),
            span: first(&["targetSelectionRange", "selectionRange", "targetRange", "range"])
                .map(Span::read)
                .unwrap_or_default(),
            container: value["containerName"].as_str().filter(|name| !name.is_empty()).map(str::to_owned),
        })
    }

    /// Reads null, one location, or many.
    pub(crate) fn read_all(value: &Value) -> Vec<Location> {
        value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter().filter_map(Location::read).collect()
    }
}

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

    pub(crate) fn errors(&self) -> impl Iterator<Item = &Problem> {
        self.items.iter().filter(|problem| problem.is_error())
    }
}

pub(crate) fn symbol_kind(kind: &Value) -> &'static str {
    #[rustfmt::skip]
    const KINDS: [&str; 26] = [
        "file", "module", "namespace", "package", "class", "method", "property", "field", "constructor", "enum",
        "interface", "function", "variable", "constant", "string", "number", "boolean", "array", "object", "key",
        "null", "variant", "struct", "event", "operator", "type",
    ];
    (number(kind) as usize).checked_sub(1).and_then(|index| KINDS.get(index)).unwrap_or(&"symbol")
}

#[cfg(test)]
mod tests {
    use super::*;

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
