//! What clangd last said of each file, for as long as nothing that the file may include has changed.
//!
//! clangd keeps nothing that we could trust, so without this each answer about a project would parse all of it again.

use std::collections::{HashMap, HashSet};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::includes::Includes;
use super::is_header;
use crate::base::path::file_name;
use crate::lsp::Problems;
use crate::vfs::Change;

/// Headers here change only by an install, which their stamps and their folders' show.
const INSTALLED: &[&str] = &["/usr", "/opt", "/nix", "/Library", "/Applications"];

#[derive(Clone)]
pub(super) struct FileResult {
    pub(super) problems: Arc<Problems>,
    /// The files that it really includes, each with the line that does so.
    pub(super) includes: Vec<(PathBuf, u32)>,
}

#[derive(Default)]
pub(super) struct ResultCache {
    pub(super) includes: Includes,
    /// Whether the build's flags include a file that the sources do not name.
    pub(super) has_forced_includes: bool,
    known: HashMap<PathBuf, FileResult>,
    /// The installed headers that the project names, and their folders, each with its ctime.
    installed: HashMap<PathBuf, Option<(i64, i64)>>,
    /// Whether some include leads where we cannot see a change, as to a sibling project.
    is_blind: bool,
}

impl ResultCache {
    /// `is_followed` says whether a change to a file would be noticed.
    pub(super) fn keep(&mut self, file: &Path, result: FileResult, is_followed: impl Fn(&Path) -> bool) {
        for (header, _) in result.includes.iter().filter(|(header, _)| !is_followed(header)) {
            self.is_blind |= !INSTALLED.iter().any(|folder| header.starts_with(folder));
            for path in header.ancestors().take(2) {
                self.installed.entry(path.to_owned()).or_insert_with(|| ctime(path));
            }
        }
        // The header that it lacks may be installed at any time.
        if !result.problems.errors().any(|error| error.message.contains("file not found")) {
            self.known.insert(file.to_owned(), result);
        }
    }

    /// Drops all if something outside the tree may have changed.
    pub(super) fn look_outside(&mut self) {
        if self.is_blind || self.installed.iter().any(|(path, known)| ctime(path) != *known) {
            self.known.clear();
            self.installed.clear();
            self.is_blind = false;
        }
    }

    pub(super) fn get(&self, file: &Path) -> Option<&FileResult> {
        self.known.get(file)
    }

    pub(super) fn apply(&mut self, changes: &[Change]) {
        // A link, which may stand for a folder, or a header that only the flags or an installed header lead to.
        let is_unseen_input = |change: &Change| {
            let is_unnamed = self.has_forced_includes || !self.includes.is_included(&change.path);
            change.path.is_symlink() || (is_header(&change.path) && is_unnamed)
        };
        if changes.iter().any(is_unseen_input) {
            self.known.clear();
        }
        let reached: HashSet<String> = self.includes.forget(changes.iter().map(|change| &*change.path));
        self.known.retain(|file, _| !reached.contains(file_name(file)));
    }
}

fn ctime(path: &Path) -> Option<(i64, i64)> {
    path.metadata().ok().map(|metadata| (metadata.ctime(), metadata.ctime_nsec()))
}
