//! The built-in languages, and where their servers are on this machine. Nothing here runs a program.

mod discovery;
pub(crate) mod programs;
pub(crate) mod rustup;
mod typescript;
mod variables;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::{Map, Value};

pub(crate) use self::discovery::Search;
pub(crate) use self::variables::Variables;
use crate::error::Result;
use crate::files::Folder;
use crate::spec::ServerSpec;

#[expect(clippy::expect_used, reason = "the file is part of the source, and every test reads it")]
static LANGUAGES: LazyLock<BTreeMap<String, Language>> =
    LazyLock::new(|| toml::from_str(include_str!("../../servers.toml")).expect("servers.toml is valid"));

/// One table of servers.toml, which explains the keys.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Language {
    files: Vec<String>,
    roots: Vec<String>,
    settings: Map<String, Value>,
    servers: Vec<Server>,
    pub(crate) toolchain: Toolchain,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Server {
    command: Vec<String>,
    install: Option<String>,
    marks: Vec<String>,
    needs: Option<discovery::Need>,
    pub(crate) runs_interpreter: bool,
    pub(crate) arguments: Vec<String>,
    pub(crate) options: Map<String, Value>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Toolchain {
    folders: Vec<String>,
    pub(crate) programs: Vec<String>,
    pub(crate) installed: Vec<String>,
    pub(crate) read: Vec<String>,
    pub(crate) above: Vec<String>,
    pub(crate) links: BTreeMap<String, String>,
    pub(crate) pass: Vec<String>,
    defaults: BTreeMap<String, String>,
    variables_file: Option<String>,
    pub(crate) set: BTreeMap<String, String>,
}

impl Server {
    fn program(&self) -> &str {
        self.command.first().map_or("", String::as_str)
    }
}

impl Language {
    /// The entry that has this program among its servers, else the entry of this name, else an empty one.
    pub(crate) fn of(program: &Path, name: &str) -> &'static Language {
        static UNKNOWN: LazyLock<Language> = LazyLock::new(Language::default);
        let by_program = LANGUAGES.values().find(|language| language.server(program).is_some());
        by_program.or_else(|| LANGUAGES.get(name)).unwrap_or(&UNKNOWN)
    }

    pub(crate) fn server(&self, program: &Path) -> Option<&Server> {
        self.servers.iter().find(|server| program.ends_with(server.program()))
    }
}

impl ServerSpec {
    /// The built-in languages: c, go, java, kotlin, python, rust and typescript.
    ///
    /// Unless it is given a [command](Self::command), each runs the server that fits the project and the machine.
    pub fn built_in() -> Vec<ServerSpec> {
        let specs = LANGUAGES.iter().map(|(name, language)| ServerSpec {
            command: language.servers.first().map(|server| server.command.clone()).unwrap_or_default(),
            extensions: language.files.clone(),
            roots: language.roots.clone(),
            settings: Value::Object(language.settings.clone()),
            is_discovered: true,
            ..ServerSpec::new(name)
        });
        specs.collect()
    }

    /// The program that would serve a project in `folder`, or `None` if the language is turned off.
    ///
    /// It only looks, and runs nothing. If there is no such program, the error says how to install one.
    pub fn locate(&self, folder: impl AsRef<Path>) -> Result<Option<PathBuf>> {
        if self.is_turned_off() {
            return Ok(None);
        }
        let files = Folder::open(folder.as_ref())?;
        let search = Search::new(self, files.root(), &files, None, &[]);
        search.program(&search.choose(self, true)?).map(Some)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_built_in_languages_are_valid_and_say_how_to_install_a_server() {
        ServerSpec::validate_all(&ServerSpec::built_in()).unwrap();
        assert!(LANGUAGES.values().all(|language| language.servers[0].install.is_some()));
    }
}
