//! The `[languages.NAME]` tables of the user's file.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Map, Value};
use toml::Spanned;

use super::from_home;
use crate::api::spec::{DialectChoice, ServerSpec, check_variable_name};
use crate::base::error::Result;
use crate::base::text::inline;
use crate::base::toml_document::{Document, nearest};
use crate::lsp::json::merge;

pub(super) const KEYS: [&str; 7] = ["command", "files", "roots", "settings", "variables", "dialect", "enabled"];

/// A key that is left out keeps its built-in value.
#[derive(Deserialize, Default)]
#[serde(default)]
pub(super) struct Entry {
    command: Option<Vec<String>>,
    files: Option<Vec<String>>,
    roots: Option<Vec<String>>,
    settings: Map<String, Value>,
    variables: BTreeMap<Spanned<String>, String>,
    dialect: Option<DialectChoice>,
    enabled: Option<bool>,
}

/// Changes the built-in `specs` as the entries say.
pub(super) fn apply(
    document: &Document,
    entries: BTreeMap<Spanned<String>, Entry>,
    specs: &mut Vec<ServerSpec>,
) -> Result<()> {
    // Extensions are taken over from the built-in languages only, so that two entries' claims on one are an error.
    let claimed: Vec<&String> = entries.values().flat_map(|entry| entry.files.iter().flatten()).collect();
    for spec in specs.iter_mut() {
        spec.extensions.retain(|extension| !claimed.contains(&extension));
    }

    for (key, entry) in entries {
        let name = key.get_ref();
        let index = specs.iter().position(|spec| spec.language == *name);
        if index.is_none() && (entry.files.is_none() || (entry.command.is_none() && entry.enabled != Some(false))) {
            let why = format!(
                "`{}` is not a built-in language (the nearest is `{}`), and a new one needs `command` and `files`",
                inline(name),
                nearest(name, specs.iter().map(ServerSpec::language))
            );
            return Err(document.error(key.span(), &why));
        }
        let spec = index.map_or_else(|| ServerSpec::new(name), |index| specs.remove(index));
        specs.insert(index.unwrap_or(specs.len()), entry.change(spec, document)?);
        ServerSpec::validate_all(specs).map_err(|error| document.error(key.span(), error.message()))?;
    }
    Ok(())
}

impl Entry {
    fn change(self, mut spec: ServerSpec, document: &Document) -> Result<ServerSpec> {
        if let Some(words) = if self.enabled == Some(false) { Some(Vec::new()) } else { self.command } {
            spec = spec.command(words.iter().map(|word| from_home(word).display().to_string()));
        }
        spec.extensions = self.files.unwrap_or(spec.extensions);
        spec.roots = self.roots.unwrap_or(spec.roots);
        spec.quiet = self.dialect == Some(DialectChoice::Quiet);
        merge(&mut spec.settings, &Value::Object(self.settings));
        for (name, value) in self.variables {
            document.read(&name, check_variable_name)?;
            spec.variables.push((name.into_inner(), value));
        }
        Ok(spec)
    }
}
