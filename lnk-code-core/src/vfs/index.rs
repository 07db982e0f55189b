//! What is known of each path under the workspace root. The scanner writes this, and snapshots read it.

use std::collections::{BTreeMap, BTreeSet, HashSet, VecDeque};
use std::num::NonZeroU64;
use std::ops::Bound;
use std::path::{Path, PathBuf};

use super::changes::{Change, ChangeKind};
use super::rules::{Role, WalkRules};
use super::stamp::Stamp;
use crate::api::origin::Origin;
use crate::base::limits;

#[derive(Default)]
pub(super) struct Index {
    pub(super) entries: BTreeMap<Box<Path>, Entry>,
    /// Counts the changes since the first walk.
    pub(super) changes: u64,
    /// The paths of the last few of those, the latest last, so that following an edit need not visit every entry.
    pub(super) recent: VecDeque<PathBuf>,
    /// How many of those the subscribers have been told of. A snapshot never claims more.
    pub(super) revision: u64,
    /// The revision of the last change that a user would call an edit: not a write to an ignored log file.
    pub(super) last_edit: u64,
    /// The revision of the last such edit to a package, or to a file that git ignores.
    pub(super) last_shared_change: u64,
    /// The last revision at which a file came or went, or became ignored or tracked.
    pub(super) last_listing_change: u64,
    /// The last revision at which a file became ignored, or ceased to be.
    pub(super) last_ignore_change: u64,
    /// What git tracks although an ignore rule matches it, with the folders above.
    pub(super) tracked: HashSet<PathBuf>,
    /// The folders that could not be listed.
    pub(super) unreadable: BTreeSet<PathBuf>,
    pub(super) is_overfull: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Entry {
    pub(super) role: Role,
    pub(super) stamp: Stamp,
    /// A fingerprint of the bytes, where the stamp alone might not show the next change. For a folder, of when
    /// it was made.
    pub(super) content: Option<NonZeroU64>,
    pub(super) is_stamp_untrusted: bool,
    /// The last walk that saw it.
    pub(super) walk: u32,
    pub(super) matches_ignore_rule: bool,
    pub(super) created: u64,
    pub(super) changed: u64,
}

/// A file or a folder, as a snapshot gives it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct FileInfo {
    pub(crate) is_file: bool,
    /// Whether git ignores it. It never ignores what it tracks.
    pub(crate) is_ignored: bool,
    /// The revisions at which it appeared, and last changed. Zero is "before the first walk".
    pub(crate) created: u64,
    pub(crate) changed: u64,
    pub(crate) size: u64,
    /// Nanoseconds since 1970.
    pub(crate) mtime: i64,
    pub(crate) ctime: i64,
}

impl FileInfo {
    /// Whether the file at this path may differ from the origin's.
    pub(crate) fn is_written_since(&self, path: &Path, origin: &Origin) -> bool {
        let stamp = Stamp { ctime: self.ctime, ..Stamp::default() };
        self.changed > origin.revision
            || origin.since.is_some_and(|since| stamp.may_be_after(since))
            || origin.differing.contains(path)
    }
}

impl Index {
    /// `path` and all that is below it, in order.
    pub(super) fn under<'a>(&'a self, path: &'a Path) -> impl Iterator<Item = (&'a Path, &'a Entry)> {
        let from = self.entries.range::<Path, _>((Bound::Included(path), Bound::Unbounded));
        from.map(|(path, entry)| (&**path, entry)).take_while(move |(below, _)| below.starts_with(path))
    }

    pub(super) fn info(&self, path: &Path, entry: &Entry) -> FileInfo {
        FileInfo {
            is_file: entry.role == Role::File,
            is_ignored: entry.matches_ignore_rule && !self.tracked.contains(path),
            created: entry.created,
            changed: entry.changed,
            size: entry.stamp.size,
            mtime: entry.stamp.mtime,
            ctime: entry.stamp.ctime,
        }
    }

    /// The paths that changed after a revision. `None` if that is too long ago.
    pub(super) fn changes_since(&self, revision: u64) -> Option<impl Iterator<Item = &PathBuf>> {
        let first = self.recent.len().checked_sub((self.changes - revision) as usize)?;
        Some(self.recent.range(first..))
    }

    pub(super) fn count(&mut self, path: &Path) {
        self.changes += 1;
        if self.recent.len() == limits::RECENT_CHANGES {
            self.recent.pop_front();
        }
        self.recent.push_back(path.to_owned());
    }

    /// Gives the change a revision.
    pub(super) fn count_change(&mut self, change: &Change, entry: &Entry, rules: &WalkRules) -> u64 {
        self.count(&change.path);
        if change.kind != ChangeKind::Changed {
            self.last_listing_change = self.changes;
        }
        let is_ignored = self.info(&change.path, entry).is_ignored;
        let is_shared = change.is_package || (is_ignored && (rules.is_source)(&change.path));
        if is_shared {
            self.last_shared_change = self.changes;
        }
        if is_shared || !is_ignored {
            self.last_edit = self.changes;
        }
        self.changes
    }

    pub(super) fn note_ignore_change(&mut self) {
        self.count(Path::new(""));
        self.last_listing_change = self.changes;
        self.last_ignore_change = self.changes;
    }
}
