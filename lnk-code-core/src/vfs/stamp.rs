//! The metadata that shows whether a file has changed.

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

/// The coarsest file systems keep time in steps this long, so a second write within it may leave the same stamp.
const CLOCK_STEP: Duration = Duration::from_secs(2);

/// The clock that stamps files runs up to this far behind the one that we read.
const KERNEL_TICK: Duration = Duration::from_millis(10);

/// Times are nanoseconds since 1970.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Stamp {
    pub(super) size: u64,
    pub(super) inode: u64,
    pub(super) mtime: i64,
    pub(super) ctime: i64,
}

impl Stamp {
    /// For the index, where a folder's stamp says only which folder it is.
    pub(super) fn of_entry(metadata: &Metadata) -> Stamp {
        if !metadata.is_dir() {
            return Stamp::of(metadata);
        }
        // A package's own times move whenever its interpreter caches something in it.
        Stamp { inode: metadata.ino(), mtime: metadata.created().map_or(0, nanoseconds), ..Stamp::default() }
    }

    /// Follows links. `None` if nothing is there.
    pub(super) fn at(path: &Path) -> Option<Stamp> {
        path.metadata().ok().map(|metadata| Stamp::of(&metadata))
    }

    fn of(metadata: &Metadata) -> Stamp {
        let join = |seconds: i64, nanos: i64| seconds.saturating_mul(1_000_000_000).saturating_add(nanos);
        Stamp {
            size: metadata.len(),
            inode: metadata.ino(),
            mtime: join(metadata.mtime(), metadata.mtime_nsec()),
            ctime: join(metadata.ctime(), metadata.ctime_nsec()),
        }
    }

    /// Whether the file may have been written after `time`.
    pub(super) fn may_be_after(&self, time: SystemTime) -> bool {
        let has_whole_seconds = self.ctime % 1_000_000_000 == 0;
        self.ctime > nanoseconds(time - if has_whole_seconds { CLOCK_STEP } else { KERNEL_TICK })
    }

    pub(super) fn is_too_recent_to_trust(&self, now: SystemTime) -> bool {
        self.ctime > nanoseconds(now - CLOCK_STEP)
    }
}

pub(crate) fn nanoseconds(time: SystemTime) -> i64 {
    time.duration_since(UNIX_EPOCH).map_or(0, |since| i64::try_from(since.as_nanos()).unwrap_or(i64::MAX))
}
