//! The reaper's hold on a server, with no parent-death signal and no subreaper: it ends the server's process group.

use nix::sys::signal::Signal;
use nix::unistd::{Pid, alarm};

pub(crate) use crate::sandbox::reaper::close_each_from as close_from;

/// Wakes the reaper once a second, to see whether the tool is still its parent.
pub(crate) const PARENT_SIGNAL: Signal = Signal::SIGALRM;

pub(crate) fn arm_parent_signal() {
    alarm::set(1);
}

pub(crate) fn become_reaper() -> nix::Result<()> {
    Ok(())
}

pub(crate) fn die_with(_parent: Pid) -> nix::Result<()> {
    Ok(())
}

/// A process that left the server's group cannot be found. It stays confined. Leaving is not denied, because some
/// servers start each build in a session of its own.
pub(crate) fn kill_descendants() {}
