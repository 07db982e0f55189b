//! What the two TypeScript servers share: each loads a project only while one of its files is open.

pub(super) mod language_server;
pub(super) mod native;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use super::{Reaction, concerns, is_source};
use crate::files::{Change, ChangeKind};
use crate::language::{extension, file_name};
use crate::server::Server;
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

/// For each tsconfig, the file that is kept open so that its project stays loaded.
#[derive(Default)]
struct Anchors(Mutex<HashMap<PathBuf, PathBuf>>);

impl Anchors {
    /// The anchor of `config`, which becomes `file` if there is none yet.
    fn of(&self, config: &Path, file: &Path) -> PathBuf {
        lock(&self.0).entry(config.to_owned()).or_insert_with(|| file.to_owned()).clone()
    }

    fn forget_deleted(&self, changes: &[Change]) {
        let is_deleted = |anchor: &PathBuf| {
            changes.iter().any(|change| change.kind == ChangeKind::Deleted && change.path == *anchor)
        };
        lock(&self.0).retain(|_, anchor| !is_deleted(anchor));
    }
}
