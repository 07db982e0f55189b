//! A call's arguments: their schemas, and what to send instead of a bad one.

use lnk_code_core::{Options, Position, Severity, Target};
use serde_json::{Map, Value, json};

use super::Tool;
use crate::failure::Failure;
use crate::{NAME, limits, plain};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Parameter {
    Symbol,
    FilePath,
    Line,
    Character,
    Severity,
    Context,
    Depth,
    Query,
    NewName,
    Offset,
}

impl Parameter {
    pub(super) fn name(self) -> &'static str {
        match self {
            Parameter::Symbol => "symbol",
            Parameter::FilePath => "file_path",
            Parameter::Line => "line",
            Parameter::Character => "character",
            Parameter::Severity => "severity",
            Parameter::Context => "context",
            Parameter::Depth => "depth",
            Parameter::Query => "query",
            Parameter::NewName => "new_name",
            Parameter::Offset => "offset",
        }
    }

    pub(super) fn schema(self) -> Value {
        let described = |kind: &str, description: &str| json!({"type": kind, "description": description});
        match self {
            Parameter::Symbol => described("string", "Bare or qualified: Parser::new, Cart.total"),
            Parameter::Line => described("integer", "From 1"),
            Parameter::Context => described("integer", "Source lines to show on each side"),
            Parameter::Depth => described("integer", "1 (the default) to 10: callers of callers"),
            Parameter::Offset => described("integer", "Results to skip"),
            Parameter::Character => json!({"type": "integer"}),
            Parameter::FilePath | Parameter::Query | Parameter::NewName => json!({"type": "string"}),
            Parameter::Severity => json!({
                "type": "string",
                "enum": ["error", "warning", "information", "hint"],
                "description": "The least shown; default warning",
            }),
        }
    }

    fn text(self, value: &Value) -> Result<Option<String>, Failure> {
        match value.as_str() {
            Some(text) if text.len() <= limits::ARGUMENT_BYTES => Ok(Some(text.to_owned())),
            _ => Err(self.refusal(value, &format!("a string of at most {} bytes", limits::ARGUMENT_BYTES))),
        }
    }

    fn number(self, value: &Value, least: u32) -> Result<Option<u32>, Failure> {
        // JSON Schema counts 3.0 as an integer.
        let range = f64::from(least)..=f64::from(u32::MAX);
        match value.as_f64().filter(|number| number.fract() == 0.0 && range.contains(number)) {
            Some(number) => Ok(Some(number as u32)),
            None => Err(self.refusal(value, &format!("a whole number, counted from {least}"))),
        }
    }

    fn refusal(self, value: &Value, wanted: &str) -> Failure {
        Failure::new(format!("{} must be {wanted}, not {}", self.name(), plain::label(&value.to_string())))
    }
}

#[derive(Default)]
pub(crate) struct Arguments {
    pub(crate) symbol: Option<String>,
    pub(crate) file_path: Option<String>,
    pub(crate) line: Option<u32>,
    pub(crate) character: Option<u32>,
    pub(crate) severity: Option<Severity>,
    pub(crate) context: Option<u32>,
    pub(crate) depth: Option<u32>,
    pub(crate) query: Option<String>,
    pub(crate) new_name: Option<String>,
    pub(crate) offset: Option<u32>,
}

impl Arguments {
    pub(crate) fn from_json(tool: &Tool, given: &Map<String, Value>) -> Result<Arguments, Failure> {
        // Models that must fill every key send null or "" for those that they do not mean.
        let is_meant = |value: &&Value| !value.is_null() && value.as_str() != Some("");
        let mut arguments = Arguments::default();
        for (name, value) in given {
            let Some(parameter) = tool.parameters().find(|parameter| parameter.name() == name) else {
                let known = tool.parameters().map(Parameter::name).collect::<Vec<_>>().join(", ");
                let name = plain::label(name);
                return Err(Failure::new(format!("{} has no argument `{name}`: it takes {known}", tool.name)));
            };
            if is_meant(&value) {
                arguments.set(parameter, value)?;
            }
        }
        match tool.required.iter().find(|parameter| given.get(parameter.name()).filter(is_meant).is_none()) {
            Some(missing) => Err(Failure::new(format!("{} needs {}: send it too", tool.name, missing.name()))),
            None => Ok(arguments),
        }
    }

