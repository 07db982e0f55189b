//! Says which paths were touched, where the system can.

#[cfg(target_os = "linux")]
mod inotify;
#[cfg(target_os = "linux")]
pub(crate) use inotify::Watcher;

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

    pub(crate) fn drain(&mut self) -> Option<std::collections::BTreeSet<std::path::PathBuf>> {
        match *self {}
    }
}
