//! Which paths git ignores. They are tracked, since generated code matters, but not reported on.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::Folder;
use crate::text::git_pattern;

#[derive(Default)]
pub(super) struct IgnoreRules(HashMap<PathBuf, Gitignore>);

impl IgnoreRules {
    /// Reads the rules that `directory` lays down, in place of those that it had.
    pub(super) fn load(&mut self, folder: &Folder, directory: &Path) {
        self.forget(directory);
        let mut builder = GitignoreBuilder::new(directory);
        let files = [".git/info/exclude", ".gitignore"].map(|name| directory.join(name));
        for bytes in files.iter().filter(|file| file.exists()).filter_map(|file| folder.read_bytes(file).ok()) {
            for line in String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').lines() {
                // git passes over a pattern that it cannot read, too.
                let _ = builder.add_line(None, &git_pattern(line));
            }
        }
        if let Some(rules) = builder.build().ok().filter(|rules| !rules.is_empty()) {
            self.0.insert(directory.to_owned(), rules);
        }
    }

    pub(super) fn forget(&mut self, directory: &Path) {
        self.0.remove(directory);
    }

    /// Whether the nearest rule that names `path` itself ignores it.
    pub(super) fn names(&self, path: &Path, is_folder: bool) -> bool {
        if self.0.is_empty() {
            return false;
        }
        let mut verdicts =
            path.ancestors().skip(1).filter_map(|above| Some(self.0.get(above)?.matched(path, is_folder)));
        verdicts.find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore())
    }
}
