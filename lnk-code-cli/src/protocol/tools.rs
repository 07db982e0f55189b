//! The table of tools: their names, descriptions and schemas, and the way from JSON arguments to a `Request`.

use serde_json::{Map, Value, json};

use super::Request;
use super::parameters::{
    CHARACTER, CONTEXT, DEPTH, FILE_PATH, LINE, NEW_NAME, NEW_PATH, OFFSET, OUTLINE_DEPTH, Parameter, QUERY, SEVERITY,
    SINCE, SYMBOL,
};
use crate::base::{Failure, escape};

pub(crate) struct Tool {
    pub(crate) name: &'static str,
    description: &'static str,
    /// Whether it also has the parameters of a `Target`.
    takes_target: bool,
    required: &'static [Parameter],
    optional: &'static [Parameter],
}

pub(crate) const ALL: &[Tool] = &[
    Tool {
        name: "diagnostics",
        description: "Compiler errors and warnings in the files as they are on disk now. Call it after editing. With \
                      no file_path it checks the whole project, so it finds callers that an edit broke; file_path \
                      narrows it to a file or folder. New problems come first.",
        takes_target: false,
        required: &[],
        optional: &[FILE_PATH, SEVERITY, SINCE, OFFSET],
    },
    Tool {
        name: "definition",
        description: "Where a symbol is defined.",
        takes_target: true,
        required: &[],
        optional: &[CONTEXT, OFFSET],
    },
    Tool {
        name: "references",
        description: "Every use of a symbol, with its declaration.",
        takes_target: true,
        required: &[],
        optional: &[CONTEXT, OFFSET],
    },
    Tool {
        name: "implementations",
        description: "What implements an interface, a trait or one of their methods.",
        takes_target: true,
        required: &[],
        optional: &[CONTEXT, OFFSET],
    },
    Tool {
        name: "callers",
        description: "Where a function is called, and by whom.",
        takes_target: true,
        required: &[],
        optional: &[DEPTH, CONTEXT, OFFSET],
    },
    Tool {
        name: "symbols",
        description: "Declarations whose names hold query, in the project or under file_path. With file_path alone: \
                      that file's outline.",
        takes_target: false,
        required: &[],
        optional: &[QUERY, FILE_PATH, OUTLINE_DEPTH, OFFSET],
    },
    Tool {
        name: "hover",
        description: "A symbol's signature and docs, for dependencies too.",
        takes_target: true,
        required: &[],
        optional: &[],
    },
    Tool {
        name: "rename",
        description: "The diff that renames a symbol everywhere, for `git apply`, checked for new errors. It writes nothing.",
        takes_target: true,
        required: &[NEW_NAME],
        optional: &[],
    },
    Tool {
        name: "move",
        description: "The diff that moves a file or folder and updates its imports, checked for new errors. It writes nothing.",
        takes_target: false,
        required: &[FILE_PATH, NEW_PATH],
        optional: &[],
    },
    Tool {
        name: "fixes",
        description: "The quick fixes for the problems on a line, as diffs for `git apply`. It writes nothing.",
        takes_target: false,
        required: &[FILE_PATH, LINE],
        optional: &[OFFSET],
    },
];

const TARGET_PARAMETERS: &[Parameter] = &[SYMBOL, FILE_PATH, LINE, CHARACTER];

/// Repeated in each description, since a client may show the model one tool alone.
const TARGET_HELP: &str =
    "Send symbol, with file_path and line to narrow it; or file_path, line and character, counted from 1.";

pub(crate) fn find(name: &str) -> Option<&'static Tool> {
    ALL.iter().find(|tool| tool.name == name)
}

impl Tool {
    pub(crate) fn description(&self) -> String {
        if self.takes_target { format!("{} {TARGET_HELP}", self.description) } else { self.description.to_owned() }
    }

    /// The JSON Schema of its arguments.
    pub(crate) fn input_schema(&self) -> Value {
        let mut schema = json!({"type": "object", "properties": {}});
        for parameter in self.parameters() {
            schema["properties"][parameter.name] = parameter.schema();
        }
        if !self.required.is_empty() {
            schema["required"] = self.required.iter().map(|parameter| parameter.name).collect();
        }
        schema
    }

    /// Checks the arguments before serde sees them, since a model needs better errors than serde's.
    pub(crate) fn parse(&self, arguments: &Map<String, Value>) -> Result<Request, Failure> {
        let mut fields = Map::new();
        for (name, value) in arguments {
            let Some(parameter) = self.parameters().find(|parameter| parameter.name == name) else {
                return Err(self.unknown_argument(name));
            };
            // Models that must fill every key send null or "" for those that they do not mean.
            if !value.is_null() && value != "" {
                fields.insert(name.clone(), parameter.validate(value)?);
            }
        }
        for parameter in self.required {
            if !fields.contains_key(parameter.name) {
                return Err(Failure::new(format!("{} needs {}: send it too", self.name, parameter.name)));
            }
        }
        serde_json::from_value(json!({self.name: fields}))
            .map_err(|error| Failure::new(format!("cannot read the arguments of {}: {error}", self.name)))
    }

    fn parameters(&self) -> impl Iterator<Item = &Parameter> {
        let target = if self.takes_target { TARGET_PARAMETERS } else { &[] };
        target.iter().chain(self.required).chain(self.optional)
    }

    fn unknown_argument(&self, name: &str) -> Failure {
        let known: Vec<&str> = self.parameters().map(|parameter| parameter.name).collect();
        Failure::new(format!("{} has no argument `{}`: it takes {}", self.name, escape::label(name), known.join(", ")))
    }
}

#[cfg(test)]
impl Tool {
    /// A valid value for each parameter.
    pub(crate) fn sample_arguments(&self) -> Map<String, Value> {
        let mut arguments = Map::new();
        for (index, parameter) in self.parameters().enumerate() {
            let schema = parameter.schema();
            let value = match schema["enum"].get(0) {
                Some(first) => first.clone(),
                None if schema["type"] == "integer" => json!(index + 1),
                None => json!(format!("some_{}", parameter.name)),
            };
            arguments.insert(parameter.name.to_owned(), value);
        }
        arguments
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::protocol::Target;

    fn parse(tool: &str, arguments: Value) -> Result<Request, String> {
        find(tool).unwrap().parse(arguments.as_object().unwrap()).map_err(|failure| failure.message)
    }

    #[test]
    fn each_tool_has_exactly_the_fields_of_its_request() {
        for tool in ALL {
            let arguments = tool.sample_arguments();
            assert_eq!(json!(tool.parse(&arguments).unwrap()), json!({tool.name: arguments}));
        }
    }

    #[test]
    fn a_bad_argument_is_named_with_what_to_send() {
        let error = |tool, arguments| parse(tool, arguments).unwrap_err();
        assert_eq!(error("fixes", json!({"file_path": "a.rs"})), "fixes needs line: send it too");
        assert_eq!(error("fixes", json!({"line": 0})), "line must be a whole number, counted from 1, not 0");
        assert_eq!(
            error("references", json!({"column": 3})),
            "references has no argument `column`: it takes symbol, file_path, line, character, context, offset"
        );
    }

    #[test]
    fn null_and_empty_stand_for_absent() {
        let request = parse("hover", json!({"symbol": "add", "file_path": "", "line": null})).unwrap();
        assert_eq!(request, Request::Hover { target: Target { symbol: Some("add".into()), ..Target::default() } });
    }
}
