//! How one language is served.

use std::path::Path;

use serde::Deserialize;
use serde_json::{Map, Value};

use crate::base::error::{Error, ErrorKind, Result};

/// One language: its server's command, the files that it serves, and the files that mark a project's root.
///
/// ```
/// # use lnk_code_core::ServerSpec;
/// let zig = ServerSpec::new("zig").command(["zls"]).extensions(["zig"]).roots(["build.zig"]);
/// ```
#[derive(Clone, Debug)]
pub struct ServerSpec {
    pub(crate) language: String,
    pub(crate) command: Vec<String>,
    pub(crate) extensions: Vec<String>,
    pub(crate) roots: Vec<String>,
    pub(crate) settings: Value,
    pub(crate) quiet: bool,
    pub(crate) unavailable: Option<String>,
    /// The command is only the usual one: the one to run is chosen for each project.
    pub(crate) is_discovered: bool,
    /// The name of the table's checker that this runs, if it is not the language's server.
    pub(crate) checker: Option<String>,
    /// Variables for this server alone.
    pub(crate) variables: Vec<(String, String)>,
}

/// A spec as a host writes it. A key may be absent or null.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Record {
    command: Option<Vec<String>>,
    files: Option<Vec<String>>,
    roots: Option<Vec<String>>,
    settings: Option<Map<String, Value>>,
    dialect: Option<DialectChoice>,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
pub(crate) enum DialectChoice {
    Auto,
    Quiet,
}

impl ServerSpec {
    /// A language that is turned off until it is given a [command](Self::command).
    pub fn new(language: impl Into<String>) -> ServerSpec {
        ServerSpec {
            language: language.into(),
            command: Vec::new(),
            extensions: Vec::new(),
            roots: Vec::new(),
            settings: Value::Object(Map::new()),
            quiet: false,
            unavailable: None,
            is_discovered: false,
            checker: None,
            variables: Vec::new(),
        }
    }

    /// Reads a JSON object from language name to `{"command", "files", "roots", "settings", "dialect"}`.
    pub fn from_json(json: &str) -> Result<Vec<ServerSpec>> {
        let records: std::collections::BTreeMap<String, Record> = serde_json::from_str(json).map_err(|error| {
            let shape = r#"{"LANGUAGE":{"command":["PROGRAM"],"files":["EXTENSION"],"roots":["FILE"]}}"#;
            invalid(format!("the servers are not valid: {error}. They should look like {shape}"))
        })?;
        let specs = records.into_iter().map(|(language, record)| ServerSpec {
            command: record.command.unwrap_or_default(),
            extensions: record.files.unwrap_or_default(),
            roots: record.roots.unwrap_or_default(),
            settings: Value::Object(record.settings.unwrap_or_default()),
            quiet: record.dialect == Some(DialectChoice::Quiet),
            ..ServerSpec::new(language)
        });
        Ok(specs.collect())
    }

    /// The program and its arguments. An empty command turns the language off.
    #[must_use]
    pub fn command(mut self, words: impl IntoIterator<Item = impl Into<String>>) -> ServerSpec {
        self.command = words.into_iter().map(Into::into).collect();
        self.is_discovered = false;
        self
    }

    /// The extensions of the files that it serves, with no dot.
    #[must_use]
    pub fn extensions(mut self, extensions: impl IntoIterator<Item = impl Into<String>>) -> ServerSpec {
        self.extensions = extensions.into_iter().map(Into::into).collect();
        self
    }

    /// The names of the files that mark a project's root, such as its manifest.
    #[must_use]
    pub fn roots(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> ServerSpec {
        self.roots = names.into_iter().map(Into::into).collect();
        self
    }

    /// The server's settings: a JSON object, nested by section.
    #[must_use]
    pub fn settings(mut self, settings: Value) -> ServerSpec {
        self.settings = settings;
        self
    }

    /// Takes the server as finished when it goes quiet, even if it has a completion signal. Its answers are then never confirmed.
    #[must_use]
    pub fn quiet_rule(mut self) -> ServerSpec {
        self.quiet = true;
        self
    }

    /// Refuses every call about this language, giving `why` as the reason.
    #[must_use]
    pub fn unavailable(mut self, why: impl Into<String>) -> ServerSpec {
        self.unavailable = Some(why.into());
        self
    }

    /// The language's name.
    pub fn language(&self) -> &str {
        &self.language
    }

    /// Whether it has no command, or was made [unavailable](Self::unavailable).
    pub fn is_turned_off(&self) -> bool {
        self.command.is_empty() || self.unavailable.is_some()
    }

    /// Whether the file has one of its extensions.
    pub(crate) fn serves(&self, file: &Path) -> bool {
        let extension = crate::base::path::extension(file);
        self.extensions.iter().any(|known| known.eq_ignore_ascii_case(extension))
    }

    /// The command's first word, or the language's name if it is turned off.
    pub(crate) fn program(&self) -> &str {
        self.command.first().unwrap_or(&self.language)
    }

    /// The program without its folder, as messages name it.
    pub(crate) fn program_name(&self) -> &str {
        Path::new(self.program()).file_name().and_then(|name| name.to_str()).unwrap_or(&self.language)
    }

    /// Refuses a set of specs in which one is malformed, or two claim one extension.
    pub(crate) fn validate_all(specs: &[ServerSpec]) -> Result<()> {
        for (index, spec) in specs.iter().enumerate() {
            spec.validate()?;
            for earlier in &specs[..index] {
                if let Some(shared) = spec.extensions.iter().find(|extension| earlier.extensions.contains(extension)) {
                    let (first, second) = (&earlier.language, &spec.language);
                    return Err(invalid(format!("both {first} and {second} serve .{shared} files: keep it in one")));
                }
            }
        }
        Ok(())
    }

    fn validate(&self) -> Result<()> {
        let name = &self.language;
        let is_name_byte = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || b"_-".contains(&byte);
        if !name.starts_with(|c: char| c.is_ascii_lowercase()) || name.len() > 64 || !name.bytes().all(is_name_byte) {
            return Err(invalid(format!(
                "{name:?} is not a language name: use a lower-case letter, then up to 63 of a-z, 0-9, _ and -"
            )));
        }
        let is_extension = |e: &str| (1..=16).contains(&e.len()) && e.bytes().all(|byte| byte.is_ascii_alphanumeric());
        if let Some(bad) = self.extensions.iter().find(|extension| !is_extension(extension)) {
            return Err(invalid(format!("{name}: {bad:?} is not an extension: use 1 to 16 letters or digits, no dot")));
        }
        if let Some(bad) = self.roots.iter().find(|root| Path::new(root).file_name() != Some(root.as_ref())) {
            return Err(invalid(format!("{name}: the root {bad:?} must be a plain file name, with no folder")));
        }
        if !self.settings.is_object() {
            return Err(invalid(format!("{name}: the settings must be an object, nested by section")));
        }
        Ok(())
    }
}

pub(crate) fn check_variable_name(name: &str) -> Result<(), String> {
    let is_name =
        name.starts_with(|c: char| !c.is_ascii_digit()) && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    let why = || format!("{name:?} is not a variable's name: use letters, digits and _, with no digit first");
    is_name.then_some(()).ok_or_else(why)
}

fn invalid(message: String) -> Error {
    Error::new(ErrorKind::Configuration, message)
}
