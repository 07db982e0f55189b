//! Tells a workspace's main projects from its examples, and from source that no project takes in.

use std::path::{Path, PathBuf};

use crate::base::path::{file_name, name_matches};
use crate::extension::{Language, roots};
use crate::vfs::Snapshot;

/// How a source file stands to the workspace's projects.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Membership {
    Main,
    /// In an example, in a project inside another of its language, or in no project at all.
    Side,
    /// It has no project of its own, and lies in one of another language.
    Stray,
}

/// `None` if no folder at or above this one has a manifest of the language, or one of `roots`.
pub(super) fn by_manifests(
    files: &Snapshot,
    language: &dyn Language,
    roots: &[String],
    folder: &Path,
) -> Option<Membership> {
    let entry = language.entry();
    let manifests: Vec<&String> = roots.iter().chain(&entry.roots).chain(&entry.manifests).collect();
    let mut projects = roots::ancestors(files, folder).into_iter().filter(|it| has_any(files, it, &manifests));
    let own = projects.next()?;
    let is_side = projects.next().is_some() || roots::is_in_side_folder(files.relative(own));
    Some(if is_side { Membership::Side } else { Membership::Main })
}

/// For a folder with no manifest of its own language. `known` are the manifests of all languages.
pub(super) fn without_manifest<'a>(
    files: &Snapshot,
    known: impl Iterator<Item = &'a String>,
    folder: &Path,
) -> Membership {
    // A pattern would cost a listing of each folder above, for every folder of loose files.
    let manifests: Vec<&String> = known.filter(|name| !name.starts_with('*')).collect();
    let is_in_project = roots::ancestors(files, folder).into_iter().any(|above| has_any(files, above, &manifests));
    if is_in_project { Membership::Stray } else { Membership::Side }
}

fn has_any(files: &Snapshot, folder: &Path, manifests: &[&String]) -> bool {
    let (patterns, names): (Vec<&String>, Vec<&String>) = manifests.iter().partition(|name| name.starts_with('*'));
    let matches_pattern = |child: &PathBuf| patterns.iter().any(|pattern| name_matches(pattern, file_name(child)));
    names.iter().any(|name| files.has_file(&folder.join(name)))
        || (!patterns.is_empty() && files.children(folder).iter().any(matches_pattern))
}
