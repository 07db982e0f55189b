//! The sandbox on macOS, under the names that `linux/` offers.
//!
//! It makes no system call that Linux lacks, so its tests run there. Any other system gets it too, and refuses to
//! confine for want of `sandbox-exec`.

mod lifetime;
mod profile;
mod seatbelt;
mod trial;

use nix::unistd::Pid;

pub(super) use self::lifetime::{
    PARENT_SIGNAL, arm_parent_signal, become_reaper, close_from, die_with, kill_descendants,
};
pub(super) use self::seatbelt::Backend;
use super::process::Usage;

/// There is no /proc to tell.
pub(super) fn usage(_reaper: Pid) -> Option<Usage> {
    None
}

pub(crate) fn memory_limit() -> Option<u64> {
    None
}

#[cfg(test)]
mod tests;
