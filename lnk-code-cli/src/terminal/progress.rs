//! Shows on stderr what a command is waiting for.

use std::io::Write;
use std::sync::atomic::{AtomicU64, Ordering};

use indicatif::{ProgressBar, ProgressStyle};
use lnk_code_core::Options;

use crate::plain;

/// A log that is no terminal gets a line this often.
const SECONDS_PER_LINE: u64 = 5;

/// Clears its line when dropped.
pub(crate) struct Spinner(ProgressBar);

impl Spinner {
    pub(crate) fn new() -> Spinner {
        let style = ProgressStyle::with_template("{spinner} {elapsed} {wide_msg}");
        Spinner(ProgressBar::new_spinner().with_style(style.unwrap_or_else(|_| ProgressStyle::default_spinner())))
    }

    pub(crate) fn watching(&self, options: Options) -> Options {
        let (bar, lines) = (self.0.clone(), AtomicU64::new(0));
        options.on_progress(move |progress| {
            let (message, seconds) = (plain::line(&progress.message), progress.elapsed.as_secs());
            let due = seconds / SECONDS_PER_LINE;
            if !bar.is_hidden() {
                bar.set_message(message);
                bar.tick();
            } else if lines.fetch_max(due, Ordering::Relaxed) < due {
                let _ = writeln!(std::io::stderr(), "after {seconds} s, {message}");
            }
        })
    }
}

impl Drop for Spinner {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}
