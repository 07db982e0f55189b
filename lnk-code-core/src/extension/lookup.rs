//! Runs navigation requests on one server for one call, and gives their results as offsets in the call's snapshot.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::{FilePosition, Job, Loaded, Navigator, Outline, Registry, SymbolRef};
use crate::base::deadline::{Interrupt, Outcome, unless_refused};
use crate::base::error::{ErrorKind, Result};
use crate::base::gap::{Gap, GapKind};
use crate::base::limits;
use crate::base::line_index::Position;
use crate::base::path::extension;
use crate::base::sync::lock;
use crate::base::text::{fingerprint, is_name_char};
use crate::lsp::proto::{Location, Span};
use crate::lsp::{Client, Connection, Feature, OpenDocument, PositionMap, method};
use crate::vfs::Snapshot;

/// The part of a checker that navigates.
pub(crate) struct Navigation<'a> {
    pub(super) client: &'a Client,
    pub(super) navigator: &'a dyn Navigator,
    pub(super) caches: &'a Caches,
}

/// What a server has said of files, kept between calls.
#[derive(Default)]
pub(super) struct Caches {
    /// How often the server was told of changes, and what it has said of each file since the last time.
    loaded: Mutex<(u64, HashMap<PathBuf, Loaded>)>,
    /// Each with a fingerprint of the text that it describes.
    outlines: Mutex<HashMap<PathBuf, (u64, Arc<Outline>)>>,
}

pub(crate) struct Lookup<'a> {
    pub(crate) server: Connection<'a>,
    pub(crate) navigator: &'a dyn Navigator,
    pub(crate) files: &'a Snapshot,
    pub(crate) languages: &'static Registry,
    caches: &'a Caches,
    /// Gives the project's files that contain a name.
    mentions: &'a dyn Fn(&str) -> Outcome<Vec<PathBuf>>,
    /// The documents that stay open until the lookup ends.
    held: RefCell<HashMap<PathBuf, OpenDocument<'a>>>,
    /// The file that the lookup is about, if it is outside the build.
    subject: OnceCell<Visit<'a>>,
}

/// Keeps a document open, and then leaves it as it was: an open file may draw a server into another build, and so
/// change its answers to later questions.
pub(crate) struct Visit<'a> {
    server: Connection<'a>,
    document: Option<OpenDocument<'a>>,
    was_open: bool,
}

impl Drop for Visit<'_> {
    fn drop(&mut self) {
        if let Some(path) = self.document.take().map(|document| document.path.clone()).filter(|_| !self.was_open) {
            self.server.close(&path);
        }
    }
}

impl Caches {
    pub(super) fn invalidate(&self) {
        let mut loaded = lock(&self.loaded);
        loaded.0 += 1;
        loaded.1.clear();
    }
}

