//! Keeps the index in step with the disk.
//!
//! The truth is a walk with stamps. A watcher only says which paths need no second look, and is drained on the calling
//! thread: the kernel queues an event before the write returns, so nothing done before a call can be missed.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fs::{self, Metadata};
use std::io;
use std::num::NonZeroU64;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use nix::errno::Errno;

use super::Vfs;
use super::changes::{Change, ChangeKind};
use super::gitignore::IgnoreRules;
use super::index::Entry;
use super::rules::Role;
use super::stamp::{Stamp, nanoseconds};
use super::watch::Watcher;
use crate::base::deadline::{Deadline, Outcome};
use crate::base::limits;
use crate::base::sync::lock;
use crate::base::text::fingerprint;

pub(super) const ACTIVITY: &str = "the workspace's files were still being listed";

/// Larger files are taken to have changed whenever they might have, rather than be read.
const FINGERPRINTED_BYTES: u64 = 1 << 20;

#[derive(Default)]
pub(super) struct Scanner {
    pub(super) watcher: Option<Watcher>,
    ignore_rules: IgnoreRules,
    /// Whether something newly matches an ignore rule, so that git must be asked whether it tracks it.
    must_read_git_index: bool,
    /// Links, soft and hard: they can change with no event in their own folder.
    links: BTreeSet<PathBuf>,
    /// The links that lead to a folder inside the root, each with that folder.
    folder_links: BTreeMap<PathBuf, PathBuf>,
    /// What is known to have been removed since the last refresh, although it may be back.
    removed: BTreeSet<PathBuf>,
    /// The paths that are still to be compared with the disk.
    queue: VecDeque<(PathBuf, Reason)>,
    /// The walk that a deadline cut short.
    unfinished: Option<Walk>,
    walks: u32,
    /// When the last whole refresh began. `None` during the first, which reports no changes.
    last_refresh: Option<SystemTime>,
    changes: Vec<Change>,
}

/// Why a path is looked at.
#[derive(Clone, Copy, PartialEq)]
enum Reason {
    /// An event named it.
    Touched,
    /// Something above it was touched.
    Below,
    /// No events can be relied on.
    Unwatched,
}

/// A comparison of one path, and of all below it, with the disk.
struct Walk {
    top: PathBuf,
    reason: Reason,
    began: SystemTime,
    /// The folders that are still to be listed.
    folders: Vec<(PathBuf, Entry)>,
}

impl Scanner {
    pub(super) fn refresh(&mut self, vfs: &Vfs, deadline: &Deadline) -> Outcome<()> {
        self.work_off_queue(vfs, deadline)?;
        let began = SystemTime::now();
        if self.walks == 0 {
            self.watcher = Watcher::new();
        }
        if !self.queue_touched(vfs) {
            lock(&vfs.index).is_overfull = false;
            self.queue.push_back((vfs.root.path().to_owned(), Reason::Unwatched));
        }
        self.work_off_queue(vfs, deadline)?;
        self.removed.clear();
        self.last_refresh = Some(began);
        self.update_tracked(vfs);
        Ok(())
    }

    pub(super) fn refresh_paths(&mut self, vfs: &Vfs, paths: &BTreeSet<PathBuf>, deadline: &Deadline) -> Outcome<()> {
        if self.watcher.is_some() {
            return self.refresh(vfs, deadline);
        }
        self.queue.extend(
            paths.iter().filter(|path| entry(vfs, path).is_some()).map(|path| (path.clone(), Reason::Unwatched)),
        );
        self.work_off_queue(vfs, deadline)
    }

    /// A server knows a file by the path through which it reached it, so each change is given under every path.
    pub(super) fn take_changes(&mut self) -> Vec<Change> {
        let mut changes = std::mem::take(&mut self.changes);
        for change in &mut changes {
            change.is_unwatched = self.watcher.is_none();
        }
        let mut through_links = Vec::new();
        for (link, folder) in &self.folder_links {
            for change in &changes {
                if let Ok(below) = change.path.strip_prefix(folder) {
                    through_links.push(Change { path: link.join(below), ..change.clone() });
                }
            }
        }
        changes.append(&mut through_links);
        changes
    }

    /// Queues what the watcher saw. False if that may not be all.
    fn queue_touched(&mut self, vfs: &Vfs) -> bool {
        let Some(watcher) = &mut self.watcher else { return false };
        let Some(touched) = watcher.drain() else {
            log::info!("the watcher's events were lost: this call walks the workspace");
            return false;
        };
        let root = vfs.root.path();
        let stamp = fs::metadata(root).ok().map(|metadata| Stamp::of_entry(&metadata));
        let is_same_root = stamp.is_some() && stamp == entry(vfs, root).map(|entry| entry.stamp);
        if !is_same_root || lock(&vfs.index).is_overfull {
            return false;
        }
        self.removed = touched.removed;
        for path in touched.paths {
            let steered = path.parent().filter(|_| vfs.rules.steers_walk(&path)).map(Path::to_owned);
            self.queue.push_back((path, Reason::Touched));
            self.queue.extend(steered.map(|folder| (folder, Reason::Below)));
        }
        self.queue.extend(self.links.iter().map(|link| (link.clone(), Reason::Unwatched)));
        self.queue.extend(self.ignore_rules.outdated().into_iter().map(|top| (top, Reason::Below)));
        true
    }

