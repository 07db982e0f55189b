//! What Link Code's tests and Link Bench share.

mod prerequisite;
mod watchdog;

pub use prerequisite::require_program;
pub use watchdog::Watchdog;
