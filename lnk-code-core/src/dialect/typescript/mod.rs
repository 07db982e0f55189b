//! What the two TypeScript servers share: each loads a project only while one of its files is open.

pub(super) mod language_server;
pub(super) mod native;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use super::{Cover, Reaction, concerns, is_source, tell};
use crate::files::{Change, ChangeKind};
use crate::language::{extension, file_name};
use crate::server::{Link, Server};
use crate::sync::lock;

/// Both take in a new configuration or package in the background, and report its errors late or never.
fn reaction(server: &Server, change: &Change) -> Reaction {
    let name = file_name(&change.path);
    let is_json = extension(&change.path) == "json";
    let is_configuration =
        is_json && ["tsconfig", "jsconfig", "package.json"].iter().any(|start| name.starts_with(start));
    let is_package = change.is_package && change.path.iter().any(|name| name == "node_modules");
    if (is_package || is_configuration) && concerns(server, change) {
        Reaction::Restart
    } else if is_source(server, change) || is_json || matches!(extension(&change.path), "mts" | "cts") {
        Reaction::Tell
    } else {
        Reaction::Ignore
    }
}

/// What is known of the projects that a server has loaded.
#[derive(Default)]
struct Projects {
    /// Each file's tsconfig, if it has one.
    configs: Mutex<HashMap<PathBuf, Option<PathBuf>>>,
    /// For each tsconfig, the file that is kept open so that its project stays loaded.
    anchors: Mutex<HashMap<PathBuf, PathBuf>>,
}

impl Projects {
    /// The anchor of `config`, which becomes `file` if there is none yet.
    fn anchor(&self, config: &Path, file: &Path) -> PathBuf {
        lock(&self.anchors).entry(config.to_owned()).or_insert_with(|| file.to_owned()).clone()
    }

    fn cover(&self, config: Option<PathBuf>, file: &Path) -> Cover {
        Cover::WhileOpen(config.map_or_else(|| file.to_owned(), |config| self.anchor(&config, file)))
    }

    fn sync(&self, link: Link<'_>, changes: &[Change]) {
        tell(link, changes);
        for deleted in changes.iter().filter(|change| change.kind == ChangeKind::Deleted) {
            lock(&self.configs).remove(&deleted.path);
            lock(&self.anchors).retain(|_, anchor| *anchor != deleted.path);
        }
    }
}
