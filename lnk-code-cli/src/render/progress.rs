//! Shows on stderr what a command is waiting for.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use indicatif::{ProgressBar, ProgressStyle};

use crate::base::{escape, output};
use crate::service::OnProgress;

/// How often a line is printed when stderr is not a terminal.
const SECONDS_PER_LINE: u64 = 5;

/// Clears its line when dropped.
pub(crate) struct Spinner(ProgressBar);

impl Spinner {
    pub(crate) fn new() -> Spinner {
        let style = ProgressStyle::with_template("{spinner} {elapsed} {wide_msg}");
        Spinner(ProgressBar::new_spinner().with_style(style.unwrap_or_else(|_| ProgressStyle::default_spinner())))
    }

    pub(crate) fn on_progress(&self) -> OnProgress {
        let bar = self.0.clone();
        let last_printed_interval = AtomicU64::new(0);
        Arc::new(move |progress| {
            let message = escape::line(&progress.message);
            let seconds = progress.elapsed.as_secs();
            let interval = seconds / SECONDS_PER_LINE;
            if !bar.is_hidden() {
                bar.set_message(message);
                bar.tick();
            } else if last_printed_interval.fetch_max(interval, Ordering::Relaxed) < interval {
                output::eprint(&format!("after {seconds} s, {message}\n"));
            }
        })
    }
}

impl Drop for Spinner {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}
