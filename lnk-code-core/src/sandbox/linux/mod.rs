//! All of the sandbox that only Linux has. `other.rs` offers the same names elsewhere.

mod activity;
mod descendants;

pub(super) use activity::is_busy;
pub(super) use descendants::{PARENT_SIGNAL, arm_parent_signal, become_reaper, close_from, die_with, kill_descendants};
