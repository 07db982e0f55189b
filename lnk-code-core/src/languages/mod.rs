//! The only folder that names a language or a server. No two of its subfolders import each other.
//!
//! `languages.toml` is the table of languages. A language that needs more than its entry has a subfolder that
//! implements [`Language`], and a line in [`with_code`].

mod c;
mod csharp;
mod go;
mod java;
mod lua;
mod python;
mod rust;
mod shell;
#[cfg(test)]
mod tests;
mod typescript;

use std::collections::BTreeMap;
use std::sync::LazyLock;

use crate::extension::toolchain::VersionManager;
use crate::extension::{Language, LanguageEntry, Registry, TableOnly};
use crate::vfs::WalkRules;

#[expect(clippy::expect_used, reason = "the files are part of the source, and every test reads them")]
pub(crate) static LANGUAGES: LazyLock<Registry> = LazyLock::new(|| {
    let table: BTreeMap<String, LanguageEntry> =
        toml::from_str(include_str!("languages.toml")).expect("languages.toml is valid");
    let languages = table.into_iter().map(|(name, entry)| with_code(LanguageEntry { name, ..entry })).collect();
    let managers: BTreeMap<String, VersionManager> =
        toml::from_str(include_str!("version_managers.toml")).expect("version_managers.toml is valid");
    Registry::new(languages, managers.into_values().collect())
});

pub(crate) static WALK_RULES: LazyLock<WalkRules> = LazyLock::new(|| WalkRules {
    languages: LANGUAGES
        .all()
        .map(|language| language.entry().folders.clone())
        .filter(|rules| !rules.is_empty())
        .collect(),
    is_source: |path| LANGUAGES.find(path).is_some_and(|language| !language.entry().not_source),
});

fn with_code(entry: LanguageEntry) -> Box<dyn Language> {
    match entry.name.as_str() {
        "c" => Box::new(c::C(entry)),
        "csharp" => Box::new(csharp::CSharp(entry)),
        "go" => Box::new(go::Go(entry)),
        "java" => Box::new(java::Java(entry)),
        "lua" => Box::new(lua::Lua(entry)),
        "python" => Box::new(python::Python(entry)),
        "rust" => Box::new(rust::Rust(entry)),
        "shell" => Box::new(shell::Shell(entry)),
        "typescript" => Box::new(typescript::TypeScript(entry)),
        _ => Box::new(TableOnly(entry)),
    }
}
