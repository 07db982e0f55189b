//! Finds the environment in which a project's own commands run. It only looks, and runs nothing.

mod managers;

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

pub(super) use self::managers::conda_environments;
use super::manifest::{Manifest, normalized};
use crate::base::path::{extension, file_name, normalize};
use crate::extension::toolchain::{ToolSearch, newest_first};
use crate::vfs::{Root, Snapshot};

/// How many subfolders of one folder are looked at, so that a huge folder costs little.
const MAX_SUBFOLDERS: usize = 256;
const USUAL_PLACES: [&str; 3] = [".venv", ".pixi/envs/default", "venv"];
/// These hold one environment for each task, with only what that task needs.
const TASK_RUNNERS: [&str; 2] = [".tox", ".nox"];

/// A virtual environment, or a conda one.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Environment {
    pub(super) folder: PathBuf,
}

impl Environment {
    /// What this reads counts as the tool's configuration, so the coming of a better one starts the tool again.
    pub(super) fn find(search: &ToolSearch<'_>) -> Option<Environment> {
        let (files, variables) = (search.files, &search.variables);
        let at = |folder: PathBuf| Environment::at(files, folder);
        let conda = variables.folder("CONDA_PREFIX").and_then(at);
        // Many users have conda's base environment active in every shell.
        let is_conda_base = variables.get("CONDA_DEFAULT_ENV").is_some_and(|name| name == "base");
        let activated = variables.folder("VIRTUAL_ENV").and_then(at).or(conda.clone().filter(|_| !is_conda_base));
        let own = files.ancestors_in_reach(search.root).find_map(|folder| of_project(search, folder));
        match (activated, own) {
            (Some(activated), Some(own)) => Some(better_of(search, activated, own)),
            (Some(only), None) | (None, Some(only)) => Some(only),
            (None, None) => below(search.root).or(conda),
        }
    }

    fn at(files: &Snapshot, folder: PathBuf) -> Option<Environment> {
        let has = |marker: &str| files.exists(&folder.join(marker));
        (has("pyvenv.cfg") || has("conda-meta")).then_some(Environment { folder })
    }

    /// Whether this folder has an environment of its own, in one of the usual places.
    pub(super) fn is_in(files: &Snapshot, folder: &Path) -> bool {
        USUAL_PLACES.iter().any(|place| Environment::at(files, folder.join(place)).is_some())
    }

    pub(super) fn interpreter(&self) -> PathBuf {
        self.folder.join("bin/python")
    }

    /// The folders in which its packages are installed.
    pub(super) fn site_packages(&self) -> Vec<PathBuf> {
        let libraries = ["python3", "pypy3"].map(|name| newest_first(&self.folder.join("lib"), name)).concat();
        libraries.iter().map(|library| library.join("site-packages")).filter(|folder| folder.is_dir()).collect()
    }

    /// A value in its `pyvenv.cfg`.
    pub(super) fn setting(&self, files: &Snapshot, key: &str) -> Option<String> {
        let text = self.read(files, &self.folder.join("pyvenv.cfg"))?;
        let (_, value) = text.lines().filter_map(|line| line.split_once('=')).find(|(name, _)| name.trim() == key)?;
        Some(value.trim().to_owned())
    }

    /// The folders that editable installs add to the search for imports. The project may have written these.
    pub(super) fn editable_folders(&self, files: &Snapshot) -> Vec<PathBuf> {
        let mut folders = Vec::new();
        for packages in self.site_packages() {
            for file in entries(&packages).filter(|file| extension(file) == "pth") {
                files.exists(&file);
                let text = self.read(files, &file).unwrap_or_default();
                let lines = text.lines().map(str::trim_end).filter(|line| !line.is_empty());
                folders.extend(lines.map(|line| normalize(&packages.join(line))).filter(|folder| folder.is_dir()));
            }
        }
        folders
    }

    /// No link leads the read out of the repository, or out of an environment that the user keeps elsewhere.
    fn read(&self, files: &Snapshot, file: &Path) -> Option<String> {
        let reach = files.reach();
        let top = if self.folder.starts_with(reach.path()) { reach } else { Root::open(&self.folder).ok()? };
        top.read_text(file).ok()
    }
}

/// The normalized names of the distributions and the modules in these folders.
pub(super) fn installed_in(folders: &[PathBuf]) -> HashSet<String> {
    let name = |entry: PathBuf| {
        let entry = file_name(&entry);
        normalized(entry.split_once('-').or(entry.split_once('.')).map_or(entry, |(name, _)| name))
    };
    folders.iter().flat_map(|folder| entries(folder)).map(name).collect()
}

/// The environment that belongs to a project in exactly this folder.
fn of_project(search: &ToolSearch<'_>, folder: &Path) -> Option<Environment> {
    let at = |folder: PathBuf| Environment::at(search.files, folder);
    let usual = USUAL_PLACES.iter().map(|place| folder.join(place));
    let mut places = managers::chosen_for_uv(search, folder).into_iter().chain(usual);
    places
        .find_map(at)
        .or_else(|| managers::kept_elsewhere(search, folder).into_iter().find_map(at))
        .or_else(|| directly_in(folder))
}

/// The activated one, unless it was plainly made for something else.
fn better_of(search: &ToolSearch<'_>, activated: Environment, own: Environment) -> Environment {
    let files = search.files;
    let manifest = Manifest::nearest(files, search.root);
    let missing = |environment: &Environment| {
        let installed = installed_in(&environment.site_packages());
        manifest.iter().flat_map(|manifest| &manifest.required).filter(|name| !installed.contains(*name)).count()
    };
    let is_a_siblings = activated.folder.parent().is_some_and(|owner| {
        owner.starts_with(files.reach().path()) && !search.root.starts_with(owner) && Manifest::is_in(files, owner)
    });
    // `uv run` pays no heed to an activated environment.
    let is_uv = own.folder.parent().is_some_and(|owner| files.exists(&owner.join("uv.lock")));
    let (first, second) = if is_uv || is_a_siblings { (own, activated) } else { (activated, own) };
    if missing(&second) < missing(&first) { second } else { first }
}

/// An environment two levels down, as in `backend/.venv`.
fn below(root: &Path) -> Option<Environment> {
    let folders = subfolders(root);
    folders.iter().filter(|folder| !TASK_RUNNERS.contains(&file_name(folder))).find_map(|folder| directly_in(folder))
}

fn directly_in(folder: &Path) -> Option<Environment> {
    let is_environment = |path: &PathBuf| path.join("pyvenv.cfg").is_file() || path.join("conda-meta").is_dir();
    subfolders(folder).into_iter().find(is_environment).map(|folder| Environment { folder })
}

/// Sorted, so that the choice does not depend on the file system. Links are not followed.
fn subfolders(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let folders = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
    let mut paths: Vec<PathBuf> = folders.map(|entry| entry.path()).collect();
    paths.sort();
    paths.truncate(MAX_SUBFOLDERS);
    paths
}

pub(super) fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}
