//! Keeps a picture of the files folder in step with the disk.
//!
//! The truth is a walk with stamps. A watcher only says which paths need no second look, and is drained on the calling
//! thread: the kernel queues an event before the write returns, so nothing done before a call can be missed.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, Metadata};
use std::io;
use std::num::NonZeroU64;
use std::ops::Bound;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use nix::errno::Errno;

use super::entry::{Entry, Role, STEERING_FILES, Stamp, nanoseconds};
use super::ignored::IgnoreRules;
use super::log::{Change, ChangeKind, Log};
use super::{Folder, Strays};
use crate::language::{file_name, known_language};
use crate::limits;
use crate::os::Watcher;
use crate::text::fingerprint;

/// Larger files are taken to have changed whenever they might have, rather than be read.
const FINGERPRINTED_BYTES: u64 = 1 << 20;

pub(crate) struct Tree {
    folder: Folder,
    entries: BTreeMap<Box<Path>, Entry>,
    log: Log,
    /// The generation of the last change that a user would call one: not a write to an ignored log file.
    epoch: u64,
    watcher: Option<Watcher>,
    ignore_rules: IgnoreRules,
    /// Links, soft and hard: they can change with no event in their own folder.
    aliases: BTreeSet<PathBuf>,
    strays: Strays,
    unreadable: BTreeSet<PathBuf>,
    is_overfull: bool,
    scan: u32,
    last_refresh: Option<SystemTime>,
}

/// Why a path is looked at.
#[derive(Clone, Copy, PartialEq)]
enum Reason {
    /// An event named it.
    Touched,
    /// Something above it was touched.
    Below,
    /// No events can be relied on.
    Walk,
}

impl Tree {
    /// Looks at nothing until the first [`refresh`](Self::refresh).
    pub(crate) fn new(folder: Folder) -> Tree {
        Tree {
            folder,
            entries: BTreeMap::new(),
            log: Log::default(),
            epoch: 0,
            watcher: None,
            ignore_rules: IgnoreRules::default(),
            aliases: BTreeSet::new(),
            strays: Strays::default(),
            unreadable: BTreeSet::new(),
            is_overfull: false,
            scan: 0,
            last_refresh: None,
        }
    }

    pub(crate) fn folder(&self) -> &Folder {
        &self.folder
    }

    pub(crate) fn strays(&self) -> Strays {
        self.strays.clone()
    }

    pub(crate) fn generation(&self) -> u64 {
        self.log.generation()
    }

    pub(crate) fn epoch(&self) -> u64 {
        self.epoch
    }

    pub(crate) fn changes_since(&self, generation: u64) -> Option<Vec<Change>> {
        self.log.since(generation)
    }

    pub(crate) fn entry(&self, path: &Path) -> Option<&Entry> {
        self.entries.get(path)
    }

    pub(crate) fn has_file(&self, path: &Path) -> bool {
        self.entry(path).is_some_and(Entry::is_file)
    }

    /// Whether this is a folder of the project, as opposed to one of builds or dependencies.
    pub(crate) fn has_folder(&self, path: &Path) -> bool {
        self.entry(path).is_some_and(|entry| entry.role == Role::Folder)
    }

