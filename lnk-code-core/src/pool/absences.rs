//! Notices a file that went and came back around a tool's work.
//!
//! A server reads the disk as it works. If it finds other than what it was told, the events that follow do not put it
//! right: each of those tried has then kept a false "cannot find module" for good. So it is started again. A file that
//! goes and comes back while the tool is idle, as in a checkout, costs nothing, unless no watcher can say so.

use std::collections::HashMap;
use std::path::PathBuf;

use crate::base::limits;
use crate::vfs::{Change, ChangeKind};

/// The files that are gone, each with whether the tool was working when it went.
#[derive(Default)]
pub(super) struct Absences(HashMap<PathBuf, bool>);

impl Absences {
    /// Takes in a change, and says whether the tool may have been misled.
    pub(super) fn misleads(&mut self, change: &Change, is_working: bool) -> bool {
        if change.kind == ChangeKind::Deleted {
            *self.0.entry(change.path.clone()).or_default() |= is_working;
            return self.0.len() > limits::PENDING_IGNORED_CHANGES;
        }
        match self.0.remove(&change.path) {
            Some(was_working) => was_working || is_working,
            None => change.was_absent && is_working,
        }
    }
}
