//! Ctrl-C: end the children, so that every wait returns, and let the run unwind through its clean-up.

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use anyhow::{Result, ensure};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use crate::system::machine::{self, Processes};

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

pub(crate) fn listen() -> Result<()> {
    let mut signals = Signals::new([SIGINT, SIGTERM, SIGHUP])?;
    thread::spawn(move || {
        for _ in signals.forever() {
            INTERRUPTED.store(true, Ordering::SeqCst);
            machine::stop(&Processes::list().descendants(std::process::id()));
        }
    });
    Ok(())
}

pub(crate) fn happened() -> bool {
    INTERRUPTED.load(Ordering::SeqCst)
}

/// Fails once the user has interrupted the run. Call it before starting anything.
pub(crate) fn check() -> Result<()> {
    ensure!(!happened(), "interrupted");
    Ok(())
}
