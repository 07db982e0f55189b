//! The schema of the table of languages. `languages/languages.toml` explains the keys.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;
use serde_json::{Map, Value};

use super::lexer::Tokens;
use crate::vfs::FolderRules;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct LanguageEntry {
    /// The entry's key.
    #[serde(skip)]
    pub(crate) name: String,
    pub(crate) title: String,
    pub(crate) not_source: bool,
    pub(crate) files: Vec<String>,
    pub(crate) names: Vec<String>,
    pub(crate) interpreters: Vec<String>,
    pub(crate) roots: Vec<String>,
    pub(crate) repeated_roots: Vec<String>,
    pub(crate) manifests: Vec<String>,
    pub(crate) refers_to: Vec<String>,
    pub(crate) served_by: Option<String>,
    pub(crate) local_dependency: Option<String>,
    pub(crate) language_ids: BTreeMap<String, String>,
    pub(crate) settings: Map<String, Value>,
    pub(crate) tokens: Tokens,
    pub(crate) syntax: Syntax,
    pub(crate) folders: FolderRules,
    pub(crate) servers: Vec<ServerEntry>,
    pub(crate) checkers: Vec<CheckerEntry>,
    pub(crate) same_problems: Vec<Vec<String>>,
    pub(crate) project_settings: BTreeMap<String, SettingKind>,
    pub(crate) toolchain: Toolchain,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum SettingKind {
    Names,
    Paths,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct CheckerEntry {
    pub(crate) name: String,
    pub(crate) command: Vec<String>,
    pub(crate) install: String,
    pub(crate) marks: Vec<String>,
    pub(crate) files: Vec<String>,
    pub(crate) is_server: bool,
    pub(crate) replaces_server: bool,
    pub(crate) runs_in_project_root: bool,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Syntax {
    pub(crate) separator: Option<String>,
    pub(crate) keywords: Vec<String>,
    pub(crate) reserved: String,
    pub(crate) members_may_be_reserved: bool,
    pub(crate) name_prefixes: Vec<String>,
    pub(crate) relative_names: Vec<String>,
    pub(crate) import_lines: Vec<String>,
    pub(crate) alias_words: Vec<String>,
    pub(crate) folder_modules: Vec<String>,
    pub(crate) no_modules: bool,
    pub(crate) implicit_interfaces: bool,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ServerEntry {
    name: Option<String>,
    pub(crate) command: Vec<String>,
    pub(crate) install: Option<String>,
    pub(crate) marks: Vec<String>,
    pub(crate) arguments: Vec<String>,
    pub(crate) options: Map<String, Value>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Toolchain {
    pub(crate) folders: Vec<String>,
    pub(crate) project_folders: Vec<String>,
    pub(crate) programs: Vec<String>,
    pub(crate) installed: Vec<String>,
    pub(crate) read: Vec<String>,
    pub(crate) above: Vec<String>,
    pub(crate) links: BTreeMap<String, String>,
    pub(crate) pass: Vec<String>,
    pub(crate) defaults: BTreeMap<String, String>,
    pub(crate) variables_file: Option<String>,
    pub(crate) set: BTreeMap<String, String>,
}

impl LanguageEntry {
    /// The server that this program is.
    pub(crate) fn server(&self, program: &Path) -> Option<&ServerEntry> {
        self.servers.iter().find(|server| program.ends_with(server.program()))
    }
}

impl ServerEntry {
    pub(crate) fn name(&self) -> &str {
        self.name.as_deref().unwrap_or(self.program())
    }

    pub(crate) fn program(&self) -> &str {
        self.command.first().map_or("", String::as_str)
    }
}
