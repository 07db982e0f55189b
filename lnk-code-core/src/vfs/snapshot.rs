//! The files as one call sees them, and the only way to read one.
//!
//! A snapshot shares the index and copies nothing. It remembers which files were read through it, so that its owner
//! can ask afterwards whether any has changed: a call then starts over, and a tool is started again.

use std::collections::{BTreeSet, HashMap};
use std::io::Read;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use super::index::FileInfo;
use super::root::Root;
use super::rules::{Role, WalkRules};
use super::source::Source;
use super::stamp::Stamp;
use super::{Pattern, Vfs, grep};
use crate::base::deadline::{Deadline, Outcome};
use crate::base::error::{ErrorKind, Result};
use crate::base::limits;
use crate::base::sync::lock;

pub(crate) struct Snapshot {
    pub(super) vfs: Arc<Vfs>,
    pub(super) taken: SystemTime,
    revision: u64,
    last_edit: u64,
    reads: Mutex<Reads>,
}

#[derive(Default)]
struct Reads {
    /// Every path that was read or tested, whether or not something was there.
    paths: BTreeSet<PathBuf>,
    /// An offset means something only in the text that it came from, so a second read gives the same text.
    sources: HashMap<PathBuf, Arc<Source>>,
    source_bytes: usize,
}

impl Snapshot {
    pub(super) fn new(vfs: Arc<Vfs>, taken: SystemTime) -> Snapshot {
        let index = lock(&vfs.index);
        let (revision, last_edit) = (index.revision, index.last_edit);
        drop(index);
        Snapshot { vfs, taken, revision, last_edit, reads: Mutex::default() }
    }

    /// The same files, with a record of reads of its own.
    pub(crate) fn fork(&self) -> Snapshot {
        Snapshot { vfs: self.vfs.clone(), reads: Mutex::default(), ..*self }
    }

    pub(crate) fn root(&self) -> &Path {
        self.vfs.root.path()
    }