    /// `path` and all that is below it, in order.
    pub(crate) fn under<'a>(&'a self, path: &'a Path) -> impl Iterator<Item = (&'a Path, &'a Entry)> {
        let from = self.entries.range::<Path, _>((Bound::Included(path), Bound::Unbounded));
        from.map(|(path, entry)| (&**path, entry)).take_while(move |(below, _)| below.starts_with(path))
    }

    /// The folders that could not be listed.
    pub(crate) fn unreadable(&self) -> impl Iterator<Item = &PathBuf> {
        self.unreadable.iter()
    }

    pub(crate) fn is_overfull(&self) -> bool {
        self.is_overfull
    }

    /// Takes in all that was done on disk before now.
    pub(crate) fn refresh(&mut self) {
        let now = SystemTime::now();
        let root = self.folder.root().to_owned();
        if self.last_refresh.is_none() {
            self.watcher = Watcher::new();
        }
        let stamp = fs::metadata(&root).ok().map(|metadata| Stamp::of(&metadata));
        let is_same_root = stamp.is_some() && stamp == self.entry(&root).map(|entry| entry.stamp);
        let touched = self.watcher.as_mut().and_then(Watcher::drain);
        if touched.is_none() && self.watcher.is_some() {
            log::info!("the watcher's events were lost: this call walks the files folder");
        }
        match touched.filter(|_| is_same_root && !self.is_overfull) {
            Some(touched) => {
                for path in &touched {
                    self.reconcile(path, Reason::Touched, now);
                    if let Some(parent) = path.parent().filter(|_| STEERING_FILES.contains(&file_name(path))) {
                        self.reconcile(parent, Reason::Below, now);
                    }
                }
                for alias in self.aliases.clone() {
                    self.reconcile(&alias, Reason::Walk, now);
                }
            }
            None => {
                self.is_overfull = false;
                self.reconcile(&root, Reason::Walk, now);
            }
        }
        for change in self.strays.changes(&self.folder, |path| self.has_file(path), now) {
            self.log.push(change);
            self.epoch = self.generation();
        }
        self.last_refresh = Some(now);
    }

    /// Makes the picture of `top`, and of all below it, match the disk.
    fn reconcile(&mut self, top: &Path, reason: Reason, now: SystemTime) {
        let parent = if top == self.folder.root() {
            None
        } else {
            let Some(parent) = top.parent().and_then(|parent| self.entry(parent)) else { return };
            Some((parent.role, parent.ignored))
        };
        let metadata = fs::symlink_metadata(top);
        if metadata.is_err() && self.entry(top).is_none() && parent.is_some_and(|(role, _)| role == Role::Folder) {
            // It came and went, but a server may have read it meanwhile.
            self.log.push(deletion(top, None));
        }

        self.scan = self.scan.wrapping_add(1);
        let mut folders = Vec::new();
        folders.extend(metadata.ok().and_then(|metadata| self.visit(top.to_owned(), metadata, parent, reason, now)));
        let reason = if reason == Reason::Walk { Reason::Walk } else { Reason::Below };
        while let Some((path, inherited)) = folders.pop() {
            for (child, metadata) in self.list(&path, inherited.0) {
                folders.extend(self.visit(child, metadata, Some(inherited), reason, now));
            }
        }

        let unseen = self.under(top).filter(|(_, entry)| entry.scan != self.scan);
        for path in unseen.map(|(path, _)| path.to_owned()).collect::<Vec<_>>() {
            self.forget(&path);
        }
    }

    fn list(&mut self, path: &Path, role: Role) -> Vec<(PathBuf, Metadata)> {
        // Watch first: what is created after the listing then has an event.
        if self.watcher.as_mut().is_some_and(|watcher| !watcher.watch(path)) {
            log::info!("cannot watch {path:?}: every call will walk the files folder");
            self.watcher = None;
        }
        if role == Role::Folder {
            self.ignore_rules.load(&self.folder, path);
        }
        self.unreadable.remove(path);
        let list = || -> io::Result<Vec<_>> {
            let children = self.folder.list(path, limits::TRACKED_ENTRIES + 1)?.into_iter();
            let described = children.map(|child| fs::symlink_metadata(&child).map(|metadata| (child, metadata)));
            described.filter(|child| !child.as_ref().is_err_and(is_gone)).collect()
        };
        list().unwrap_or_else(|error| {
            if !is_gone(&error) {
                self.unreadable.insert(path.to_owned());
            }
            Vec::new()
        })
    }

    /// Records one path. Returns it, with what its children inherit, if it is a folder to enter.
    fn visit(
        &mut self,
        path: PathBuf,
        metadata: Metadata,
        parent: Option<(Role, bool)>,
        reason: Reason,
        now: SystemTime,
    ) -> Option<(PathBuf, (Role, bool))> {
        let (role, ignored) = match parent {
            None => (Role::Folder, false),
            Some((role, ignored)) => {
                (Role::of(&path, &metadata, role)?, ignored || self.ignore_rules.names(&path, metadata.is_dir()))
            }
        };
        if self.entry(&path).is_some_and(|known| known.role != role) {
            self.forget(&path);
        }
        let known = self.entry(&path).cloned();
        if known.is_none() && self.entries.len() >= limits::TRACKED_ENTRIES {
            self.is_overfull = true;
            return None;
        }
        let mut stamp = Stamp::of(&metadata);
        if role == Role::File && (metadata.is_symlink() || metadata.nlink() > 1) {
            stamp = fs::metadata(&path).map_or(stamp, |target| Stamp::of(&target));
            self.aliases.insert(path.clone());
        }
        let (created, changed) = known.as_ref().map_or((0, 0), |known| (known.created, known.changed));
        let untrusted = stamp.is_too_recent_to_trust(now);
        let mut entry = Entry { role, stamp, content: None, untrusted, scan: self.scan, ignored, created, changed };
        if !role.is_entered() && self.differs(&path, known.as_ref(), &mut entry, reason) && self.last_refresh.is_some()
        {
            self.log_change(&path, known.as_ref(), &mut entry);
        }
        self.entries.insert(path.as_path().into(), entry);
        role.is_entered().then_some((path, (role, ignored)))
    }

    /// Whether a file has changed. Where its stamp cannot say, its content does, and is noted in `entry`.
    fn differs(&self, path: &Path, known: Option<&Entry>, entry: &mut Entry, reason: Reason) -> bool {
        let has_moved = known.is_none_or(|known| Stamp { ctime: entry.stamp.ctime, ..known.stamp } != entry.stamp);
        let is_in_doubt = known.is_some_and(|known| {
            known.stamp.ctime != entry.stamp.ctime
                || reason == Reason::Touched
                || (reason == Reason::Walk && known.untrusted)
        });
        if let Some(known) = known.filter(|_| !has_moved && !is_in_doubt) {
            (entry.content, entry.untrusted) = (known.content, known.untrusted);
            return false;
        }
        let is_watched = self.watcher.is_some() && !self.aliases.contains(path);
        let is_worth_reading = is_in_doubt || reason == Reason::Touched || (entry.untrusted && !is_watched);
        if is_worth_reading && entry.stamp.size <= FINGERPRINTED_BYTES {
            entry.content = self.folder.read_bytes(path).ok().and_then(|bytes| NonZeroU64::new(fingerprint(bytes)));
        }
        has_moved || entry.content.is_none() || known.is_some_and(|known| known.content != entry.content)
    }

    fn log_change(&mut self, path: &Path, known: Option<&Entry>, entry: &mut Entry) {
        self.log.push(Change {
            path: path.to_owned(),
            kind: if known.is_some() { ChangeKind::Changed } else { ChangeKind::Created },
            is_package: entry.role == Role::Package,
            mtime: entry.stamp.mtime,
            former_mtime: known.map(|known| known.stamp.mtime),
            // A file in a folder that was moved into place keeps even its ctime.
            arrived: entry.stamp.ctime.max(self.last_refresh.map_or(0, nanoseconds)),
        });
        entry.changed = self.generation();
        if known.is_none() {
            entry.created = entry.changed;
        }
        self.advance_epoch(path, entry);
    }

    fn forget(&mut self, path: &Path) {
        let Some(entry) = self.entries.remove(path) else { return };
        if entry.role.is_entered() {
            self.watcher.iter_mut().for_each(|watcher| watcher.unwatch(path));
            self.ignore_rules.forget(path);
            self.unreadable.remove(path);
        } else {
            self.aliases.remove(path);
            self.log.push(deletion(path, Some(&entry)));
            self.advance_epoch(path, &entry);
        }
    }

    fn advance_epoch(&mut self, path: &Path, entry: &Entry) {
        if !entry.ignored || entry.role == Role::Package || known_language(path).is_some() {
            self.epoch = self.generation();
        }
    }
}

/// Whether a path was removed, or a folder on it replaced, since it was seen.
fn is_gone(error: &io::Error) -> bool {
    matches!(error.raw_os_error().map(Errno::from_raw), Some(Errno::ENOENT | Errno::ENOTDIR | Errno::ELOOP))
}

fn deletion(path: &Path, known: Option<&Entry>) -> Change {
    Change {
        path: path.to_owned(),
        kind: ChangeKind::Deleted,
        is_package: known.is_some_and(|known| known.role == Role::Package),
        mtime: 0,
        former_mtime: known.map(|known| known.stamp.mtime),
        arrived: 0,
    }
}

#[cfg(test)]
mod tests;
