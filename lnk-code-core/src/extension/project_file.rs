//! A project's own settings, in `.lnk-code.toml`. They choose what is checked. Whoever can write in the project can
//! write them, so they name no command, no variable and no path outside.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use serde::Deserialize;
use toml::Spanned;

use super::table::SettingKind;
use super::{LanguageEntry, Registry};
use crate::api::Options;
use crate::base::error::Result;
use crate::base::text::inline;
use crate::base::toml_document::{Document, nearest};
use crate::vfs::Snapshot;

const NAME: &str = ".lnk-code.toml";
const CHECKERS: &str = "checkers";

#[derive(Debug, Default)]
pub(crate) struct ProjectFile {
    pub(crate) exclude: Vec<String>,
    languages: BTreeMap<String, ProjectSettings>,
}

/// What the file says of one language. The table's `project_settings` lists the keys.
#[derive(Clone, Debug, Default)]
pub(crate) struct ProjectSettings {
    workspace_root: PathBuf,
    values: BTreeMap<String, Vec<String>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Written {
    exclude: Vec<Spanned<String>>,
    languages: BTreeMap<String, BTreeMap<String, Spanned<OneOrMore>>>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a string or a list of strings")]
enum OneOrMore {
    One(String),
    More(Vec<String>),
}

impl ProjectFile {
    /// A project with no such file has the defaults.
    pub(crate) fn read(files: &Snapshot, languages: &Registry) -> Result<ProjectFile> {
        let path = files.root().join(NAME);
        if !files.exists(&path) && !path.is_symlink() {
            return Ok(ProjectFile::default());
        }
        let document = Document::new(Path::new(NAME), files.read_text(&path)?);
        let written: Written = document.parse(&|table| match table {
            [] => Some(vec!["exclude", "languages"]),
            ["languages"] => Some(languages.all().filter(|it| !it.entry().not_source).map(|it| it.name()).collect()),
            ["languages", name] => {
                let keys = languages.named(name)?.entry().project_settings.keys();
                Some(keys.map(String::as_str).chain([CHECKERS]).collect())
            }
            _ => None,
        })?;
        let mut file = ProjectFile { exclude: patterns(&document, &written.exclude)?, ..ProjectFile::default() };
        for (name, table) in written.languages {
            let Some(language) = languages.named(&name) else { continue };
            let mut settings = ProjectSettings { workspace_root: files.root().to_owned(), values: BTreeMap::new() };
            for (key, value) in table {
                let span = value.span();
                let values = match value.into_inner() {
                    OneOrMore::One(one) => vec![one],
                    OneOrMore::More(more) => more,
                };
                for value in &values {
                    validate(language.entry(), &key, value).map_err(|why| document.error(span.clone(), &why))?;
                }
                settings.values.insert(key, values);
            }
            file.languages.insert(name, settings);
        }
        Ok(file)
    }

    /// For a tool's start. A file with errors is the call's gap, and the tool gets the defaults.
    pub(crate) fn settings_of(files: &Snapshot, languages: &Registry, language: &str) -> ProjectSettings {
        ProjectFile::read(files, languages)
            .ok()
            .and_then(|mut file| file.languages.remove(language))
            .unwrap_or_default()
    }

    pub(crate) fn settings(&self, language: &str) -> Option<&ProjectSettings> {
        self.languages.get(language)
    }
}

impl ProjectSettings {
    /// Empty if the key is not set.
    pub(crate) fn names(&self, key: &str) -> &[String] {
        self.values.get(key).map_or(&[], Vec::as_slice)
    }

    /// The same, as full paths. A link may still lead one outside.
    pub(crate) fn paths(&self, key: &str) -> Vec<PathBuf> {
        self.names(key).iter().map(|path| self.workspace_root.join(path).components().collect()).collect()
    }

    /// The names of the servers and checkers that were chosen. Empty if that is left to the project's other files.
    pub(crate) fn checkers(&self) -> &[String] {
        self.names(CHECKERS)
    }
}

fn validate(language: &LanguageEntry, key: &str, value: &str) -> Result<(), String> {
    let shown = inline(value);
    let is_name_char = |c: char| c.is_alphanumeric() || "_-+./".contains(c);
    match language.project_settings.get(key) {
        Some(SettingKind::Names) if value.is_empty() || value.starts_with('-') || !value.chars().all(is_name_char) => {
            Err(format!("`{shown}` is not a name: use letters, digits and `_-+./`"))
        }
        Some(SettingKind::Paths)
            if !Path::new(value).components().all(|it| matches!(it, Component::Normal(_) | Component::CurDir)) =>
        {
            Err(format!("`{shown}` may lead outside the project: give a path from this file's folder, with no `..`"))
        }
        Some(_) => Ok(()),
        None => {
            let checkers = language.checkers.iter().map(|checker| checker.name.as_str());
            let known: Vec<&str> = language.servers.iter().map(|server| server.name()).chain(checkers).collect();
            if known.contains(&value) {
                return Ok(());
            }
            let nearest = nearest(value, known.iter().copied());
            Err(format!("`{shown}` is not a built-in checker: the nearest is `{nearest}`, of {}", known.join(", ")))
        }
    }
}

/// Reads a list of paths to leave out.
pub(crate) fn patterns(document: &Document, written: &[Spanned<String>]) -> Result<Vec<String>> {
    let check = |pattern: &str| match Options::default().exclude([pattern]) {
        Ok(_) => Ok(pattern.to_owned()),
        Err(_) => Err(format!("`{}` is not a valid pattern: write it as a line of a .gitignore", inline(pattern))),
    };
    written.iter().map(|pattern| document.read(pattern, check)).collect()
}
