//! What every other folder uses: failures, limits, escaping, and the standard streams.

pub(crate) mod escape;
mod failure;
pub(crate) mod limits;
pub(crate) mod logging;
pub(crate) mod output;

use std::process::ExitCode;
use std::sync::{Mutex, MutexGuard, PoisonError};

pub(crate) use self::failure::{DetailKind, Failure};

pub(crate) const NAME: &str = "lnk-link-code";
pub(crate) const VERSION: &str = env!("CARGO_PKG_VERSION");

/// The exit codes.
#[derive(Clone, Copy)]
pub(crate) enum Exit {
    Clean = 0,
    ErrorsFound = 1,
    /// The command failed, or its answer is incomplete.
    Failed = 2,
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> ExitCode {
        ExitCode::from(exit as u8)
    }
}

/// "1 error", "2 errors".
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Locks a mutex even if it is poisoned, for values that no holder leaves half changed.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
