//! Systems other than Linux: a server's process group dies with the tool, and there is no built-in sandbox.

use nix::sys::signal::Signal;
use nix::unistd::{Pid, alarm};

pub(super) use super::reaper::close_each_from as close_from;

/// There is no parent-death signal here, so the reaper looks at its parent once a second.
pub(super) const PARENT_SIGNAL: Signal = Signal::SIGALRM;

pub(super) fn arm_parent_signal() {
    alarm::set(1);
}

pub(super) fn become_reaper() -> nix::Result<()> {
    Ok(())
}

pub(super) fn die_with(_parent: Pid) -> nix::Result<()> {
    Ok(())
}

/// A process that left the server's group cannot be found.
pub(super) fn kill_descendants() {}

pub(super) fn is_busy(_reaper: Pid) -> bool {
    true
}
