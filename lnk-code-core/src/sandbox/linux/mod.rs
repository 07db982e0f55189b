//! All of the sandbox that only Linux has. `macos/` offers the same names elsewhere.

mod activity;
mod backend;
mod bubblewrap;
mod descendants;
mod landlock;
mod seccomp;

pub(crate) use self::activity::memory_limit;
pub(super) use self::activity::usage;
pub(super) use self::backend::Backend;
pub(super) use self::descendants::{
    PARENT_SIGNAL, arm_parent_signal, become_reaper, close_from, die_with, kill_descendants,
};
