//! The `[checkers.NAME]` tables of the user's file.

use std::collections::BTreeMap;

use serde::Deserialize;
use toml::Spanned;

use super::from_home;
use crate::api::spec::{ServerSpec, check_variable_name};
use crate::base::error::Result;
use crate::base::toml_document::Document;
use crate::extension::user_checker::{Format, UserChecker};
use crate::languages::LANGUAGES;

pub(super) const KEYS: [&str; 8] =
    ["command", "files", "format", "marks", "pass_files", "exit_codes", "ignore_lines", "variables"];

#[derive(Deserialize, Default)]
#[serde(default)]
pub(super) struct Entry {
    command: Vec<String>,
    files: Vec<String>,
    format: Format,
    marks: Vec<String>,
    pass_files: Option<bool>,
    exit_codes: Option<Vec<i32>>,
    ignore_lines: Vec<String>,
    variables: BTreeMap<Spanned<String>, String>,
}

impl Entry {
    pub(super) fn read(
        self,
        name: &Spanned<String>,
        document: &Document,
        languages: &[ServerSpec],
    ) -> Result<UserChecker> {
        document.read(name, |name| self.validate(name, languages))?;
        let mut variables = Vec::new();
        for (name, value) in self.variables {
            document.read(&name, check_variable_name)?;
            variables.push((name.into_inner(), value));
        }
        Ok(UserChecker {
            name: name.get_ref().clone(),
            command: self.command.iter().map(|word| from_home(word).display().to_string()).collect(),
            extensions: self.files,
            format: self.format,
            marks: self.marks,
            passes_files: self.pass_files.unwrap_or(true),
            exit_codes: self.exit_codes.unwrap_or_else(|| vec![0, 1]),
            ignored_lines: self.ignore_lines,
            variables,
        })
    }

    fn validate(&self, name: &str, languages: &[ServerSpec]) -> Result<(), String> {
        // Its name and its extensions follow the rules for a language's.
        ServerSpec::validate_all(&[ServerSpec::new(name).extensions(&self.files)])
            .map_err(|error| error.to_string())?;
        let built_in = LANGUAGES.all().flat_map(|language| &language.entry().checkers).map(|checker| &*checker.name);
        if built_in.chain(languages.iter().map(ServerSpec::language)).any(|taken| taken == name) {
            return Err(format!("`{name}` is a language or a built-in checker: use another name, such as `my-{name}`"));
        }
        if self.command.is_empty() || self.files.is_empty() {
            return Err(format!("the checker `{name}` needs `command` and `files`"));
        }
        Ok(())
    }
}
