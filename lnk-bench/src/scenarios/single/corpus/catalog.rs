//! The corpus's tables: its projects, the commands that check them, and the kinds of source file.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use regex_lite::{Regex, RegexBuilder};
use serde::{Deserialize, Deserializer};

use super::shell::quote;
use crate::system::home;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Catalog {
    pub(super) checks: BTreeMap<String, Check>,
    sources: Vec<SourceKind>,
    projects: Vec<Project>,
}

/// `checks.toml` explains the fields.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Check {
    pub(super) run: String,
    #[serde(deserialize_with = "pattern")]
    pub(super) error: Regex,
    #[serde(default)]
    pub(super) by_file: bool,
    pub(super) warm: Option<String>,
    pub(super) forget: Option<String>,
    pub(super) configure: Option<String>,
    pub(super) when: String,
    pub(super) install: Option<String>,
}

/// `checks.toml` explains the fields.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct SourceKind {
    extensions: Vec<String>,
    pub(super) mistake: String,
    #[serde(deserialize_with = "pattern")]
    pub(super) function: Regex,
    pub(super) parameter: String,
    pub(super) statement: String,
    #[serde(default)]
    pub(super) can_move: bool,
}

/// `projects.toml` explains the fields.
#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Project {
    pub(super) name: String,
    language: String,
    pub(super) install: String,
    pub(super) checks: Vec<String>,
    #[serde(default)]
    pub(super) sources: Vec<String>,
    /// The user's folder that it is a copy of. Its checks are then worked out from its files.
    #[serde(skip)]
    pub(super) original: Option<PathBuf>,
}

impl Catalog {
    pub(super) fn load() -> Result<Catalog> {
        Ok(toml::from_str(concat!(include_str!("checks.toml"), include_str!("projects.toml")))?)
    }

    pub(super) fn kind_of(&self, file: &str) -> Option<&SourceKind> {
        let extension = Path::new(file).extension()?;
        self.sources.iter().find(|kind| kind.extensions.iter().any(|known| extension == known.as_str()))
    }
}

/// The projects that are `named`, each by its name or its folder, and those of these languages. With neither, all.
pub(crate) fn choose(named: &[String], languages: &[String]) -> Result<Vec<Project>> {
    let all = Catalog::load()?.projects;
    let is_everything = named.is_empty() && languages.is_empty();
    let is_chosen =
        |project: &&Project| is_everything || named.contains(&project.name) || languages.contains(&project.language);
    let mut chosen: Vec<Project> = all.iter().filter(is_chosen).cloned().collect();
    let names: Vec<&str> = all.iter().map(|project| project.name.as_str()).collect();
    for folder in named.iter().filter(|name| !names.contains(&name.as_str())) {
        let is_folder = Path::new(folder).is_dir();
        ensure!(is_folder, "{folder:?} is neither a folder nor a project: choose from {}", names.join(", "));
        let project = Project::copy_of(Path::new(folder))?;
        let is_new = chosen.iter().all(|other| other.name != project.name);
        ensure!(is_new, "two of the folders have the same name as {folder:?}: measure them in separate runs");
        chosen.push(project);
    }
    Ok(chosen)
}

impl Project {
    fn copy_of(folder: &Path) -> Result<Project> {
        let folder = folder.canonicalize()?;
        let shown = folder.display();
        let bench = home::location()?;
        let bench = bench.canonicalize().unwrap_or(bench);
        ensure!(
            !bench.starts_with(&folder) && !folder.starts_with(&bench),
            "{shown} and the bench's home lie one inside the other: name another folder in LNK_BENCH_ROOT"
        );
        let path = quote(folder.to_str().with_context(|| format!("{shown} is not UTF-8: rename it"))?);
        // What was installed or built names the original, so it is made again.
        let left_out = [".git", "node_modules", "./.venv", "./target", "./build"].map(|it| format!("--exclude {it}"));
        Ok(Project {
            name: format!("copy-of-{}", folder.file_name().unwrap_or_default().display()),
            install: format!("tar -c -C {path} {} . | tar -x --no-same-owner", left_out.join(" ")),
            sources: folder.join("src").is_dir().then(|| "src".to_owned()).into_iter().collect(),
            original: Some(folder),
            ..Project::default()
        })
    }
}

/// A regular expression in which `^` is the start of any line.
fn pattern<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Regex, D::Error> {
    RegexBuilder::new(&String::deserialize(deserializer)?).multi_line(true).build().map_err(serde::de::Error::custom)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_language_has_four_projects_and_each_project_has_known_checks() {
        let catalog = Catalog::load().unwrap();
        for language in ["rust", "go", "python", "typescript", "c", "java"] {
            assert!(choose(&[], &[language.into()]).unwrap().len() >= 4, "{language}");
        }
        for project in &catalog.projects {
            assert!(!project.checks.is_empty(), "{}", project.name);
            assert!(project.checks.iter().all(|check| catalog.checks.contains_key(check)), "{}", project.name);
        }
    }
}
