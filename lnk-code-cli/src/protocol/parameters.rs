//! The tools' parameters. Each is declared once, and gives both its JSON Schema and the check of a value.

use lnk_code_core::Severity;
use serde_json::{Value, json};

use crate::base::{Failure, escape, limits};

pub(super) struct Parameter {
    pub(super) name: &'static str,
    kind: Kind,
    description: Option<&'static str>,
}

enum Kind {
    String,
    Integer { min: u32 },
    Severity,
}

pub(super) const SYMBOL: Parameter =
    Parameter::new("symbol", Kind::String).described("Bare or qualified: Parser::new, Cart.total");
pub(super) const FILE_PATH: Parameter = Parameter::new("file_path", Kind::String);
pub(super) const LINE: Parameter = Parameter::new("line", Kind::Integer { min: 1 }).described("From 1");
pub(super) const CHARACTER: Parameter = Parameter::new("character", Kind::Integer { min: 1 });
pub(super) const SEVERITY: Parameter =
    Parameter::new("severity", Kind::Severity).described("The least shown; default warning");
pub(super) const SINCE: Parameter =
    Parameter::new("since", Kind::String).described("A git revision, such as HEAD: only problems that it did not have");
pub(super) const CONTEXT: Parameter =
    Parameter::new("context", Kind::Integer { min: 0 }).described("Source lines to show on each side");
pub(super) const DEPTH: Parameter =
    Parameter::new("depth", Kind::Integer { min: 1 }).described("1 (the default) to 10: callers of callers");
pub(super) const QUERY: Parameter = Parameter::new("query", Kind::String);
pub(super) const NEW_NAME: Parameter = Parameter::new("new_name", Kind::String);
pub(super) const NEW_PATH: Parameter = Parameter::new("new_path", Kind::String);
pub(super) const OUTLINE_DEPTH: Parameter =
    Parameter::new("depth", Kind::Integer { min: 1 }).described("For an outline: 1 is the top level");
pub(super) const OFFSET: Parameter = Parameter::new("offset", Kind::Integer { min: 0 }).described("Results to skip");

impl Parameter {
    const fn new(name: &'static str, kind: Kind) -> Parameter {
        Parameter { name, kind, description: None }
    }

    const fn described(self, description: &'static str) -> Parameter {
        Parameter { description: Some(description), ..self }
    }

    pub(super) fn schema(&self) -> Value {
        let mut schema = match self.kind {
            Kind::String => json!({"type": "string"}),
            Kind::Integer { .. } => json!({"type": "integer"}),
            Kind::Severity => json!({"type": "string", "enum": ["error", "warning", "information", "hint"]}),
        };
        if let Some(description) = self.description {
            schema["description"] = description.into();
        }
        schema
    }

    /// The value in the form that `Request` deserializes, or an error that says what to send instead.
    pub(super) fn validate(&self, value: &Value) -> Result<Value, Failure> {
        Ok(match self.kind {
            Kind::String => self.string(value)?.into(),
            Kind::Integer { min } => self.integer(value, min)?.into(),
            Kind::Severity => self.string(value)?.parse::<Severity>()?.as_str().into(),
        })
    }

    fn string<'a>(&self, value: &'a Value) -> Result<&'a str, Failure> {
        match value.as_str() {
            Some(text) if text.len() <= limits::ARGUMENT_BYTES => Ok(text),
            _ => Err(self.invalid(value, &format!("a string of at most {} bytes", limits::ARGUMENT_BYTES))),
        }
    }

    fn integer(&self, value: &Value, min: u32) -> Result<u32, Failure> {
        let range = f64::from(min)..=f64::from(u32::MAX);
        match value.as_f64() {
            // JSON Schema counts 3.0 as an integer.
            Some(number) if number.fract() == 0.0 && range.contains(&number) => Ok(number as u32),
            _ => Err(self.invalid(value, &format!("a whole number, counted from {min}"))),
        }
    }

    fn invalid(&self, value: &Value, expected: &str) -> Failure {
        Failure::new(format!("{} must be {expected}, not {}", self.name, escape::label(&value.to_string())))
    }
}
