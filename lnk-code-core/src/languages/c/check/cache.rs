//! What the compiler last said of each file, for as long as nothing that it read has changed.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::super::compile::Compilation;
use crate::base::path::file_name;
use crate::vfs::{Change, ChangeKind, Snapshot};

#[derive(Default)]
pub(super) struct Cache(HashMap<PathBuf, Arc<Compilation>>);

impl Cache {
    pub(super) fn get(&self, file: &Path) -> Option<Arc<Compilation>> {
        self.0.get(file).cloned()
    }

    /// A compiler that stopped early has not said what it read, and a header that it lacks may come from anywhere.
    pub(super) fn keep(&mut self, file: &Path, compilation: &Arc<Compilation>) {
        if !compilation.is_cut_short {
            self.0.insert(file.to_owned(), compilation.clone());
        }
    }

    pub(super) fn apply(&mut self, files: &Snapshot, changes: &[Change]) {
        // A new link may stand for a whole folder of headers. Any other folder is an include path outside the index.
        if changes.iter().any(|change| change.path.is_dir()) {
            self.0.clear();
        }
        let mut changed: HashSet<Arc<Path>> = changes.iter().map(|change| Arc::from(&*change.path)).collect();
        let came_or_went: Vec<&Change> = changes.iter().filter(|change| change.kind != ChangeKind::Changed).collect();
        if !came_or_went.is_empty() {
            let names: HashSet<&OsStr> = came_or_went.iter().filter_map(|change| change.path.file_name()).collect();
            let inputs: HashSet<&Arc<Path>> = self.0.values().flat_map(|known| &known.inputs).collect();
            for input in inputs {
                // A new header may hide one of the same name, later on the search path.
                let may_be_hidden = input.file_name().is_some_and(|name| names.contains(name));
                if may_be_hidden || tests_for_any(files, input, &came_or_went) {
                    changed.insert(input.clone());
                }
            }
        }
        self.0.retain(|_, known| known.inputs.is_disjoint(&changed));
    }
}

/// A file that is only tested for is not among those that were read.
fn tests_for_any(files: &Snapshot, input: &Path, changes: &[&Change]) -> bool {
    let Some(source) = files.has_file(input).then(|| files.read_latest(input).ok()).flatten() else { return false };
    source.text().contains("__has_include") && changes.iter().any(|it| source.text().contains(file_name(&it.path)))
}
