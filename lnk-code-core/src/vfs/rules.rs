//! Which folders a walk enters. The names come from the table of languages.

use std::collections::BTreeMap;
use std::fs::{self, Metadata};
use std::path::Path;

use serde::Deserialize;

use crate::base::path::{file_name, name_matches};

/// Folders that hold state and never sources, in a project of any language.
const ALWAYS_SKIPPED: &[&str] = &[".git", ".hg", ".jj", ".svn", ".cache"];
/// The standard mark of a cache folder.
const CACHE_MARKER: &str = "CACHEDIR.TAG";

/// One language's part of the rules. The table of languages explains the keys.
#[derive(Clone, Debug, Default, Deserialize, PartialEq)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct FolderRules {
    skipped: Vec<String>,
    skipped_beside: BTreeMap<String, String>,
    packages: Vec<String>,
    install_records: Vec<String>,
    environment_markers: Vec<String>,
    environment_paths: Vec<String>,
}

impl FolderRules {
    pub(crate) fn is_empty(&self) -> bool {
        *self == FolderRules::default()
    }
}

pub(crate) struct WalkRules {
    pub(crate) languages: Vec<FolderRules>,
    /// Whether a path has the name of a source file.
    pub(crate) is_source: fn(&Path) -> bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    File,
    /// A folder of the project.
    Folder,
    /// An environment with packages of its own, or a folder on the way to them.
    Environment,
    /// A folder that lists packages.
    Packages,
    /// An installed package. It is not entered.
    Package,
}

impl Role {
    pub(super) fn is_entered(self) -> bool {
        !matches!(self, Role::File | Role::Package)
    }
}

impl WalkRules {
    /// `None` for what is not indexed.
    pub(super) fn role(&self, path: &Path, metadata: &Metadata, parent: Role) -> Option<Role> {
        let name = file_name(path);
        match (parent, metadata.is_dir()) {
            (Role::Folder | Role::Environment, true) if self.lists_packages(path) => Some(Role::Packages),
            (Role::Folder, true) => self.role_of_folder(path),
            (Role::Folder, false) => (metadata.is_file() || metadata.is_symlink()).then_some(Role::File),
            (Role::Environment, true) => {
                self.lists(name, |rules| &rules.environment_paths).then_some(Role::Environment)
            }
            (Role::Environment, false) => self.lists(name, |rules| &rules.environment_markers).then_some(Role::Package),
            // A scope, which groups packages.
            (Role::Packages, true) if name.starts_with('@') => Some(Role::Packages),
            (Role::Packages, _) if self.lists(name, |rules| &rules.install_records) => Some(Role::Package),
            (Role::Packages, _) => (!name.starts_with('.') && !self.is_skipped(name)).then_some(Role::Package),
            (Role::File | Role::Package, _) => None,
        }
    }

    /// Whether packages are installed in a folder of this name.
    pub(crate) fn lists_packages(&self, folder: &Path) -> bool {
        self.lists(file_name(folder), |rules| &rules.packages)
    }

    pub(crate) fn is_environment(&self, folder: &Path) -> bool {
        self.environment_markers().any(|marker| fs::symlink_metadata(folder.join(marker)).is_ok())
    }

    pub(crate) fn environment_markers(&self) -> impl Iterator<Item = &String> {
        self.languages.iter().flat_map(|rules| &rules.environment_markers)
    }

    /// Whether this file's coming or going changes how its folder is walked.
    pub(super) fn steers_walk(&self, path: &Path) -> bool {
        let name = file_name(path);
        matches!(name, ".git" | ".gitignore" | CACHE_MARKER) || self.lists(name, |rules| &rules.environment_markers)
    }

    fn role_of_folder(&self, path: &Path) -> Option<Role> {
        let name = file_name(path);
        if self.is_skipped(name) {
            return None;
        }
        if self.is_environment(path) {
            return Some(Role::Environment);
        }
        let mut manifests = self.languages.iter().filter_map(|rules| rules.skipped_beside.get(name));
        let is_build_output = manifests.any(|manifest| path.with_file_name(manifest).exists());
        let is_cache = fs::symlink_metadata(path.join(CACHE_MARKER)).is_ok();
        (!is_build_output && !is_cache).then_some(Role::Folder)
    }

    fn is_skipped(&self, name: &str) -> bool {
        ALWAYS_SKIPPED.contains(&name) || self.lists(name, |rules| &rules.skipped)
    }

    fn lists(&self, name: &str, list: fn(&FolderRules) -> &Vec<String>) -> bool {
        self.languages.iter().flat_map(list).any(|pattern| name_matches(pattern, name))
    }
}
