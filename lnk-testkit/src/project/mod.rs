//! Generated projects whose errors are known by construction.

mod configuration;
mod language;
mod model;
mod render;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use fastrand::Rng;

pub use self::language::Language;
use self::model::Model;
pub use self::model::{Edit, HUB};
use self::render::{Source, render};
use crate::findings::Place;

/// A project on disk, and the truth about it. It starts with no errors.
///
/// Module `N` declares a function `stepN` (`StepN` in Go), and every module calls `step0`.
#[derive(Debug)]
pub struct Project {
    root: PathBuf,
    language: Language,
    model: Model,
    files: BTreeMap<String, Source>,
}

/// What an edit did to one file.
#[derive(Clone, Debug)]
pub struct Change {
    /// The file, relative to the root.
    pub path: String,
    /// What happened to it.
    pub kind: ChangeKind,
}

/// The kind of a [`Change`], numbered as LSP's `FileChangeType`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ChangeKind {
    /// The file is new.
    Created = 1,
    /// Its text differs.
    Changed = 2,
    /// It is gone.
    Deleted = 3,
}

/// How a file is written. Editors save both ways, and a watcher sees different events for each.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Saving {
    /// The file is overwritten.
    InPlace,
    /// A new file is renamed over it.
    ByRename,
}

/// One occurrence of a name in a file.
#[derive(Clone, Debug)]
pub struct Occurrence {
    /// The name.
    pub name: String,
    /// Its file and line.
    pub place: Place,
    /// Counted from 1. Generated text is ASCII, so every unit of counting agrees.
    pub column: u32,
}

impl Project {
    /// Writes a project of `modules` source files (in C, each with a header) into `root`, a new or empty folder.
    pub fn generate(root: impl AsRef<Path>, language: Language, modules: usize) -> Result<Project> {
        Project::with_hub_calls(root.as_ref(), language, modules, 1)
    }

    /// Like [`generate`](Self::generate), with each module calling `step0` this many times.
    pub fn with_hub_calls(root: &Path, language: Language, modules: usize, calls: usize) -> Result<Project> {
        ensure!(modules >= 2, "a project needs at least 2 modules, so that one can call another");
        fs::create_dir_all(root).with_context(|| format!("cannot create {}", root.display()))?;
        ensure!(fs::read_dir(root)?.next().is_none(), "{} is not empty: name a new folder", root.display());
        let (root, model) = (root.canonicalize()?, Model::new(modules, calls));
        let mut project = Project { root, language, model, files: BTreeMap::new() };
        project.save(Saving::InPlace)?;
        Ok(project)
    }

    /// The project's folder, with links resolved.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The source files, relative to the root.
    pub fn sources(&self) -> Vec<String> {
        self.files.keys().filter(|path| self.language.is_source(path)).cloned().collect()
    }

    /// The lines that hold an error now, in one file or with `None` in all.
    pub fn errors(&self, file: Option<&str>) -> BTreeSet<Place> {
        let files = self.files.iter().filter(|(path, _)| file.is_none_or(|file| file == *path));
        files.flat_map(|(path, source)| source.errors.iter().map(move |&line| Place::new(path, line))).collect()
    }

    /// The language that it is written in.
    pub fn language(&self) -> Language {
        self.language
    }

    /// Where the hub's function is named: first its declarations, then its uses.
    pub fn hub_occurrences(&self) -> (Vec<Occurrence>, Vec<Occurrence>) {
        let name = self.language.function(HUB);
        let (call, own_file) = (format!("{name}("), self.language.path(HUB));
        let mut occurrences = Vec::new();
        for (path, source) in &self.files {
            for (line, text) in (1..).zip(source.text.lines()) {
                if let Some(offset) = text.find(&call) {
                    occurrences.push(Occurrence {
                        name: name.clone(),
                        place: Place::new(path, line),
                        column: offset as u32 + 1,
                    });
                }
            }
        }
        occurrences
            .into_iter()
            .partition(|occurrence| occurrence.place.path == own_file || occurrence.place.path.ends_with(".h"))
    }

    /// Makes the edits, and writes the files that differ.
    pub fn edit(&mut self, edits: &[Edit], saving: Saving) -> Result<Vec<Change>> {
        for &edit in edits {
            self.model.apply(edit);
        }
        self.save(saving)
    }

    /// Picks one edit, or sometimes several, that together change something.
    pub(crate) fn random_edits(&self, rng: &mut Rng, edits_configuration: bool) -> Vec<Edit> {
        let count = if rng.u8(..5) == 0 { rng.usize(2..=4) } else { 1 };
        let (mut model, mut edits) = (self.model.clone(), Vec::new());
        while edits.len() < count || model == self.model {
            let edit = if edits_configuration && rng.u8(..6) == 0 {
                model.random_configuration_edit(rng)
            } else {
                model.random_edit(self.language, rng)
            };
            model.apply(edit);
            edits.push(edit);
        }
        edits
    }

    fn save(&mut self, saving: Saving) -> Result<Vec<Change>> {
        let files = render(self.language, &self.model, &self.root);
        let mut changes = Vec::new();
        for (path, source) in &files {
            let kind = match self.files.get(path) {
                Some(old) if old.text == source.text => continue,
                Some(_) => ChangeKind::Changed,
                None => ChangeKind::Created,
            };
            let file = self.root.join(path);
            write(&file, &source.text, saving).with_context(|| format!("cannot write {}", file.display()))?;
            changes.push(Change { path: path.clone(), kind });
        }
        for path in self.files.keys().filter(|path| !files.contains_key(*path)) {
            let file = self.root.join(path);
            fs::remove_file(&file).with_context(|| format!("cannot delete {}", file.display()))?;
            // A Go package's folder goes with its only file. Any other folder is not empty, and stays.
            let _ = file.parent().map(fs::remove_dir);
            changes.push(Change { path: path.clone(), kind: ChangeKind::Deleted });
        }
        self.files = files;
        Ok(changes)
    }
}

fn write(file: &Path, text: &str, saving: Saving) -> std::io::Result<()> {
    if let Some(folder) = file.parent() {
        fs::create_dir_all(folder)?;
    }
    if saving == Saving::InPlace {
        return fs::write(file, text);
    }
    let draft = file.with_extension("tmp");
    fs::write(&draft, text)?;
    fs::rename(draft, file)
}
