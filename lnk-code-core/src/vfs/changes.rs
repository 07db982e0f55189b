//! A change on disk, and the net effect of several.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::stamp::Stamp;
use crate::base::limits;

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
    /// Whether a rule of git's ignores it, as it does what a build writes.
    pub(crate) is_ignored: bool,
    /// Whether it was gone for a while since the last look, and is back. A walk tells that only of a whole folder.
    pub(crate) was_absent: bool,
    /// Whether no watcher runs, so that it may have happened at any time since the last walk.
    pub(crate) is_unwatched: bool,
    /// Times are nanoseconds since 1970.
    pub(crate) mtime: i64,
    /// `None` if nothing was known to be at this path.
    pub(super) former_mtime: Option<i64>,
    /// The earliest that this content can have been at this path.
    pub(crate) arrived: i64,
}

impl Change {
    pub(super) fn between(path: &Path, before: Option<Stamp>, after: Option<Stamp>) -> Change {
        let kind = match (before, after) {
            (_, None) => ChangeKind::Deleted,
            (None, Some(_)) => ChangeKind::Created,
            (Some(_), Some(_)) => ChangeKind::Changed,
        };
        let Stamp { mtime, ctime: arrived, .. } = after.unwrap_or_default();
        let former_mtime = before.map(|stamp| stamp.mtime);
        Change {
            path: path.to_owned(),
            kind,
            is_package: false,
            is_ignored: false,
            was_absent: false,
            is_unwatched: false,
            mtime,
            former_mtime,
            arrived,
        }
    }

    /// An edit that is not on disk, and so has no times.
    pub(crate) fn unsaved(path: &Path) -> Change {
        Change { kind: ChangeKind::Changed, ..Change::between(path, None, None) }
    }

    /// Whether a server that goes by the mtime would miss this.
    pub(crate) fn kept_mtime(&self) -> bool {
        self.kind == ChangeKind::Changed && self.former_mtime == Some(self.mtime)
    }
}

/// One change for each path.
#[derive(Default)]
pub(crate) struct ChangeSet {
    by_path: BTreeMap<PathBuf, Change>,
    ignored: usize,
}

impl ChangeSet {
    pub(crate) fn insert(&mut self, mut change: Change) {
        if let Some(earlier) = self.by_path.get(&change.path) {
            change.former_mtime = earlier.former_mtime;
            if change.kind != ChangeKind::Deleted {
                change.kind = if earlier.former_mtime.is_none() { ChangeKind::Created } else { ChangeKind::Changed };
            }
        } else if change.is_ignored {
            self.ignored += 1;
        }
        self.by_path.insert(change.path.clone(), change);
    }

    /// Whether a tool had better start afresh than take these in. Few of a build's outputs mean any work for it.
    pub(crate) fn is_too_many(&self) -> bool {
        self.by_path.len() - self.ignored > limits::PENDING_CHANGES || self.ignored > limits::PENDING_IGNORED_CHANGES
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.by_path.is_empty()
    }

    /// Empties the set, and gives its changes in the order of their paths.
    pub(crate) fn take(&mut self) -> Vec<Change> {
        std::mem::take(self).by_path.into_values().collect()
    }
}
