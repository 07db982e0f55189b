//! The recent changes on disk, in order. A generation is a count of changes, so it marks a place in this log.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, VecDeque};
use std::path::PathBuf;

use crate::limits;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ChangeKind {
    Created,
    Changed,
    Deleted,
}

#[derive(Clone, Debug)]
pub(crate) struct Change {
    pub(crate) path: PathBuf,
    pub(crate) kind: ChangeKind,
    /// Whether this is an installed package, not a file of the project.
    pub(crate) is_package: bool,
    /// Times are nanoseconds since 1970.
    pub(crate) mtime: i64,
    pub(super) former_mtime: Option<i64>,
    /// The earliest that this content can have been at this path.
    pub(crate) arrived: i64,
}

impl Change {
    /// Whether a server that goes by the mtime would miss this.
    pub(crate) fn kept_mtime(&self) -> bool {
        self.kind == ChangeKind::Changed && self.former_mtime == Some(self.mtime)
    }

    fn then(&self, later: &Change) -> Change {
        let kind = match (self.kind, later.kind) {
            (_, ChangeKind::Deleted) => ChangeKind::Deleted,
            _ if self.former_mtime.is_none() => ChangeKind::Created,
            _ => ChangeKind::Changed,
        };
        Change { kind, former_mtime: self.former_mtime, ..later.clone() }
    }
}

#[derive(Default)]
pub(super) struct Log {
    recent: VecDeque<Change>,
    generation: u64,
}

impl Log {
    pub(super) fn generation(&self) -> u64 {
        self.generation
    }

    pub(super) fn push(&mut self, change: Change) {
        if self.recent.len() == limits::CHANGE_LOG {
            self.recent.pop_front();
        }
        self.recent.push_back(change);
        self.generation += 1;
    }

    /// One change for each path, or `None` if the log no longer reaches back that far.
    pub(super) fn since(&self, generation: u64) -> Option<Vec<Change>> {
        let behind = usize::try_from(self.generation.saturating_sub(generation)).ok()?;
        let mut net = BTreeMap::new();
        for change in self.recent.range(self.recent.len().checked_sub(behind)?..) {
            match net.entry(&change.path) {
                Entry::Vacant(first) => drop(first.insert(change.clone())),
                Entry::Occupied(mut earlier) => drop(earlier.insert(earlier.get().then(change))),
            }
        }
        Some(net.into_values().collect())
    }
}
