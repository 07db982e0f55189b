//! The files of a workspace: confined reads, an index that follows the disk, and word search.
//!
//! A call begins with [`Vfs::refresh`], which catches up with the disk and tells each [`Subscriber`] what changed. It
//! then reads only through its [`Snapshot`]. A [`ReadSet`] follows the files that one tool has read, wherever they
//! are. An [`Overlay`] describes another tree, such as a git [`Revision`], and [`write_view`] lays it out for tools to
//! read. Nothing here knows a language: [`WalkRules`] says which folders to skip.

mod changes;
mod gitignore;
mod grep;
mod index;
mod overlay;
mod read_set;
mod revision;
mod root;
mod rules;
mod scanner;
mod snapshot;
mod source;
mod stamp;
#[cfg(test)]
pub(crate) mod tests;
mod view;
mod watch;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, Weak};
use std::time::SystemTime;

pub(crate) use self::changes::{Change, ChangeKind, ChangeSet};
pub(crate) use self::grep::Pattern;
use self::grep::WordCache;
use self::index::Index;
pub(crate) use self::overlay::{Content, Overlay};
use self::read_set::ExternalWatcher;
pub(crate) use self::read_set::{Input, ReadSet};
pub(crate) use self::revision::{Repository, Revision};
pub(crate) use self::root::Root;
pub(crate) use self::rules::{FolderRules, WalkRules};
use self::scanner::Scanner;
pub(crate) use self::snapshot::Snapshot;
pub(crate) use self::source::Source;
use self::source::SourceCache;
pub(crate) use self::stamp::nanoseconds;
pub(crate) use self::view::write_view;
use crate::base::deadline::{Deadline, Outcome};
use crate::base::exclusive::Exclusive;
use crate::base::limits;
use crate::base::sync::lock;

/// Is told of every change, before any call can see it. It must not block.
pub(crate) trait Subscriber: Send + Sync {
    fn on_changes(&self, changes: &[Change]);
}

pub(crate) struct Vfs {
    root: Root,
    rules: &'static WalkRules,
    index: Mutex<Index>,
    scanner: Exclusive<Scanner>,
    subscribers: Mutex<Vec<Weak<dyn Subscriber>>>,
    external: Mutex<ExternalWatcher>,
    sources: Mutex<SourceCache>,
    words: Mutex<WordCache>,
}

impl Vfs {
    /// Looks at nothing until the first [`refresh`](Self::refresh).
    pub(crate) fn new(root: Root, rules: &'static WalkRules) -> Arc<Vfs> {
        Arc::new(Vfs {
            root,
            rules,
            index: Mutex::default(),
            scanner: Exclusive::default(),
            subscribers: Mutex::default(),
            external: Mutex::default(),
            sources: Mutex::default(),
            words: Mutex::default(),
        })
    }

    pub(crate) fn root(&self) -> &Root {
        &self.root
    }

    pub(crate) fn revision(&self) -> u64 {
        lock(&self.index).revision
    }

    pub(crate) fn subscribe(&self, subscriber: Weak<dyn Subscriber>) {
        let mut subscribers = lock(&self.subscribers);
        subscribers.retain(|other| other.strong_count() > 0);
        subscribers.push(subscriber);
    }

    /// Takes in all that was done on disk before now. A walk that the deadline cuts short is resumed by the next call.
    pub(crate) fn refresh(self: &Arc<Self>, deadline: &Deadline) -> Outcome<Snapshot> {
        let taken = SystemTime::now();
        self.scan(deadline, |scanner| scanner.refresh(self, deadline))?;
        Ok(Snapshot::new(self.clone(), taken))
    }

    /// Tells the subscribers of what a watcher has seen. It costs nothing if that is nothing, or if there is no watcher.
    pub(crate) fn deliver_events(&self) {
        let deadline = Deadline::new(limits::RECHECK, None, None);
        // What is left over, the next call takes in.
        let _ = self.scan(&deadline, |scanner| {
            let has_events = scanner.watcher.as_ref().is_some_and(|watcher| watcher.has_events());
            if has_events { scanner.refresh(self, &deadline) } else { Ok(()) }
        });
    }

    /// The files as they were at the last refresh.
    pub(crate) fn snapshot(self: &Arc<Self>) -> Snapshot {
        Snapshot::new(self.clone(), SystemTime::now())
    }

    /// Like [`refresh`](Self::refresh), but where that would take a walk, only these paths are looked at.
    fn refresh_paths(&self, paths: &BTreeSet<PathBuf>, deadline: &Deadline) -> Outcome<()> {
        self.scan(deadline, |scanner| scanner.refresh_paths(self, paths, deadline))
    }

    fn scan(&self, deadline: &Deadline, work: impl FnOnce(&mut Scanner) -> Outcome<()>) -> Outcome<()> {
        let mut scanner = self.scanner.lock(deadline, scanner::ACTIVITY)?;
        let outcome = work(&mut scanner);
        let changes = scanner.take_changes();
        if !changes.is_empty() {
            let subscribers: Vec<_> = lock(&self.subscribers).iter().filter_map(Weak::upgrade).collect();
            for subscriber in subscribers {
                subscriber.on_changes(&changes);
            }
        }
        let mut index = lock(&self.index);
        index.revision = index.changes;
        outcome
    }
}
