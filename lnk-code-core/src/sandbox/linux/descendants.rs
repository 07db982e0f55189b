//! The reaper's hold on a process tree. All of this runs after a fork: nothing may allocate, lock or panic.

use std::ffi::CStr;
use std::mem::offset_of;
use std::os::fd::{AsRawFd, RawFd};

use nix::errno::Errno;
use nix::fcntl::{OFlag, open};
use nix::libc::{self, dirent64};
use nix::sys::prctl;
use nix::sys::signal::{Signal, kill};
use nix::sys::stat::Mode;
use nix::sys::wait::{WaitPidFlag, WaitStatus, waitpid};
use nix::unistd::{Pid, getppid};

use crate::sandbox::reaper::close_each_from;

/// What the reaper is sent when its parent ends.
pub(crate) const PARENT_SIGNAL: Signal = Signal::SIGHUP;

/// How many searches in a row may miss a child that is known to exist, before /proc is taken to be hiding it.
const MAX_MISSES: u32 = 100;

/// Makes this process the parent of every orphan below it, so that none can slip away.
pub(crate) fn become_reaper() -> nix::Result<()> {
    // Under a name of its own, it survives a `killall` of the tool and can clear up afterwards.
    prctl::set_name(c"lnk-reaper")?;
    prctl::set_pdeathsig(PARENT_SIGNAL)?;
    prctl::set_child_subreaper(true)
}

/// The kernel keeps it armed.
pub(crate) fn arm_parent_signal() {}

pub(crate) fn die_with(parent: Pid) -> nix::Result<()> {
    prctl::set_pdeathsig(Signal::SIGKILL)?;
    if getppid() == parent { Ok(()) } else { Err(Errno::ESRCH) }
}

/// Closes the descriptors from `first` on.
///
/// # Safety
///
/// Nothing may use them afterwards.
pub(crate) unsafe fn close_from(first: RawFd) {
    // SAFETY: the caller gives up the descriptors.
    unsafe {
        if libc::syscall(libc::SYS_close_range, first, libc::c_uint::MAX, 0) != 0 {
            close_each_from(first);
        }
    }
}

/// Kills and reaps children until none is left. Each death hands this process the next generation.
pub(crate) fn kill_descendants() {
    let mut misses = 0;
    while misses < MAX_MISSES {
        match waitpid(None, Some(WaitPidFlag::WNOHANG)) {
            Err(Errno::ECHILD) => return,
            Ok(WaitStatus::StillAlive) if kill_children() => {
                misses = 0;
                let _ = waitpid(None, None);
            }
            Ok(WaitStatus::StillAlive) => misses += 1,
            _ => {}
        }
    }
}

/// Kills each living child, and says whether there was one.
fn kill_children() -> bool {
    let mut found = false;
    for_each_process(|process| {
        // Only a child can be waited for, and its id cannot be reused until it has been.
        if waitpid(process, Some(WaitPidFlag::WNOHANG)) == Ok(WaitStatus::StillAlive) {
            found |= kill(process, Signal::SIGKILL).is_ok();
        }
    });
    found
}

/// Lists /proc by system call, because `readdir` allocates.
fn for_each_process(mut visit: impl FnMut(Pid)) {
    let Ok(folder) = open(c"/proc", OFlag::O_RDONLY | OFlag::O_DIRECTORY, Mode::empty()) else { return };
    let mut buffer = [0u8; 4096];
    loop {
        // SAFETY: the kernel writes at most `buffer.len()` bytes.
        let size =
            unsafe { libc::syscall(libc::SYS_getdents64, folder.as_raw_fd(), buffer.as_mut_ptr(), buffer.len()) };
        let Some(mut entries @ [_, ..]) = usize::try_from(size).ok().and_then(|size| buffer.get(..size)) else {
            return;
        };
        while let Some((name, rest)) = split_entry(entries) {
            if let Some(id) = name.to_str().ok().and_then(|name| name.parse().ok()) {
                visit(Pid::from_raw(id));
            }
            entries = rest;
        }
    }
}

/// The first entry's name, and the entries after it.
fn split_entry(entries: &[u8]) -> Option<(&CStr, &[u8])> {
    let length = u16::from_ne_bytes(*entries.get(offset_of!(dirent64, d_reclen)..)?.first_chunk()?);
    let (entry, rest) = entries.split_at_checked(length.into())?;
    Some((CStr::from_bytes_until_nul(entry.get(offset_of!(dirent64, d_name)..)?).ok()?, rest))
}
