//! A workspace's packages and targets, as `cargo metadata` lists them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;

#[derive(Deserialize)]
pub(super) struct Metadata {
    /// The members only.
    pub(super) packages: Vec<Package>,
    pub(super) workspace_root: PathBuf,
}

#[derive(Deserialize)]
pub(super) struct Package {
    pub(super) id: String,
    pub(super) name: String,
    pub(super) manifest_path: PathBuf,
    pub(super) targets: Vec<Target>,
    pub(super) features: BTreeMap<String, Vec<String>>,
}

#[derive(Deserialize)]
pub(super) struct Target {
    pub(super) name: String,
    kind: Vec<String>,
    /// The crate's root file.
    pub(super) src_path: PathBuf,
    #[serde(default, rename = "required-features")]
    pub(super) required_features: Vec<String>,
}

impl Metadata {
    /// The member in whose folder the file lies.
    pub(super) fn package_of(&self, file: &Path) -> Option<&Package> {
        let around = self.packages.iter().filter(|package| file.starts_with(package.folder()));
        around.max_by_key(|package| package.manifest_path.as_os_str().len())
    }

    /// Whether a member has this feature, which may be written `package/feature`.
    pub(super) fn has_feature(&self, name: &str) -> bool {
        let is_own =
            |it: &Package| name.split_once('/').map_or(it.features.contains_key(name), |parts| parts.0 == it.name);
        self.packages.iter().any(is_own)
    }

    pub(super) fn targets(&self) -> impl Iterator<Item = (&Package, &Target)> {
        self.packages.iter().flat_map(|package| package.targets.iter().map(move |target| (package, target)))
    }
}

impl Package {
    pub(super) fn folder(&self) -> &Path {
        self.manifest_path.parent().unwrap_or(&self.manifest_path)
    }
}

impl Target {
    /// Whether a plain `cargo check` passes it over.
    pub(super) fn is_optional(&self) -> bool {
        self.kind.iter().any(|kind| matches!(kind.as_str(), "test" | "bench" | "example"))
    }

    /// Whether other crates wait for it: it is a library or a build script.
    pub(super) fn is_dependency(&self) -> bool {
        !self.is_optional() && self.kind != ["bin"]
    }
}
