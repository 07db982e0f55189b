//! Finds programs by looking. Nothing here runs one.

use std::env;
use std::ffi::OsStr;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use super::path::file_name;

/// The folders of a search path, each once. A relative one would lead into the project, so it is left out.
pub(crate) fn folders(search_path: Option<&OsStr>) -> Vec<PathBuf> {
    let mut folders = Vec::new();
    for folder in env::split_paths(search_path.unwrap_or_default()) {
        if folder.is_absolute() && !holds_an_agents_helpers(&folder) && !folders.contains(&folder) {
            folders.push(folder);
        }
    }
    folders
}

/// Codex 0.177 and Claude Code 2.1 put their own helpers first on `PATH`, some in a new folder at each start. No tool
/// needs those, and with them no two agents would have the same environment.
fn holds_an_agents_helpers(folder: &Path) -> bool {
    let name = file_name(folder);
    let is_in_guards = folder.parent().is_some_and(|parent| parent.ends_with("rm-guard"));
    name == "codex-path" || name.starts_with("codex-arg0") || is_in_guards
}

/// The first program of this name in `folders`. A name with a slash is a path from `base`.
pub(crate) fn find(name: impl AsRef<Path>, folders: &[PathBuf], base: &Path) -> Option<PathBuf> {
    let name = name.as_ref();
    if name.components().count() > 1 {
        return Some(base.join(name)).filter(|path| is_program(path));
    }
    folders.iter().map(|folder| folder.join(name)).find(|path| is_program(path))
}

pub(crate) fn is_program(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
}