    fn work_off_queue(&mut self, vfs: &Vfs, deadline: &Deadline) -> Outcome<()> {
        while let Some(mut walk) = self.unfinished.take().or_else(|| self.begin_walk(vfs)) {
            while let Some((folder, parent)) = walk.folders.pop() {
                for (child, metadata) in self.list(vfs, &folder, parent.role) {
                    self.visit(vfs, &mut walk, child, &metadata, Some(parent));
                }
                if let Err(interrupt) = deadline.check(ACTIVITY) {
                    self.unfinished = Some(walk);
                    return Err(interrupt);
                }
            }
            let index = lock(&vfs.index);
            let unseen = index.under(&walk.top).filter(|(_, entry)| entry.walk != self.walks);
            let unseen: Vec<PathBuf> = unseen.map(|(path, _)| path.to_owned()).collect();
            drop(index);
            for path in unseen {
                self.remove(vfs, &path);
            }
            self.last_refresh.get_or_insert(walk.began);
        }
        Ok(())
    }

    /// Visits the next path of the queue.
    fn begin_walk(&mut self, vfs: &Vfs) -> Option<Walk> {
        while let Some((top, reason)) = self.queue.pop_front() {
            let parent = top.parent().and_then(|folder| entry(vfs, folder));
            if parent.is_none() && top != vfs.root.path() {
                continue;
            }
            self.walks = self.walks.wrapping_add(1).max(1);
            let mut walk = Walk { top: top.clone(), reason, began: SystemTime::now(), folders: Vec::new() };
            match fs::symlink_metadata(&top) {
                Ok(metadata) => self.visit(vfs, &mut walk, top, &metadata, parent),
                Err(_) if entry(vfs, &top).is_none() && parent.is_some_and(|parent| parent.role == Role::Folder) => {
                    // It came and went, but a server may have read it meanwhile.
                    lock(&vfs.index).count(&top);
                    self.changes.push(Change::between(&top, None, None));
                }
                Err(_) => {}
            }
            if reason == Reason::Touched {
                walk.reason = Reason::Below;
            }
            return Some(walk);
        }
        None
    }

    fn list(&mut self, vfs: &Vfs, folder: &Path, role: Role) -> Vec<(PathBuf, Metadata)> {
        // Watch first: what is created after the listing then has an event.
        if self.watcher.as_mut().is_some_and(|watcher| !watcher.watch(folder)) {
            log::info!("cannot watch {folder:?}: every call will walk the workspace");
            self.watcher = None;
        }
        if role == Role::Folder {
            self.ignore_rules.load(&vfs.root, folder);
        }
        lock(&vfs.index).unreadable.remove(folder);
        list_with_metadata(vfs, folder).unwrap_or_else(|error| {
            if !is_gone(&error) {
                lock(&vfs.index).unreadable.insert(folder.to_owned());
            }
            Vec::new()
        })
    }

    /// Records one path, and adds it to the walk if it is a folder to enter.
    fn visit(&mut self, vfs: &Vfs, walk: &mut Walk, path: PathBuf, metadata: &Metadata, parent: Option<Entry>) {
        let Some(role) = parent.map_or(Some(Role::Folder), |parent| vfs.rules.role(&path, metadata, parent.role))
        else {
            return;
        };
        let mut known = entry(vfs, &path);
        if known.take_if(|known| known.role != role).is_some() {
            self.remove(vfs, &path);
        }
        let mut stamp = Stamp::of_entry(metadata);
        if role == Role::File && (metadata.is_symlink() || metadata.nlink() > 1) {
            stamp = self.follow_link(vfs, &path).unwrap_or(stamp);
        }
        let matches_ignore_rule = parent
            .is_some_and(|parent| parent.matches_ignore_rule || self.ignore_rules.matches(&path, metadata.is_dir()));
        let mut new = Entry {
            role,
            stamp,
            content: None,
            is_stamp_untrusted: stamp.is_too_recent_to_trust(walk.began),
            walk: self.walks,
            matches_ignore_rule,
            created: known.map_or(0, |known| known.created),
            changed: known.map_or(0, |known| known.changed),
        };
        if role.is_entered() {
            // A folder that is made again often gets its old inode.
            new.content = metadata.created().ok().and_then(|made| NonZeroU64::new(fingerprint(made)));
            if known.is_some_and(|known| known.content != new.content) {
                self.removed.insert(path.clone());
            }
        }
        let was_absent =
            known.is_some() && !self.removed.is_empty() && path.ancestors().any(|above| self.removed.contains(above));
        let has_changed = !role.is_entered() && (self.differs(vfs, &path, known, &mut new, walk.reason) || was_absent);

        let mut index = lock(&vfs.index);
        if known.is_none() && index.entries.len() >= limits::TRACKED_ENTRIES {
            index.is_overfull = true;
            return;
        }
        if known.is_some_and(|known| known.matches_ignore_rule != matches_ignore_rule) {
            index.note_ignore_change();
        }
        self.must_read_git_index |= matches_ignore_rule && known.is_none_or(|known| !known.matches_ignore_rule);
        if let Some(last_refresh) = self.last_refresh.filter(|_| has_changed) {
            let mut change = Change { was_absent, ..change_of(&path, known, Some(new)) };
            // A file in a folder that was moved into place keeps even its ctime.
            change.arrived = change.arrived.max(nanoseconds(last_refresh));
            new.changed = index.count_change(&change, &new, vfs.rules);
            if change.kind == ChangeKind::Created {
                new.created = new.changed;
            }
            self.changes.push(change);
        }
        index.entries.insert(path.as_path().into(), new);
        if role.is_entered() {
            walk.folders.push((path, new));
        }
    }

