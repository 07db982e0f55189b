//! One run of a tool, and the changes on disk that it has yet to be told of.

use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use super::absences::Absences;
use crate::base::sync::lock;
use crate::extension::{Checker, Need, Reaction};
use crate::vfs::{Change, ChangeSet, Input, ReadSet, Subscriber, Vfs};

pub(super) struct Instance {
    pub(super) read_set: Arc<ReadSet>,
    root: Arc<Path>,
    root_inode: Option<u64>,
    checker: Mutex<Option<Arc<dyn Checker>>>,
    pending: Mutex<Pending>,
    /// The actor's count of the work under way.
    work: Arc<AtomicUsize>,
}

#[derive(Default)]
struct Pending {
    changes: ChangeSet,
    absences: Absences,
    must_restart: bool,
    /// Until the tool has started, it is not known which changes matter, so all are kept.
    has_started: bool,
    /// Whether the actor has taken changes, and the tool may not have them yet.
    is_syncing: bool,
    /// The revision of the disk that it was last brought up to.
    revision: u64,
}

/// What it takes to bring a tool up to date.
pub(super) enum Update {
    Sync { changes: Vec<Change>, reload: bool },
    Restart,
}

impl Instance {
    /// It hears of every change from now on, so make it before the tool reads anything.
    pub(super) fn new(vfs: &Arc<Vfs>, root: Arc<Path>, work: Arc<AtomicUsize>) -> Arc<Instance> {
        let read_set = Arc::new(ReadSet::new(vfs.clone()));
        let root_inode = inode(&root);
        let pending = Mutex::new(Pending { revision: vfs.revision(), ..Pending::default() });
        let instance = Arc::new(Instance { read_set, root, root_inode, checker: Mutex::default(), pending, work });
        let subscriber: Arc<dyn Subscriber> = instance.clone();
        vfs.subscribe(Arc::downgrade(&subscriber));
        instance
    }

    /// `None` until its process runs.
    pub(super) fn checker(&self) -> Option<Arc<dyn Checker>> {
        lock(&self.checker).clone()
    }

    pub(super) fn set_checker(&self, checker: Arc<dyn Checker>) {
        *lock(&self.checker) = Some(checker);
    }

    pub(super) fn has_started(&self) -> bool {
        lock(&self.pending).has_started
    }

    pub(super) fn revision(&self) -> u64 {
        lock(&self.pending).revision
    }

    pub(super) fn note_started(&self) {
        let mut pending = lock(&self.pending);
        pending.has_started = true;
        let meanwhile = pending.changes.take();
        self.add(&mut pending, &meanwhile);
    }

    /// Whether the tool has taken in the disk, and can answer a call that arrived at this time.
    pub(super) fn is_up_to_date(&self, asked_at: Instant) -> bool {
        let need = self.need(asked_at);
        let pending = lock(&self.pending);
        need == Need::Nothing && pending.has_started && !pending.is_syncing && pending.changes.is_empty()
    }

    /// Whether work that is under way describes the disk as it is, and the tool can finish it.
    pub(super) fn is_work_current(&self) -> bool {
        self.poll_read_set();
        let has_failed = self.checker().is_some_and(|checker| checker.fault().is_some());
        let pending = lock(&self.pending);
        !has_failed && !pending.must_restart && pending.changes.is_empty()
    }

    /// Call [`finish_update`](Self::finish_update) once the tool has it.
    pub(super) fn begin_update(&self, asked_at: Instant, revision: u64) -> Update {
        let need = self.need(asked_at);
        if need == Need::Restart {
            return Update::Restart;
        }
        let mut pending = lock(&self.pending);
        pending.revision = revision;
        pending.is_syncing = need == Need::Reload || !pending.changes.is_empty();
        Update::Sync { changes: pending.changes.take(), reload: need == Need::Reload }
    }

    /// A tool that failed to take changes in has lost them, so it must start again.
    pub(super) fn finish_update(&self, has_succeeded: bool) {
        let mut pending = lock(&self.pending);
        pending.is_syncing = false;
        pending.must_restart |= !has_succeeded;
    }

    fn need(&self, asked_at: Instant) -> Need {
        self.poll_read_set();
        // A root that was deleted and made again leaves the tool in a folder that is no more.
        if lock(&self.pending).must_restart || inode(&self.root) != self.root_inode {
            return Need::Restart;
        }
        self.checker().map_or(Need::Restart, |checker| checker.need(asked_at))
    }

    /// Under the lock, so that no other caller finds the changes neither there nor here.
    fn poll_read_set(&self) {
        let mut pending = lock(&self.pending);
        self.add(&mut pending, &self.read_set.take_changes());
    }

    fn add(&self, pending: &mut Pending, changes: &[Change]) {
        let checker = self.checker().filter(|_| pending.has_started);
        let is_working = self.work.load(Ordering::SeqCst) > 0;
        for change in changes {
            if pending.must_restart {
                break;
            }
            let own = checker.as_ref().map_or(Reaction::Sync, |checker| checker.reaction(change));
            let reaction = match self.read_set.get(&change.path) {
                Some(Input::Configuration) => Reaction::Restart,
                Some(Input::Source) => own.max(Reaction::Sync),
                None => own,
            };
            let mut is_misled = false;
            if reaction == Reaction::Sync {
                is_misled = pending.absences.misleads(change, is_working || change.is_unwatched);
                pending.changes.insert(change.clone());
            }
            let is_too_many = pending.has_started && pending.changes.is_too_many();
            pending.must_restart = reaction == Reaction::Restart || is_too_many || is_misled;
        }
        if pending.must_restart {
            pending.changes = ChangeSet::default();
        }
    }
}

impl Subscriber for Instance {
    fn on_changes(&self, changes: &[Change]) {
        self.add(&mut lock(&self.pending), changes);
    }
}

fn inode(path: &Path) -> Option<u64> {
    path.metadata().ok().map(|metadata| metadata.ino())
}
