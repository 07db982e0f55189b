//! Says which paths were touched since the last look.

use std::collections::HashMap;
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::inotify::{AddWatchFlags, InitFlags, Inotify, WatchDescriptor};
use nix::sys::statfs::statfs;

use super::Touched;

/// File systems on which every write passes through this kernel: ext4, XFS, Btrfs, tmpfs, F2FS, overlay, ZFS, bcachefs.
const LOCAL_FILE_SYSTEMS: [u32; 8] =
    [0xEF53, 0x5846_5342, 0x9123_683E, 0x0102_1994, 0xF2F5_2010, 0x794C_7630, 0x2FC1_2FC1, 0xCA45_1A4E];

/// A writer that never pauses must not keep a call reading events forever.
const EVENTS_PER_DRAIN: usize = 1 << 20;

pub(crate) struct Watcher {
    inotify: Inotify,
    paths: HashMap<WatchDescriptor, PathBuf>,
    watches: HashMap<PathBuf, WatchDescriptor>,
}

impl Watcher {
    pub(crate) fn new() -> Option<Watcher> {
        let inotify = Inotify::init(InitFlags::IN_NONBLOCK | InitFlags::IN_CLOEXEC).ok()?;
        Some(Watcher { inotify, paths: HashMap::new(), watches: HashMap::new() })
    }

    /// False if changes in this folder would go unseen.
    pub(crate) fn watch(&mut self, folder: &Path) -> bool {
        let events = AddWatchFlags::IN_MODIFY
            | AddWatchFlags::IN_CLOSE_WRITE
            | AddWatchFlags::IN_ATTRIB
            | AddWatchFlags::IN_CREATE
            | AddWatchFlags::IN_DELETE
            | AddWatchFlags::IN_MOVE;
        let watch =
            match self.inotify.add_watch(folder, events | AddWatchFlags::IN_ONLYDIR | AddWatchFlags::IN_DONT_FOLLOW) {
                Ok(watch) => watch,
                // Its parent's watch tells when it comes back, or can be read again.
                Err(errno) => return matches!(errno, Errno::ENOENT | Errno::ENOTDIR | Errno::EACCES),
            };
        if self.watches.get(folder) != Some(&watch) {
            self.unwatch(folder);
        }
        self.paths.insert(watch, folder.to_owned());
        self.watches.insert(folder.to_owned(), watch);
        // The magic numbers are 32 bits wide, whatever type holds them.
        !statfs(folder).is_ok_and(|system| !LOCAL_FILE_SYSTEMS.contains(&(system.filesystem_type().0 as u32)))
    }

    pub(crate) fn unwatch(&mut self, folder: &Path) {
        let Some(watch) = self.watches.remove(folder) else { return };
        // A watch follows its folder through a rename, and may serve the new path by now.
        if self.paths.get(&watch).is_some_and(|path| path == folder) {
            self.paths.remove(&watch);
            let _ = self.inotify.rm_watch(watch);
        }
    }

    pub(crate) fn has_events(&self) -> bool {
        poll(&mut [PollFd::new(self.inotify.as_fd(), PollFlags::POLLIN)], PollTimeout::ZERO) != Ok(0)
    }

    /// `None` if events were lost.
    pub(crate) fn drain(&mut self) -> Option<Touched> {
        let mut touched = Touched::default();
        let (mut count, mut is_whole) = (0, true);
        while count < EVENTS_PER_DRAIN {
            let events = match self.inotify.read_events() {
                Ok(events) => events,
                Err(Errno::EINTR) => continue,
                Err(errno) => return (errno == Errno::EAGAIN && is_whole).then_some(touched),
            };
            count += events.len();
            for event in events {
                is_whole &= !event.mask.intersects(AddWatchFlags::IN_Q_OVERFLOW | AddWatchFlags::IN_UNMOUNT);
                if let (Some(folder), Some(name)) = (self.paths.get(&event.wd), event.name) {
                    if event.mask.intersects(AddWatchFlags::IN_DELETE | AddWatchFlags::IN_MOVED_FROM) {
                        touched.removed.insert(folder.join(&name));
                    }
                    touched.paths.insert(folder.join(name));
                }
            }
        }
        None
    }
}
