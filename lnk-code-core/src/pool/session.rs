//! A server together with its dialect, and how far it has been told of the disk.

use std::collections::HashMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use crate::dialect::{Cover, Dialect, Known, Reaction};
use crate::files::{Change, Tree};
use crate::query::Outline;
use crate::server::Server;
use crate::sync::lock;

pub(crate) struct Session {
    pub(crate) server: Server,
    pub(crate) dialect: Box<dyn Dialect>,
    pub(crate) known: &'static Known,
    /// What the dialect has said of each file since the last change.
    pub(crate) covers: Mutex<HashMap<PathBuf, Cover>>,
    pub(crate) outlines: Mutex<HashMap<PathBuf, Arc<Outline>>>,
    /// The generation of the disk that the server has taken in.
    synced: AtomicU64,
    root_inode: Option<u64>,
}

/// What an answer says of a server. Unlike the session, it keeps no pipe open and no diagnostics in memory.
pub(crate) struct Profile {
    pub(crate) name: String,
    pub(crate) known: &'static Known,
    pub(crate) command: Vec<String>,
    pub(crate) version: Option<String>,
    pub(crate) has_started: bool,
}

/// What it takes to bring a server up to date.
pub(super) enum Need {
    Nothing,
    Sync { changes: Vec<Change>, generation: u64, reload: bool },
    Restart,
}

impl Session {
    pub(super) fn new(server: Server, dialect: Box<dyn Dialect>, known: &'static Known, generation: u64) -> Session {
        let (covers, outlines) = Default::default();
        let root_inode = inode(&server.root);
        Session { server, dialect, known, covers, outlines, synced: generation.into(), root_inode }
    }

    /// `arrived` is when the call came: a project that failed to load before then is loaded again, once.
    pub(super) fn need(&self, tree: &Mutex<Tree>, arrived: Instant) -> Need {
        let (changes, generation) = {
            let tree = lock(tree);
            (tree.changes_since(self.synced.load(Ordering::SeqCst)), tree.generation())
        };
        let (is_outdated, reload) = {
            let state = self.server.state();
            (
                state.ending.is_some() || state.have_packages_changed(),
                state.load_failed.is_some_and(|failed| failed < arrived),
            )
        };
        // A root that was deleted and made again leaves the server in a folder that is no more.
        let is_outdated = is_outdated || self.server.is_stale() || inode(&self.server.root) != self.root_inode;
        let Some(mut changes) = changes.filter(|_| !is_outdated) else { return Need::Restart };
        let mut strongest = Reaction::Ignore;
        changes.retain(|change| {
            let reaction = self.dialect.reaction(&self.server, change);
            strongest = strongest.max(reaction);
            reaction != Reaction::Ignore || self.server.is_open(&change.path)
        });
        if strongest == Reaction::Restart {
            Need::Restart
        } else if reload || !changes.is_empty() {
            Need::Sync { changes, generation, reload }
        } else {
            self.synced.fetch_max(generation, Ordering::SeqCst);
            Need::Nothing
        }
    }

    pub(super) fn profile(&self) -> Profile {
        let server = &self.server;
        Profile {
            name: server.name.clone(),
            known: self.known,
            command: server.spec.command.clone(),
            version: server.version(),
            has_started: server.identity().is_some(),
        }
    }

    pub(super) fn note_synced(&self, generation: u64) {
        lock(&self.covers).clear();
        self.synced.fetch_max(generation, Ordering::SeqCst);
    }

    pub(crate) fn synced(&self) -> u64 {
        self.synced.load(Ordering::SeqCst)
    }
}

fn inode(path: &Path) -> Option<u64> {
    path.metadata().ok().map(|metadata| metadata.ino())
}
