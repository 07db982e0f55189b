//! The process between the tool and a server, which ends the server's whole tree when either of them ends.
//!
//! A library cannot run its own binary again, so the reaper is a fork that never calls exec. Other threads may have
//! held locks at the fork: nothing here may allocate, lock or panic.

use std::io;
use std::os::fd::RawFd;

use nix::libc::{self, c_int};
use nix::sys::signal::{SigHandler, SigSet, Signal, killpg, signal};
use nix::unistd::{ForkResult, Pid, fork, getpid, getppid, setpgid, setsid};

use super::os;

/// Forks. The child returns, to become the server; the parent stays behind as its reaper, and never returns.
///
/// If the server ends by itself, its wait status is written to `report`. SIGTERM tells the reaper to end it.
///
/// # Safety
///
/// Call it only in a child of `tool`, between fork and exec.
pub(super) unsafe fn split(tool: Pid, report: RawFd) -> io::Result<()> {
    // The tool's handlers must never run here, and a signal to the tool's group must not end the reaper first.
    SigSet::all().thread_set_mask()?;
    setsid()?;
    // SAFETY: the handler does nothing. Without one, the signal may be discarded, or children reaped unseen.
    unsafe { signal(Signal::SIGCHLD, SigHandler::Handler(do_nothing)) }?;
    os::become_reaper()?;
    let reaper = getpid();

    // SAFETY: this process has one thread, and both sides go on to make only async-signal-safe calls.
    match unsafe { fork() }? {
        ForkResult::Child => {
            setpgid(Pid::from_raw(0), Pid::from_raw(0))?;
            os::die_with(reaper)?;
            Ok(SigSet::empty().thread_set_mask()?)
        }
        ForkResult::Parent { child: server } => {
            // Both sides make the group, so that it exists whichever runs first.
            let _ = setpgid(server, server);
            // SAFETY: this process never returns to the code that owns the descriptors. `status` outlives the write.
            unsafe {
                // Any copy of a pipe kept here would hide its end from the reader.
                libc::dup2(report, 0);
                os::close_from(1);
                if let Some(status) = watch(tool, server) {
                    libc::write(0, (&raw const status).cast(), size_of_val(&status));
                }
            }
            let _ = killpg(server, Signal::SIGKILL);
            os::kill_descendants();
            // SAFETY: `_exit` runs none of the tool's exit handlers.
            unsafe { libc::_exit(0) }
        }
    }
}

extern "C" fn do_nothing(_signal: c_int) {}

/// Waits until the server ends, and gives its wait status; or until the tool dies or says stop.
fn watch(tool: Pid, server: Pid) -> Option<c_int> {
    let awaited = Signal::SIGCHLD | Signal::SIGTERM | os::PARENT_SIGNAL;
    // The parent-death signal also comes when only the spawning thread ends, so it is just a reason to look.
    while getppid() == tool {
        os::arm_parent_signal();
        if awaited.wait() == Ok(Signal::SIGTERM) {
            break;
        }
        let mut status = 0;
        // SAFETY: `status` is a valid place for the result.
        while let ended @ 1.. = unsafe { libc::waitpid(-1, &raw mut status, libc::WNOHANG) } {
            if ended == server.as_raw() {
                return Some(status);
            }
        }
    }
    None
}

/// Closes the descriptors from `first` on, where no single call does.
///
/// # Safety
///
/// Nothing may use them afterwards.
pub(crate) unsafe fn close_each_from(first: RawFd) {
    let mut limit = libc::rlimit { rlim_cur: 1024, rlim_max: 1024 };
    // SAFETY: `limit` is a valid place for the result, and the caller gives up the descriptors.
    unsafe {
        libc::getrlimit(libc::RLIMIT_NOFILE, &raw mut limit);
        for descriptor in first..limit.rlim_cur.min(1 << 20) as RawFd {
            libc::close(descriptor);
        }
    }
}
