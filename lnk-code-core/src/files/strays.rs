//! Open documents that no walk reaches, such as a file in `node_modules`. A server goes by the text that it was sent,
//! so it must hear of their changes too.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, Weak};
use std::time::SystemTime;

use super::Folder;
use super::entry::Stamp;
use super::log::{Change, ChangeKind};
use crate::sync::lock;

/// It has a lock of its own, so that opening a document never waits for a walk.
#[derive(Clone, Default)]
pub(crate) struct Strays(Arc<Mutex<Vec<Stray>>>);

/// A document is followed until this is dropped, or until its first change.
pub(crate) struct Followed(#[expect(dead_code, reason = "it is only kept")] Arc<()>);

struct Stray {
    path: PathBuf,
    fingerprint: u64,
    /// A stamp that is known to go with the fingerprint.
    stamp: Option<Stamp>,
    document: Weak<()>,
}

impl Strays {
    /// Any document may be given. One that the walk does reach is dropped at the next look.
    pub(crate) fn follow(&self, path: &Path, fingerprint: u64) -> Followed {
        let token = Arc::new(());
        lock(&self.0).push(Stray { path: path.to_owned(), fingerprint, stamp: None, document: Arc::downgrade(&token) });
        Followed(token)
    }

    pub(super) fn changes(&self, folder: &Folder, is_walked: impl Fn(&Path) -> bool, now: SystemTime) -> Vec<Change> {
        let mut changes = Vec::new();
        lock(&self.0).retain_mut(|stray| {
            if stray.document.strong_count() == 0 || is_walked(&stray.path) {
                return false;
            }
            let stamp = fs::metadata(&stray.path).ok().map(|metadata| Stamp::of(&metadata));
            let is_same = (stamp.is_some() && stamp == stray.stamp)
                || folder.read(&stray.path).is_ok_and(|source| source.fingerprint == stray.fingerprint);
            stray.stamp = stamp.filter(|stamp| !stamp.is_too_recent_to_trust(now));
            if !is_same {
                let kind = if stamp.is_some() { ChangeKind::Changed } else { ChangeKind::Deleted };
                let Stamp { mtime, ctime: arrived, .. } = stamp.unwrap_or_default();
                let path = stray.path.clone();
                changes.push(Change { path, kind, is_package: false, mtime, former_mtime: Some(0), arrived });
            }
            is_same
        });
        changes
    }
}
