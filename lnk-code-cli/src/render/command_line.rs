//! Writes a request as the terminal command that asks the same, for a result that is too large for a model.

use serde_json::{Map, Value, json};

use crate::base::{NAME, escape};
use crate::protocol::Request;

/// The command, quoted for a shell.
pub(crate) fn render(request: &Request) -> String {
    let words: Vec<String> = words(request).iter().map(|word| escape::line(word)).collect();
    shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default()
}

/// Works on the serialized request, so that a new argument needs no code here: it becomes the flag of its name.
fn words(request: &Request) -> Vec<String> {
    let (tool, mut arguments) = tool_and_arguments(request).unwrap_or_default();
    let mut words = vec![NAME.to_owned(), tool];
    let mut take = |name: &str| arguments.remove(name).and_then(word);

    let mut location = take("file_path");
    if let Some(location) = &mut location {
        for number in [take("line"), take("character")].into_iter().flatten() {
            *location += &format!(":{number}");
        }
    }
    let name = take("symbol").or(take("query"));
    let needs_in_flag = name.is_some() || matches!(request, Request::Symbols { .. });
    words.extend(name);
    if location.is_some() && needs_in_flag {
        words.push("--in".to_owned());
    }
    words.extend(location);
    words.extend(take("new_name").or(take("new_path")));

    for (name, value) in arguments {
        if let Some(value) = word(value) {
            words.extend([format!("--{}", name.replace('_', "-")), value]);
        }
    }
    words
}

/// A request serializes as `{TOOL: ARGUMENTS}`.
fn tool_and_arguments(request: &Request) -> Option<(String, Map<String, Value>)> {
    let serialized = json!(request);
    let (tool, arguments) = serialized.as_object()?.iter().next()?;
    Some((tool.clone(), arguments.as_object()?.clone()))
}

fn word(value: Value) -> Option<String> {
    match value {
        Value::Null => None,
        Value::String(text) => Some(text),
        other => Some(other.to_string()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::protocol::tools;

    #[test]
    fn what_a_shell_would_run_is_quoted() {
        let arguments = json!({"symbol": "add", "file_path": "$(a b).rs", "line": 3.0, "new_name": "sum"});
        let request = tools::find("rename").unwrap().parse(arguments.as_object().unwrap()).unwrap();
        assert_eq!(render(&request), "lnk-link-code rename add --in '$(a b).rs:3' sum");
    }
}
