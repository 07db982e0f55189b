//! Finds programs by looking. Nothing here runs one.

use std::env;
use std::ffi::OsStr;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

/// The folders of a search path. A relative one would lead into the project, so it is left out.
pub(crate) fn folders(search_path: Option<&OsStr>) -> Vec<PathBuf> {
    env::split_paths(search_path.unwrap_or_default()).filter(|folder| folder.is_absolute()).collect()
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
