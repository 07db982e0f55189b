//! The summary of each of a project's files, and the imports between its packages.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::manifest::Modules;
use super::summary::Summary;
use crate::base::path::extension;
use crate::base::sync::lock;
use crate::extension::{AdapterStart, Language};
use crate::vfs::{Change, ChangeKind, Snapshot};

/// The other files that the go command builds into a package.
pub(super) const FOREIGN_EXTENSIONS: &[&str] =
    &["c", "cc", "cpp", "cxx", "f", "f90", "h", "hh", "hpp", "m", "s", "S", "swig", "swigcxx", "syso"];

pub(super) struct Sources {
    pub(super) root: PathBuf,
    pub(super) modules: Modules,
    language: &'static dyn Language,
    summaries: Mutex<HashMap<PathBuf, Arc<Summary>>>,
    /// Kept until a file's head changes.
    graph: Mutex<Option<Arc<Graph>>>,
}

#[derive(Default)]
pub(super) struct Graph {
    /// For each folder with Go files, the folders that import it.
    importers: HashMap<PathBuf, HashSet<PathBuf>>,
    /// The folders that `./...` has, and all that they import.
    built: HashSet<PathBuf>,
    has_cgo: bool,
    /// Each folder, and how the paths from it begin that it may embed.
    embeds: Vec<(PathBuf, String)>,
}

impl Sources {
    pub(super) fn new(start: &AdapterStart<'_>) -> Sources {
        Sources {
            root: start.root.to_owned(),
            modules: Modules::read(start.files, start.root),
            language: start.language,
            summaries: Mutex::default(),
            graph: Mutex::default(),
        }
    }

    /// Empty for a file that cannot be read.
    pub(super) fn summary(&self, files: &Snapshot, file: &Path) -> Arc<Summary> {
        // Under the lock, so that a summary of older text cannot come after `update`.
        let mut summaries = lock(&self.summaries);
        if let Some(summary) = summaries.get(file) {
            return summary.clone();
        }
        let Ok(source) = files.read_latest(file) else { return Arc::default() };
        let summary = Arc::new(Summary::of(source.text(), &self.language.entry().tokens.scan(source.text())));
        summaries.insert(file.to_owned(), summary.clone());
        summary
    }

    /// Takes in a change to a Go file. Returns whether it left the file's head as it was known to be.
    pub(super) fn update(&self, files: &Snapshot, change: &Change) -> bool {
        let before = lock(&self.summaries).remove(&change.path).filter(|_| change.kind == ChangeKind::Changed);
        let is_same = before.is_some_and(|before| before.head == self.summary(files, &change.path).head);
        if !is_same {
            *lock(&self.graph) = None;
        }
        is_same
    }

    pub(super) fn graph(&self, files: &Snapshot) -> Arc<Graph> {
        lock(&self.graph).get_or_insert_with(|| Arc::new(self.read_graph(files))).clone()
    }

    fn read_graph(&self, files: &Snapshot) -> Graph {
        let mut graph = Graph::default();
        let mut imports = HashMap::<PathBuf, HashSet<PathBuf>>::new();
        let mut reached = Vec::new();
        let vendored = self.root.join("vendor");
        for file in files.files(&self.root, |path, _| extension(path) == "go" && !path.starts_with(&vendored)) {
            let (summary, Some(folder)) = (self.summary(files, &file), file.parent()) else { continue };
            let imported = summary.head.imports.iter().filter_map(|import| self.modules.folder_of(import));
            imports.entry(folder.to_owned()).or_default().extend(imported);
            graph.has_cgo |= summary.uses_cgo();
            for pattern in &summary.head.embeds {
                let literal = pattern.trim_start_matches("all:").split(['*', '?', '[']).next().unwrap_or_default();
                graph.embeds.push((folder.to_owned(), literal.to_owned()));
            }
            if !self.modules.passes_over(&file) {
                reached.push(folder.to_owned());
            }
        }
        for (folder, imported) in &imports {
            graph.importers.entry(folder.clone()).or_default();
            for other in imported.iter().filter(|other| imports.contains_key(*other)) {
                graph.importers.entry(other.clone()).or_default().insert(folder.clone());
            }
        }
        graph.built = closure(&imports, reached);
        graph
    }
}

impl Graph {
    pub(super) fn has_package(&self, folder: &Path) -> bool {
        self.importers.contains_key(folder)
    }

    /// Whether `go build ./...` compiles the folder, if only because another imports it.
    pub(super) fn is_built(&self, folder: &Path) -> bool {
        self.built.contains(folder)
    }

    /// These folders, and all that import them, however far.
    pub(super) fn with_importers(&self, folders: Vec<PathBuf>) -> HashSet<PathBuf> {
        closure(&self.importers, folders)
    }

    /// Whether `go list` may give another answer after this change to a file that is not Go.
    pub(super) fn depends_on(&self, change: &Change) -> bool {
        let may_embed = |(folder, start): &(PathBuf, String)| {
            change.path.strip_prefix(folder).is_ok_and(|path| path.to_string_lossy().starts_with(start))
        };
        (self.has_cgo && FOREIGN_EXTENSIONS.contains(&extension(&change.path)))
            || (change.kind != ChangeKind::Changed && self.embeds.iter().any(may_embed))
    }
}

fn closure(edges: &HashMap<PathBuf, HashSet<PathBuf>>, mut next: Vec<PathBuf>) -> HashSet<PathBuf> {
    let mut reached = HashSet::new();
    while let Some(folder) = next.pop() {
        if !reached.contains(&folder) {
            next.extend(edges.get(&folder).into_iter().flatten().cloned());
            reached.insert(folder);
        }
    }
    reached
}
