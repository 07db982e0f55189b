//! The files that one tool has read, and their changes, wherever they lie.
//!
//! The index reports changes to the project's own files. A read set follows the rest by their stamps: a file in a
//! folder of dependencies, behind a link or outside the root, a folder's listing, or a path where nothing is yet.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use super::changes::Change;
use super::stamp::Stamp;
use super::watch::Watcher;
use super::{Snapshot, Vfs, WalkRules};
use crate::base::path::resolve_links;
use crate::base::sync::lock;

/// What a change to a file that a tool has read calls for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Input {
    /// The tool is told of the change.
    Source,
    /// The tool is started again.
    Configuration,
}

pub(crate) struct ReadSet {
    vfs: Arc<Vfs>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    inputs: HashMap<PathBuf, Input>,
    /// The inputs that the index does not cover, each with its stamp when it was last looked at.
    stamps: HashMap<PathBuf, Option<Stamp>>,
    /// Changes that may have come between the tool's read and our first look.
    missed: Vec<Change>,
    /// The watcher's count of events when the stamps were last compared.
    events_seen: u64,
}

impl ReadSet {
    pub(crate) fn new(vfs: Arc<Vfs>) -> ReadSet {
        ReadSet { vfs, state: Mutex::default() }
    }

    /// Adds a path that the tool read at some time after `since` was taken.
    pub(crate) fn add(&self, path: &Path, input: Input, since: &Snapshot) {
        let mut state = lock(&self.state);
        if let Some(known) = state.inputs.get_mut(path) {
            *known = input.max(*known);
            return;
        }
        state.inputs.insert(path.to_owned(), input);
        let info = since.info(path).filter(|info| info.is_file);
        if info.is_none() {
            lock(&self.vfs.external).watch(path);
        }
        let stamp = Stamp::at(path);
        let may_have_changed = match info {
            Some(info) => info.changed > since.revision(),
            None => stamp.is_some_and(|stamp| stamp.may_be_after(since.taken)),
        };
        if may_have_changed {
            state.missed.push(Change::between(path, Some(Stamp::default()), stamp));
        }
        if info.is_none() {
            state.stamps.insert(path.to_owned(), stamp);
        }
    }

    /// Adds all that was read through a snapshot as configuration.
    pub(crate) fn add_configuration(&self, files: &Snapshot) {
        for path in files.paths_read() {
            self.add(&path, Input::Configuration, files);
        }
    }

    pub(crate) fn rules(&self) -> &'static WalkRules {
        self.vfs.rules
    }

    pub(crate) fn get(&self, path: &Path) -> Option<Input> {
        lock(&self.state).inputs.get(path).copied()
    }

    /// The changes since the last call that the index does not report.
    pub(crate) fn take_changes(&self) -> Vec<Change> {
        let mut state = lock(&self.state);
        let mut changes = std::mem::take(&mut state.missed);
        if state.stamps.is_empty() {
            return changes;
        }
        let mut watcher = lock(&self.vfs.external);
        let events = watcher.count_events();
        if std::mem::replace(&mut state.events_seen, events) == events {
            return changes;
        }
        let now = SystemTime::now();
        let State { stamps, missed, .. } = &mut *state;
        for (path, known) in stamps {
            watcher.watch(path);
            let stamp = Stamp::at(path);
            if stamp == *known {
                continue;
            }
            changes.push(Change::between(path, *known, stamp));
            // A second write within the same tick of the clock would leave the stamp as it is.
            if stamp.is_some_and(|stamp| stamp.may_be_after(now)) {
                missed.push(Change::between(path, Some(Stamp::default()), stamp));
            }
            *known = stamp;
        }
        changes
    }
}

/// Says when the stamps of read sets need no look. It watches every folder on the way to each path.
#[derive(Default)]
pub(super) struct ExternalWatcher {
    /// `None` before the first path, and once a watch has failed.
    watcher: Option<Watcher>,
    has_failed: bool,
    /// The paths whose events count: each input, and all on the way to it.
    paths: HashSet<PathBuf>,
    /// The inputs that are folders, in which every event counts.
    listings: HashSet<PathBuf>,
    /// The inputs whose watches are in place. An event may have moved any of them.
    watched: HashSet<PathBuf>,
    /// The folders that are watched, likewise.
    folders: HashSet<PathBuf>,
    events: u64,
}

impl ExternalWatcher {
    fn watch(&mut self, input: &Path) {
        if self.has_failed || !self.watched.insert(input.to_owned()) {
            return;
        }
        if self.watcher.is_none() {
            self.watcher = Watcher::new();
        }
        let (real, links) = resolve_links(input).unwrap_or_default();
        let mut folders = Vec::new();
        if real.is_dir() {
            self.listings.insert(real.clone());
            folders.push(&*real);
        }
        for end in links.iter().map(|(link, _)| link).chain([&real]) {
            self.paths.extend(end.ancestors().map(Path::to_owned));
            folders.extend(end.ancestors().skip(1));
        }
        // From the top down, so that a folder that is replaced meanwhile has an event in the one above.
        for folder in folders.into_iter().rev() {
            let is_new = self.folders.insert(folder.to_owned());
            if is_new && !self.watcher.as_mut().is_some_and(|watcher| watcher.watch(folder)) {
                self.watcher = None;
                self.has_failed = true;
            }
        }
    }

    /// A number that stays the same only if no input can have changed.
    fn count_events(&mut self) -> u64 {
        let is_relevant = |path: &PathBuf| {
            self.paths.contains(path) || path.parent().is_some_and(|folder| self.listings.contains(folder))
        };
        let touched = self.watcher.as_mut().and_then(Watcher::drain);
        if touched.is_none_or(|touched| touched.paths.iter().any(is_relevant)) {
            self.events += 1;
            self.watched.clear();
            self.folders.clear();
        }
        self.events
    }
}
