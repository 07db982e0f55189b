//! Finds the root of the project that a folder is in: the nearest root file, then whatever owns that.

use std::path::{Path, PathBuf};

use super::Language;
use crate::vfs::Snapshot;

/// A project in a folder of one of these names shows or tests the top project, and is no part of it.
#[rustfmt::skip]
const SIDE_FOLDERS: &[&str] = &[
    "bench", "benches", "benchmark", "benchmarks", "demo", "demos", "doc", "docs", "example", "examples", "fixtures",
    "fuzz", "playground", "sample", "samples", "template", "templates", "test", "testdata", "tests",
];

/// The nearest folder that has one of a language's root files.
pub(crate) struct Nearest<'a> {
    pub(crate) folder: &'a Path,
    /// The name of the root file in it.
    pub(crate) marker: &'a str,
    /// That folder and those above it, as far as a project can reach.
    pub(crate) ancestors: &'a [&'a Path],
    /// The last of those that has any of the root files.
    pub(crate) outermost: &'a Path,
}

/// `None` if no folder at or above this one has a root file.
pub(crate) fn project_root(
    files: &Snapshot,
    language: &dyn Language,
    markers: &[String],
    folder: &Path,
) -> Option<PathBuf> {
    let ancestors = ancestors(files, folder);
    let marker_in = |folder: &Path| markers.iter().find(|name| files.has_file(&folder.join(name)));
    let (start, marker) = ancestors.iter().enumerate().find_map(|(index, folder)| Some((index, marker_in(folder)?)))?;
    let outermost = ancestors.iter().rfind(|folder| marker_in(folder).is_some())?;
    let nearest = Nearest { folder: ancestors[start], marker, ancestors: &ancestors[start..], outermost };
    Some(language.project_root(files, &nearest).to_owned())
}

/// The git worktree that `folder` is in, or else the workspace root.
pub(crate) fn worktree_of(files: &Snapshot, folder: &Path) -> PathBuf {
    ancestors(files, folder).last().map_or(files.root(), |top| top).to_owned()
}

/// `folder` and those above it, up to the workspace root or a git worktree, which is a project of its own.
pub(crate) fn ancestors<'a>(files: &Snapshot, folder: &'a Path) -> Vec<&'a Path> {
    let mut folders = Vec::new();
    for folder in folder.ancestors().take_while(|folder| folder.starts_with(files.root())) {
        folders.push(folder);
        let link = folder.join(".git");
        if files.has_file(&link) && files.read_text(&link).is_ok_and(|text| is_worktree_link(&text)) {
            break;
        }
    }
    folders
}

pub(crate) fn is_in_side_folder(relative: &Path) -> bool {
    let mut plain_names =
        relative.iter().map(|name| name.to_string_lossy().trim_matches(['_', '.']).to_ascii_lowercase());
    plain_names.any(|name| SIDE_FOLDERS.contains(&name.as_str()))
}

/// A submodule has such a file too, but may be part of the outer build.
fn is_worktree_link(text: &str) -> bool {
    Path::new(text.trim()).parent().is_some_and(|parent| parent.ends_with("worktrees"))
}
