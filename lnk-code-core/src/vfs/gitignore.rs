//! Which paths git ignores: those that an ignore rule matches, less those that it tracks.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use gix::hash::Kind;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::root::Root;
use super::stamp::Stamp;
use crate::base::text::git_pattern;

const EXCLUDE: &str = ".git/info/exclude";

#[derive(Default)]
pub(super) struct IgnoreRules {
    by_folder: HashMap<PathBuf, Gitignore>,
    /// The folders that are the top of a repository. The rules from above do not reach into one.
    /// Each has the stamp of its `info/exclude`, which no walk sees.
    repositories: BTreeMap<PathBuf, Option<Stamp>>,
    /// Each index file as it was last read.
    indexes: Vec<(PathBuf, Option<Stamp>)>,
}

impl IgnoreRules {
    /// Reads the rules that `folder` lays down, in place of those that it had.
    pub(super) fn load(&mut self, root: &Root, folder: &Path) {
        self.forget(folder);
        let mut builder = GitignoreBuilder::new(folder);
        let mut files = vec![folder.join(".gitignore")];
        if folder.join(".git").exists() {
            self.repositories.insert(folder.to_owned(), Stamp::at(&folder.join(EXCLUDE)));
            files.insert(0, folder.join(EXCLUDE));
        }
        for file in files.iter().filter(|file| file.exists()) {
            let bytes = root.read_bytes(file).unwrap_or_default();
            for line in String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').lines() {
                // git passes over a pattern that it cannot read, too.
                let _ = builder.add_line(None, &git_pattern(line));
            }
        }
        if let Some(rules) = builder.build().ok().filter(|rules| !rules.is_empty()) {
            self.by_folder.insert(folder.to_owned(), rules);
        }
    }

    pub(super) fn forget(&mut self, folder: &Path) {
        self.by_folder.remove(folder);
        self.repositories.remove(folder);
    }

    /// Whether the nearest rule that names `path` itself ignores it.
    pub(super) fn matches(&self, path: &Path, is_folder: bool) -> bool {
        if self.by_folder.is_empty() {
            return false;
        }
        for above in path.ancestors().skip(1) {
            let matched = self.by_folder.get(above).map(|rules| rules.matched(path, is_folder));
            if let Some(matched) = matched.filter(|matched| !matched.is_none()) {
                // A repository is ignored by the outer one so that it can track its own files.
                return matched.is_ignore() && !(is_folder && path.join(".git").is_dir());
            }
            if self.repositories.contains_key(above) {
                break;
            }
        }
        false
    }

    /// The repositories whose `info/exclude` has changed since it was loaded.
    pub(super) fn outdated(&self) -> Vec<PathBuf> {
        let changed = self.repositories.iter().filter(|(top, stamp)| Stamp::at(&top.join(EXCLUDE)) != **stamp);
        changed.map(|(top, _)| top.clone()).collect()
    }

    /// Whether git has written an index since [`tracked`](Self::tracked) read it.
    pub(super) fn has_new_index(&self) -> bool {
        self.indexes.iter().any(|(file, stamp)| Stamp::at(file) != *stamp)
    }

    /// The paths that git tracks although they match a rule, with the folders above them.
    pub(super) fn tracked(&mut self, root: &Root, matches_rule: impl Fn(&Path) -> bool) -> HashSet<PathBuf> {
        let mut tracked = HashSet::new();
        self.indexes.clear();
        if self.by_folder.is_empty() {
            return tracked;
        }
        let mut repositories: BTreeSet<PathBuf> = self.repositories.keys().cloned().collect();
        repositories.extend(root.repository().map(Path::to_owned));
        for top in repositories.iter().filter(|top| !matches_rule(top)) {
            let file = index_file(top);
            self.indexes.push((file.clone(), Stamp::at(&file)));
            // Nothing in the file says which hash the repository uses.
            let read = |hash| gix::index::File::at(&file, hash, true, gix::index::decode::Options::default()).ok();
            let Some(index) = [Kind::Sha1, Kind::Sha256].into_iter().filter(|_| file.is_file()).find_map(read) else {
                continue;
            };
            for entry in index.entries() {
                let path = top.join(OsStr::from_bytes(entry.path(&index)));
                tracked.extend(path.ancestors().take_while(|path| matches_rule(path)).map(Path::to_owned));
            }
        }
        tracked
    }
}

/// In a worktree or a submodule, `.git` is a file that names the real folder.
fn index_file(top: &Path) -> PathBuf {
    let link = Root::open(top).and_then(|top| top.read_text(&top.path().join(".git"))).unwrap_or_default();
    top.join(link.strip_prefix("gitdir:").map_or(".git", str::trim)).join("index")
}
