//! What the two TypeScript servers share: each loads a project only while one of its files is open.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use crate::base::path::{extension, file_name};
use crate::base::sync::lock;
use crate::extension::{Loaded, Reaction, concerns, is_source};
use crate::lsp::{Client, Connection};
use crate::vfs::{Change, ChangeKind};

/// Both take in a new configuration or package in the background, and report its errors late or never.
pub(super) fn reaction(client: &Client, change: &Change) -> Reaction {
    let name = file_name(&change.path);
    let is_json = extension(&change.path) == "json";
    let is_configuration =
        is_json && ["tsconfig", "jsconfig", "package.json"].iter().any(|start| name.starts_with(start));
    let is_package = change.is_package && change.path.iter().any(|name| name == "node_modules");
    if (is_package || is_configuration) && concerns(client, change) {
        Reaction::Restart
    } else if is_source(client, change) || is_json || matches!(extension(&change.path), "mts" | "cts") {
        Reaction::Sync
    } else {
        Reaction::Ignore
    }
}

/// What is known of the projects that a server has loaded.
#[derive(Default)]
pub(super) struct Projects {
    /// Each file's tsconfig, if it has one.
    pub(super) configs: Mutex<HashMap<PathBuf, Option<PathBuf>>>,
    /// For each tsconfig, the file that is kept open so that its project stays loaded.
    anchors: Mutex<HashMap<PathBuf, PathBuf>>,
}

impl Projects {
    /// The anchor of `config`, which becomes `file` if there is none yet.
    pub(super) fn anchor(&self, config: &Path, file: &Path) -> PathBuf {
        lock(&self.anchors).entry(config.to_owned()).or_insert_with(|| file.to_owned()).clone()
    }

    pub(super) fn load(&self, config: Option<PathBuf>, file: &Path) -> Loaded {
        Loaded::WhileOpen(config.map_or_else(|| file.to_owned(), |config| self.anchor(&config, file)))
    }

    pub(super) fn sync(&self, server: Connection<'_>, changes: &[Change]) {
        server.notify_changes(changes);
        for deleted in changes.iter().filter(|change| change.kind == ChangeKind::Deleted) {
            lock(&self.configs).remove(&deleted.path);
            lock(&self.anchors).retain(|_, anchor| *anchor != deleted.path);
        }
    }
}