    pub(crate) fn rules(&self) -> &'static WalkRules {
        self.vfs.rules
    }

    pub(crate) fn taken(&self) -> SystemTime {
        self.taken
    }

    pub(crate) fn revision(&self) -> u64 {
        self.revision
    }

    /// The revision of the last change that a user would call an edit.
    pub(crate) fn last_edit(&self) -> u64 {
        self.last_edit
    }

    /// The revision of the last change to a package or to ignored source, which every git revision shares.
    pub(crate) fn last_shared_change(&self) -> u64 {
        lock(&self.vfs.index).last_shared_change
    }

    /// `None` for a path that is not indexed: it is missing, outside the root, or in a folder that is skipped.
    pub(crate) fn info(&self, path: &Path) -> Option<FileInfo> {
        let index = lock(&self.vfs.index);
        index.entries.get(path).map(|entry| index.info(path, entry))
    }

    /// Whether a `.gitignore` names it, even if git tracks it. Many tools go by the rules alone.
    pub(crate) fn matches_ignore_rule(&self, path: &Path) -> bool {
        lock(&self.vfs.index).entries.get(path).is_some_and(|entry| entry.matches_ignore_rule)
    }

    pub(crate) fn has_file(&self, path: &Path) -> bool {
        self.role(path) == Some(Role::File)
    }

    /// Whether this is a folder of the project, as opposed to one of builds or dependencies.
    pub(crate) fn has_folder(&self, path: &Path) -> bool {
        self.role(path) == Some(Role::Folder)
    }

    /// The indexed files at or under `path` that pass the filter, in order. The filter may not use the snapshot.
    pub(crate) fn files(&self, path: &Path, mut filter: impl FnMut(&Path, &FileInfo) -> bool) -> Vec<PathBuf> {
        let index = lock(&self.vfs.index);
        let mut files = Vec::new();
        for (file, entry) in index.under(path) {
            if entry.role == Role::File && filter(file, &index.info(file, entry)) {
                files.push(file.to_owned());
            }
        }
        files
    }

    /// The indexed files that were made or changed after this revision, in order.
    pub(super) fn changed_since(&self, revision: u64) -> Vec<PathBuf> {
        let recent = lock(&self.vfs.index).changes_since(revision).map(|paths| paths.cloned().collect::<BTreeSet<_>>());
        let Some(paths) = recent else { return self.files(self.root(), |_, info| info.changed > revision) };
        paths.into_iter().filter(|path| self.role(path) == Some(Role::File)).collect()
    }

    /// What is directly in a folder.
    pub(crate) fn children(&self, folder: &Path) -> Vec<PathBuf> {
        self.vfs.root.list(folder, limits::TRACKED_ENTRIES).unwrap_or_default()
    }

    /// The same, for a folder anywhere in reach.
    pub(crate) fn children_in_reach(&self, folder: &Path) -> Vec<PathBuf> {
        self.reach().list(folder, limits::TRACKED_ENTRIES).unwrap_or_default()
    }

    pub(crate) fn unreadable_folders(&self) -> Vec<PathBuf> {
        lock(&self.vfs.index).unreadable.iter().cloned().collect()
    }

    /// Whether the workspace has more files than the index may hold.
    pub(crate) fn is_overfull(&self) -> bool {
        lock(&self.vfs.index).is_overfull
    }

    /// The files that match, in order, less those that git ignores.
    pub(crate) fn grep(&self, pattern: &Pattern, deadline: &Deadline) -> Outcome<Arc<[PathBuf]>> {
        grep::search(self, pattern, deadline)
    }

    pub(crate) fn read(&self, path: &Path) -> Result<Arc<Source>> {
        if let Some(source) = lock(&self.reads).sources.get(path) {
            return Ok(source.clone());
        }
        let source = self.recorded(path, self.read_latest(path))?;
        let mut reads = lock(&self.reads);
        if reads.source_bytes + source.text().len() > limits::HELD_SOURCE_BYTES {
            reads.sources.clear();
            reads.source_bytes = 0;
        }
        reads.source_bytes += source.text().len();
        reads.sources.insert(path.to_owned(), source.clone());
        Ok(source)
    }

    /// The newest text, for what outlives this snapshot, such as a server's open document. The read is not recorded.
    pub(crate) fn read_latest(&self, path: &Path) -> Result<Arc<Source>> {
        let revision = self.info(path).filter(|info| info.is_file).map(|info| info.changed);
        if let Some(source) = revision.and_then(|revision| lock(&self.vfs.sources).get(path, revision)) {
            return Ok(source);
        }
        let source = Arc::new(Source::new(self.vfs.root.read_text(path)?));
        if let Some(revision) = revision {
            lock(&self.vfs.sources).insert(path, revision, &source);
        }
        Ok(source)
    }

    /// For a file in which no position matters. A byte order mark is dropped.
    pub(crate) fn read_text(&self, path: &Path) -> Result<String> {
        let mut text = self.recorded(path, self.vfs.root.read_text(path))?;
        if text.starts_with('\u{feff}') {
            text.remove(0);
        }
        Ok(text)
    }

    pub(crate) fn read_bytes(&self, path: &Path) -> Result<Vec<u8>> {
        self.recorded(path, self.vfs.root.read_bytes(path))
    }

    /// Up to `most` bytes from the start of a file of any size.
    pub(crate) fn read_start(&self, path: &Path, most: u64) -> Vec<u8> {
        let mut start = Vec::new();
        if let Ok((file, _)) = self.recorded(path, self.vfs.root.open_file(path)) {
            let _ = file.take(most).read_to_end(&mut start);
        }
        start
    }

    /// Like [`read_text`](Self::read_text), but the file may lie anywhere in reach. Never quote it.
    pub(crate) fn read_configuration(&self, path: &Path) -> Result<String> {
        Ok(self.recorded(path, self.read_in_reach(path))?.trim_start_matches('\u{feff}').to_owned())
    }

    pub(crate) fn read_toml(&self, path: &Path) -> Option<toml::Table> {
        self.read_configuration(path).ok()?.parse().ok()
    }

    /// Comments and trailing commas are allowed.
    pub(crate) fn read_json(&self, path: &Path) -> Option<serde_json::Value> {
        jsonc_parser::parse_to_serde_value(&self.read_configuration(path).ok()?, &Default::default()).ok()
    }

    /// Whether something is at this path. It counts as a read, so its coming or going is a change.
    pub(crate) fn exists(&self, path: &Path) -> bool {
        lock(&self.reads).paths.insert(path.to_owned());
        path.exists()
    }

    /// The bytes that a file had when the snapshot was taken, unless it has changed since.
    pub(crate) fn read_unchanged(&self, path: &Path) -> Option<Vec<u8>> {
        let info = self.info(path).filter(|info| info.changed <= self.revision)?;
        let bytes = self.vfs.root.read_bytes(path).ok()?;
        Stamp::at(path).is_some_and(|stamp| stamp.ctime == info.ctime).then_some(bytes)
    }

    pub(crate) fn paths_read(&self) -> BTreeSet<PathBuf> {
        lock(&self.reads).paths.clone()
    }

    /// Whether a file came or went, or one that was read through this snapshot may have changed, as far as the index knows.
    pub(crate) fn is_listing_outdated(&self) -> bool {
        let index = lock(&self.vfs.index);
        let reads = lock(&self.reads);
        index.last_listing_change > self.revision
            || index.changes_since(self.revision).is_none_or(|mut paths| paths.any(|path| reads.paths.contains(path)))
    }

    /// Whether a text that [`read`](Self::read) gave may have changed on disk since the snapshot was taken.
    pub(crate) fn is_stale(&self) -> bool {
        let paths = self.paths_read();
        // The call's own deadline may have passed, and what it found so far must still be checked.
        if paths.is_empty() || self.vfs.refresh_paths(&paths, &Deadline::new(limits::RECHECK, None, None)).is_err() {
            return !paths.is_empty();
        }
        paths.iter().any(|path| match self.info(path) {
            Some(info) => info.changed > self.revision,
            None => match Stamp::at(path) {
                Some(stamp) => stamp.ctime > super::nanoseconds(self.taken),
                None => lock(&self.reads).sources.contains_key(path),
            },
        })
    }

    fn role(&self, path: &Path) -> Option<Role> {
        lock(&self.vfs.index).entries.get(path).map(|entry| entry.role)
    }

    fn recorded<T>(&self, path: &Path, result: Result<T>) -> Result<T> {
        // Nothing is taken from a path that leads outside, so no change to it matters.
        if !result.as_ref().is_err_and(|error| error.kind() == ErrorKind::OutsideFolder) {
            lock(&self.reads).paths.insert(path.to_owned());
        }
        result
    }
}

/// For `name`, `relative`, `resolve` and the rest of what deals in paths.
impl Deref for Snapshot {
    type Target = Root;

    fn deref(&self) -> &Root {
        &self.vfs.root
    }
}