    /// Remembers a link, and gives its target's stamp.
    fn follow_link(&mut self, vfs: &Vfs, link: &Path) -> Option<Stamp> {
        self.links.insert(link.to_owned());
        self.folder_links.remove(link);
        let target = fs::metadata(link).ok()?;
        if target.is_dir()
            && let Ok(folder) = vfs.root.resolve(link)
            && !link.starts_with(&folder)
        {
            self.folder_links.insert(link.to_owned(), folder);
        }
        Some(Stamp::of_entry(&target))
    }

    /// Whether a file has changed. Where its stamp cannot say, its content does, and is noted in `new`.
    fn differs(&self, vfs: &Vfs, path: &Path, known: Option<Entry>, new: &mut Entry, reason: Reason) -> bool {
        let has_moved = known.is_none_or(|known| Stamp { ctime: new.stamp.ctime, ..known.stamp } != new.stamp);
        let is_in_doubt = known.is_some_and(|known| {
            known.stamp.ctime != new.stamp.ctime
                || reason == Reason::Touched
                || (reason == Reason::Unwatched && known.is_stamp_untrusted)
        });
        if let Some(known) = known.filter(|_| !has_moved && !is_in_doubt) {
            new.content = known.content;
            new.is_stamp_untrusted = known.is_stamp_untrusted;
            return false;
        }
        let is_watched = self.watcher.is_some() && !self.links.contains(path);
        let is_worth_reading = is_in_doubt || reason == Reason::Touched || (new.is_stamp_untrusted && !is_watched);
        if is_worth_reading && new.stamp.size <= FINGERPRINTED_BYTES {
            new.content = vfs.root.read_bytes(path).ok().and_then(|bytes| NonZeroU64::new(fingerprint(bytes)));
        }
        has_moved || new.content.is_none() || known.is_some_and(|known| known.content != new.content)
    }

    fn remove(&mut self, vfs: &Vfs, path: &Path) {
        let mut index = lock(&vfs.index);
        let Some(removed) = index.entries.remove(path) else { return };
        if removed.role.is_entered() {
            if let Some(watcher) = &mut self.watcher {
                watcher.unwatch(path);
            }
            self.ignore_rules.forget(path);
            index.unreadable.remove(path);
        } else {
            self.links.remove(path);
            self.folder_links.remove(path);
            let change = change_of(path, Some(removed), None);
            index.count_change(&change, &removed, vfs.rules);
            self.changes.push(change);
        }
    }

    fn update_tracked(&mut self, vfs: &Vfs) {
        if !std::mem::take(&mut self.must_read_git_index) && !self.ignore_rules.has_new_index() {
            return;
        }
        let matches_rule = |path: &Path| entry(vfs, path).is_some_and(|entry| entry.matches_ignore_rule);
        let tracked = self.ignore_rules.tracked(&vfs.root, matches_rule);
        let mut index = lock(&vfs.index);
        if tracked != index.tracked {
            index.tracked = tracked;
            index.note_ignore_change();
        }
    }
}

fn entry(vfs: &Vfs, path: &Path) -> Option<Entry> {
    lock(&vfs.index).entries.get(path).copied()
}

fn change_of(path: &Path, before: Option<Entry>, after: Option<Entry>) -> Change {
    let is_package = after.or(before).is_some_and(|entry| entry.role == Role::Package);
    let is_ignored = !is_package && after.or(before).is_some_and(|entry| entry.matches_ignore_rule);
    Change {
        is_package,
        is_ignored,
        ..Change::between(path, before.map(|entry| entry.stamp), after.map(|entry| entry.stamp))
    }
}

fn list_with_metadata(vfs: &Vfs, folder: &Path) -> io::Result<Vec<(PathBuf, Metadata)>> {
    let mut children = Vec::new();
    for child in vfs.root.list(folder, limits::TRACKED_ENTRIES + 1)? {
        match fs::symlink_metadata(&child) {
            Ok(metadata) => children.push((child, metadata)),
            Err(error) if is_gone(&error) => {}
            Err(error) => return Err(error),
        }
    }
    Ok(children)
}

/// Whether a path was removed, or a folder on it replaced, since it was seen.
fn is_gone(error: &io::Error) -> bool {
    matches!(error.raw_os_error().map(Errno::from_raw), Some(Errno::ENOENT | Errno::ENOTDIR | Errno::ELOOP))
}