impl<'a> Lookup<'a> {
    pub(crate) fn new(
        navigation: &Navigation<'a>,
        job: Job<'a>,
        languages: &'static Registry,
        mentions: &'a dyn Fn(&str) -> Outcome<Vec<PathBuf>>,
    ) -> Lookup<'a> {
        let Navigation { client, navigator, caches } = *navigation;
        let server = Connection { client, files: job.files, deadline: job.deadline };
        let (held, subject) = Default::default();
        Lookup { server, navigator, files: job.files, languages, caches, mentions, held, subject }
    }

    /// The server's name, for messages.
    pub(crate) fn server_name(&self) -> &str {
        &self.server.client.name
    }

    pub(crate) fn supports(&self, feature: Feature) -> bool {
        self.navigator.supports(self.server.client, feature)
    }

    /// Runs `work` with the file open if this server answers only about open files, and leaves it as it was.
    pub(crate) fn with_document<T>(&self, file: &Path, work: impl FnOnce() -> Outcome<T>) -> Outcome<T> {
        if self.navigator.reads_closed_files() && !self.server.client.is_open(file) {
            return work();
        }
        let _visit = self.visit(file)?;
        work()
    }

    pub(crate) fn visit(&self, file: &Path) -> Result<Visit<'a>> {
        let was_open = self.server.client.is_open(file);
        Ok(Visit { server: self.server, document: Some(self.server.open(file)?), was_open })
    }

    /// Opens the file that the lookup is about. It may stay open afterwards only if it is in the build.
    pub(crate) fn open_subject(&self, file: &Path) -> Outcome<()> {
        if self.navigator.reads_closed_files() && matches!(self.loaded(file)?, Loaded::No(_)) {
            let visit = self.visit(file)?;
            self.subject.get_or_init(|| visit);
            return Ok(());
        }
        Ok(self.keep_open(file)?)
    }

    /// Keeps a document open until the lookup ends.
    pub(crate) fn keep_open(&self, file: &Path) -> Result<()> {
        if !self.held.borrow().contains_key(file) {
            self.held.borrow_mut().insert(file.to_owned(), self.server.open(file)?);
        }
        Ok(())
    }

    /// What the server says of a file, without acting on it.
    pub(crate) fn loaded(&self, file: &Path) -> Outcome<Loaded> {
        let syncs = match &*lock(&self.caches.loaded) {
            (_, known) if known.contains_key(file) => return Ok(known[file].clone()),
            (syncs, _) => *syncs,
        };
        let loaded = match self.navigator.load(self.server, file) {
            Err(Interrupt::Failed(error)) if error.kind() == ErrorKind::File => Loaded::No(unreadable()),
            // A server passes over these with no word.
            Ok(Loaded::FromDisk | Loaded::WhileOpen(_)) if self.files.read(file).is_err() => Loaded::No(unreadable()),
            Ok(Loaded::FromDisk) if extension(file).contains(char::is_uppercase) => {
                Loaded::No(Gap::new(GapKind::Unsupported, "its extension is in upper case: rename it"))
            }
            other => other?,
        };
        let mut cache = lock(&self.caches.loaded);
        // What a server says while it has another build loaded does not last.
        if cache.0 == syncs && self.subject.get().is_none() {
            cache.1.insert(file.to_owned(), loaded.clone());
        }
        Ok(loaded)
    }

    /// Makes the server search this file until the lookup ends, or says why it will not.
    pub(crate) fn load(&self, file: &Path) -> Outcome<Result<(), Gap>> {
        Ok(match self.loaded(file)? {
            Loaded::FromDisk | Loaded::Indexed => Ok(()),
            Loaded::WhileOpen(anchor) => {
                let held = self.held.borrow();
                if held.len() >= limits::HELD_DOCUMENTS && !held.contains_key(&anchor) {
                    let reason = "too many files are outside the project's configuration: add them to it";
                    return Ok(Err(Gap::new(GapKind::Limit, reason)));
                }
                drop(held);
                self.keep_open(&anchor).map_err(|_| unreadable())
            }
            Loaded::No(cause) => Err(cause),
        })
    }

    /// The project's files that contain a name.
    pub(crate) fn mentions(&self, name: &str) -> Outcome<Vec<PathBuf>> {
        (self.mentions)(name)
    }

    /// Loads the project's files that contain a name, as far as they can be.
    pub(crate) fn load_mentions(&self, name: &str) -> Outcome<()> {
        for file in self.mentions(name)? {
            let _ = self.load(&file)?;
        }
        Ok(())
    }

    /// Loads again those of the files that the server may know from an older text. Says whether there were any.
    pub(crate) fn reload_outdated<'p>(&self, files: impl Iterator<Item = &'p PathBuf>) -> Outcome<bool> {
        let outdated: Vec<&PathBuf> = files.filter(|file| self.navigator.is_outdated(file)).collect();
        for file in &outdated {
            let _ = self.load(file)?;
        }
        Ok(!outdated.is_empty())
    }

    /// Sends a request that gives locations. Where no name is at the offset, there are none.
    pub(crate) fn locations(&self, method: &'static str, file: &Path, offset: usize) -> Outcome<Vec<FilePosition>> {
        let ask = || self.with_document(file, || Ok(self.convert(self.server.locations(method, file, offset)?)));
        let found = self.unless_no_symbol(ask())?;
        if self.reload_outdated(found.iter().map(|place| &place.path))? { ask() } else { Ok(found) }
    }

    /// What the name at `offset` refers to. Nothing, if the server does not know or cannot say.
    pub(crate) fn definitions(&self, file: &Path, offset: usize) -> Outcome<Vec<FilePosition>> {
        if !self.supports(Feature::Definition) {
            return Ok(Vec::new());
        }
        Ok(unless_refused(self.locations(method::DEFINITION, file, offset))?.unwrap_or_default())
    }

    pub(crate) fn unless_no_symbol<T: Default>(&self, outcome: Outcome<T>) -> Outcome<T> {
        match outcome {
            Err(Interrupt::Refused(refusal)) if self.navigator.means_no_symbol(&refusal) => Ok(T::default()),
            outcome => outcome,
        }
    }

    /// Sorted, with none twice, and none in a file that is gone. A file outside the workspace root is not read.
    pub(crate) fn convert(&self, mut locations: Vec<Location>) -> Vec<FilePosition> {
        for location in &mut locations {
            if let Some(real) = self.navigator.real_path(&location.path) {
                location.path = real;
            }
        }
        locations.sort_by(|a, b| (&a.path, a.span).cmp(&(&b.path, b.span)));
        let mut converted = Vec::new();
        for in_one_file in locations.chunk_by(|a, b| a.path == b.path) {
            let path = &in_one_file[0].path;
            let is_inside = path.starts_with(self.files.root());
            let map = if is_inside { self.server.positions(path).ok() } else { None };
            if is_inside && map.is_none() && path.symlink_metadata().is_err() {
                continue;
            }
            for location in in_one_file {
                let offset = map.as_ref().map(|map| last_name(map, location.span));
                let position = match map.as_ref().zip(offset) {
                    Some((map, offset)) => map.source.lines.position_at(offset),
                    None => Position::unconverted(location.span.start),
                };
                converted.push(FilePosition {
                    path: path.clone(),
                    position,
                    offset,
                    container: location.container.clone(),
                });
            }
        }
        converted.dedup_by(|a, b| a.compare(b).is_eq());
        converted
    }

    /// Empty if the server gives no outlines, or none of this file.
    pub(crate) fn outline(&self, file: &Path) -> Outcome<Arc<Outline>> {
        Ok(unless_refused(self.try_outline(file))?.unwrap_or_default())
    }

    /// Like [`outline`](Self::outline), but a refusal does not pass for a file that declares nothing.
    pub(crate) fn try_outline(&self, file: &Path) -> Outcome<Arc<Outline>> {
        let Some(source) = self.files.read(file).ok().filter(|_| self.supports(Feature::Outline)) else {
            return Ok(Arc::default());
        };
        // With the revision in the key, an outline that was made while the file changed is never used again.
        let revision = self.files.info(file).map(|info| info.changed.min(self.files.revision()));
        let key = fingerprint((source.fingerprint, revision));
        if let Some((_, known)) = lock(&self.caches.outlines).get(file).filter(|(known, _)| *known == key) {
            return Ok(known.clone());
        }
        let ask = || {
            let symbols = self.server.document_symbols(file)?;
            Ok(Outline::new(&symbols, self.languages.of(file), &self.server.positions(file)?))
        };
        // Of a closed file that a server has not listed, it gives an empty outline or none.
        let is_closed = self.navigator.reads_closed_files() && !self.server.client.is_open(file);
        let of_closed = if is_closed { unless_refused(ask())? } else { None };
        let outline = Arc::new(match of_closed.filter(|outline| !outline.declarations.is_empty()) {
            Some(outline) => outline,
            None => {
                let _visit = self.visit(file)?;
                ask()?
            }
        });
        let mut outlines = lock(&self.caches.outlines);
        if outlines.len() >= limits::CACHED_OUTLINES {
            outlines.clear();
        }
        outlines.insert(file.to_owned(), (key, outline.clone()));
        Ok(outline)
    }

    /// Whether the symbol is declared inside a function, so that no other file can mean it.
    pub(crate) fn is_local(&self, symbol: &SymbolRef) -> Outcome<bool> {
        if let Some(declaration) = &symbol.declaration {
            return Ok(declaration.is_local);
        }
        let definitions = self.definitions(&symbol.path, symbol.offset)?;
        let outline = self.outline(&symbol.path)?;
        let is_in_function =
            |place: &FilePosition| place.path == symbol.path && place.offset.is_some_and(|at| outline.is_local(at));
        Ok(!definitions.is_empty() && definitions.iter().all(is_in_function))
    }
}

fn unreadable() -> Gap {
    Gap::new(GapKind::File, "it is not UTF-8, or too large")
}

/// Where the span starts, or for a path such as `self.total`, where its last name does: only that means the symbol.
fn last_name(map: &PositionMap, span: Span) -> usize {
    let range = map.range(span);
    let spanned = &map.source.text()[range.clone()];
    let is_path = spanned.chars().all(|c| is_name_char(c) || c == '.') && spanned.ends_with(is_name_char);
    range.start + spanned.rfind('.').filter(|_| is_path).map_or(0, |dot| dot + 1)
}
