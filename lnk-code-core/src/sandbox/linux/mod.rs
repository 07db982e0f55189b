//! All of the sandbox that only Linux has. `other.rs` offers the same names elsewhere.

mod activity;
mod back_end;
mod bubblewrap;
mod descendants;
mod landlock;
mod seccomp;

pub(super) use self::activity::is_busy;
pub(super) use self::back_end::BackEnd;
pub(super) use self::descendants::{
    PARENT_SIGNAL, arm_parent_signal, become_reaper, close_from, die_with, kill_descendants,
};
