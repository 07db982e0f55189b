//! Sorts files into projects: one language, one root, one server.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::roots::{WORKSPACE_FILES, root_of};
use super::{ChangeKind, Tree};
use crate::language::{extension, file_name, known_language};
use crate::spec::ServerSpec;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Project {
    /// An index into the pool's specs.
    pub(crate) language: usize,
    pub(crate) root: Arc<Path>,
}

/// The source files under some folder.
#[derive(Debug, Default)]
pub(crate) struct Survey {
    pub(crate) projects: BTreeMap<Project, Vec<PathBuf>>,
    /// By language, the files that no spec claims.
    pub(crate) unserved: BTreeMap<&'static str, Vec<PathBuf>>,
}

/// Remembers roots and surveys for as long as no file comes or goes.
pub(crate) struct Layout {
    specs: Arc<[ServerSpec]>,
    generation: u64,
    roots: HashMap<(usize, PathBuf), Arc<Path>>,
    whole: Option<Arc<Survey>>,
}

impl Layout {
    pub(crate) fn new(specs: Arc<[ServerSpec]>) -> Layout {
        Layout { specs, generation: 0, roots: HashMap::new(), whole: None }
    }

    /// `None` if no spec claims the file's extension.
    pub(crate) fn project_of(&mut self, tree: &Tree, file: &Path) -> Option<Project> {
        self.catch_up(tree);
        let language = self.language_of(file)?;
        let directory = file.parent()?;
        let root = self.roots.entry((language, directory.to_owned()));
        let root = root.or_insert_with(|| root_of(tree, &self.specs[language].roots, directory).into());
        Some(Project { language, root: root.clone() })
    }

    /// What git ignores is left out, unless `scope` is itself ignored and so was asked for on purpose.
    pub(crate) fn survey(&mut self, tree: &Tree, scope: &Path) -> Arc<Survey> {
        self.catch_up(tree);
        let is_whole = scope == tree.folder().root();
        if let Some(whole) = self.whole.as_ref().filter(|_| is_whole) {
            return whole.clone();
        }
        let wants_ignored = tree.entry(scope).is_some_and(|entry| entry.ignored);
        let mut survey = Survey::default();
        for (file, _) in tree.under(scope).filter(|(_, entry)| entry.is_file() && (wants_ignored || !entry.ignored)) {
            match (self.project_of(tree, file), known_language(file)) {
                (Some(project), _) => survey.projects.entry(project).or_default().push(file.to_owned()),
                (None, Some(language)) => survey.unserved.entry(language).or_default().push(file.to_owned()),
                (None, None) => {}
            }
        }
        let survey = Arc::new(survey);
        if is_whole {
            self.whole = Some(survey.clone());
        }
        survey
    }

    /// An exact match comes first, since `.C` and `.c` may be two languages. Else `.PY` is `.py`.
    fn language_of(&self, file: &Path) -> Option<usize> {
        let extension = extension(file);
        let find = |same: fn(&str, &str) -> bool| {
            self.specs.iter().position(|spec| spec.extensions.iter().any(|known| same(known, extension)))
        };
        find(|a, b| a == b).or_else(|| find(str::eq_ignore_ascii_case))
    }

    fn catch_up(&mut self, tree: &Tree) {
        if self.generation == tree.generation() {
            return;
        }
        let is_intact = tree.changes_since(self.generation).is_some_and(|changes| {
            changes.iter().all(|change| {
                let name = file_name(&change.path);
                change.kind == ChangeKind::Changed && !WORKSPACE_FILES.contains(&name) && name != ".gitignore"
            })
        });
        if !is_intact {
            self.roots.clear();
            self.whole = None;
        }
        self.generation = tree.generation();
    }
}
