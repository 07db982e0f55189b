//! Says which paths were touched, where the system can.

use std::collections::BTreeSet;
use std::path::PathBuf;

#[cfg(target_os = "linux")]
mod inotify;
#[cfg(target_os = "linux")]
pub(crate) use inotify::Watcher;

#[derive(Default)]
pub(crate) struct Touched {
    pub(crate) paths: BTreeSet<PathBuf>,
    /// Those of them that were deleted or moved away, whether or not they are back.
    pub(crate) removed: BTreeSet<PathBuf>,
}

/// No other system queues its events before the write returns, so there every call walks.
#[cfg(not(target_os = "linux"))]
pub(crate) enum Watcher {}

#[cfg(not(target_os = "linux"))]
impl Watcher {
    pub(crate) fn new() -> Option<Watcher> {
        None
    }

    pub(crate) fn watch(&mut self, _: &std::path::Path) -> bool {
        match *self {}
    }

    pub(crate) fn unwatch(&mut self, _: &std::path::Path) {
        match *self {}
    }

    pub(crate) fn has_events(&self) -> bool {
        match *self {}
    }

    pub(crate) fn drain(&mut self) -> Option<Touched> {
        match *self {}
    }
}