    fn set(&mut self, parameter: Parameter, value: &Value) -> Result<(), Failure> {
        match parameter {
            Parameter::Symbol => self.symbol = parameter.text(value)?,
            Parameter::FilePath => self.file_path = parameter.text(value)?,
            Parameter::Line => self.line = parameter.number(value, 1)?,
            Parameter::Character => self.character = parameter.number(value, 1)?,
            Parameter::Severity => self.severity = parameter.text(value)?.map(|name| name.parse()).transpose()?,
            Parameter::Context => self.context = parameter.number(value, 0)?,
            Parameter::Depth => self.depth = parameter.number(value, 1)?,
            Parameter::Query => self.query = parameter.text(value)?,
            Parameter::NewName => self.new_name = parameter.text(value)?,
            Parameter::Offset => self.offset = parameter.number(value, 0)?,
        }
        Ok(())
    }

    pub(super) fn target(&self) -> Result<Target, Failure> {
        match (&self.symbol, &self.file_path, self.line, self.character) {
            (Some(name), None, None, None) => Ok(Target::symbol(name)),
            (Some(name), Some(file), None, None) => Ok(Target::symbol_in(name, file)),
            (Some(name), Some(file), Some(line), None) => Ok(Target::symbol_on_line(name, file, line)),
            (None, Some(file), Some(line), Some(character)) => {
                Ok(Target::position(file, Position::new(line, character)?))
            }
            _ => Err(Failure::new(
                "these arguments name no target. Send one of: symbol; symbol and file_path; symbol, file_path and \
                 line; or file_path, line and character with no symbol",
            )),
        }
    }

    pub(super) fn applied_to(&self, options: Options) -> Options {
        options
            .severity(self.severity.unwrap_or(Severity::Warning))
            .context(self.context.unwrap_or(0) as usize)
            .depth(self.depth.unwrap_or(1) as usize)
            .offset(self.offset.unwrap_or(0) as usize)
    }

    /// What the call is about, in a few words.
    pub(crate) fn subject(&self) -> &str {
        self.file_path.as_ref().or(self.symbol.as_ref()).or(self.query.as_ref()).map_or("the project", String::as_str)
    }

    /// The same question as a shell command.
    pub(crate) fn command_line(&self, tool: &Tool) -> String {
        let numbers = self.line.iter().chain(&self.character).map(|number| format!(":{number}"));
        let place = self.file_path.clone().map(|file| file + &numbers.collect::<String>());
        let mut words = vec![NAME.to_owned(), tool.name.to_owned()];
        let name = self.symbol.clone().or(self.query.clone());
        if place.is_some() && (name.is_some() || tool.name == super::SYMBOLS.name) {
            words.extend(name.into_iter().chain(["--in".to_owned()]).chain(place));
        } else {
            words.extend(name.or(place));
        }
        words.extend(self.new_name.clone());
        for (flag, number) in [("context", self.context), ("depth", self.depth), ("offset", self.offset)] {
            words.extend(number.into_iter().flat_map(|number| [format!("--{flag}"), number.to_string()]));
        }
        let words: Vec<String> = words.iter().map(|word| plain::line(word)).collect();
        shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tools::{FIXES, REFERENCES, RENAME};

    fn read(tool: &Tool, given: Value) -> Result<Arguments, String> {
        Arguments::from_json(tool, given.as_object().unwrap()).map_err(|failure| failure.message)
    }

    #[test]
    fn a_bad_argument_is_named_with_what_to_send() {
        let refusal = |tool, given| read(tool, given).err().unwrap();
        assert_eq!(refusal(&FIXES, json!({"file_path": "a.rs"})), "fixes needs line: send it too");
        assert_eq!(refusal(&FIXES, json!({"line": 0})), "line must be a whole number, counted from 1, not 0");
        assert_eq!(
            refusal(&REFERENCES, json!({"column": 3})),
            "references has no argument `column`: it takes symbol, file_path, line, character, context, offset"
        );
    }

    #[test]
    fn null_and_empty_stand_for_absent() {
        let arguments = read(&REFERENCES, json!({"symbol": "add", "file_path": "", "line": null})).unwrap();
        assert!(arguments.target().is_ok());
    }

    #[test]
    fn the_terminal_command_quotes_what_a_shell_would_run() {
        let given = json!({"symbol": "add", "file_path": "$(a b).rs", "line": 3.0, "new_name": "sum"});
        let command = read(&RENAME, given).unwrap().command_line(&RENAME);
        assert_eq!(command, "lnk-link-code rename add --in '$(a b).rs:3' sum");
    }
}
