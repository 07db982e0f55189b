//! A deadline for a test, which `cargo test` does not have.

use std::io::{self, Write};
use std::time::Duration;
use std::{process, thread};

use crossbeam_channel::{RecvTimeoutError, Sender};

/// Longer than any test takes, however loaded the machine. `.config/nextest.toml` has the same limit.
const DEADLINE: Duration = Duration::from_secs(360);

/// Ends the test program, and names the test, unless it is dropped within six minutes. A test's fixture holds one.
#[derive(Debug)]
#[must_use]
pub struct Watchdog {
    _stop_on_drop: Sender<()>,
}

impl Watchdog {
    /// Watches the test that runs on this thread, which libtest names after the test.
    pub fn start() -> Watchdog {
        Watchdog::for_test(thread::current().name().unwrap_or("a test"))
    }

    /// Watches the test with this name.
    pub fn for_test(name: &str) -> Watchdog {
        let message = format!("{name} did not finish within {DEADLINE:?}\n");
        let (sender, receiver) = crossbeam_channel::bounded(0);
        thread::spawn(move || {
            if receiver.recv_timeout(DEADLINE) == Err(RecvTimeoutError::Timeout) {
                // libtest would capture `eprintln!`, and never show it. A thread that hangs cannot be ended alone.
                let _ = io::stderr().write_all(message.as_bytes());
                process::exit(101);
            }
        });
        Watchdog { _stop_on_drop: sender }
    }
}
