//! Diagnostics from a `cargo check` that the server runs when we ask, and that we see to its end.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Value, json};

use super::super::freshness::Freshness;
use super::RustAnalyzer;
use super::cargo_run::{self, CargoExit};
use super::reach::Reach;
use crate::base::deadline::Outcome;
use crate::base::gap::{Gap, GapKind};
use crate::base::sync::lock;
use crate::extension::{AdapterStart, Check, Reaction};
use crate::lsp::Connection;
use crate::vfs::Change;

pub(super) struct Flycheck {
    freshness: Mutex<Freshness>,
    /// False once the sandbox has refused to run the shell that reports cargo's exit.
    has_shell: AtomicBool,
}

impl Flycheck {
    pub(super) fn new(start: &AdapterStart<'_>) -> Flycheck {
        Flycheck { freshness: Mutex::new(Freshness::at_start(start)), has_shell: true.into() }
    }

    pub(super) fn configure(&self, options: &mut Value) {
        cargo_run::configure(options, lock(&self.freshness).arguments(), self.has_shell.load(Ordering::SeqCst));
    }

    pub(super) fn reaction(&self, change: &Change) -> Reaction {
        if lock(&self.freshness).would_miss(change) { Reaction::Sync } else { Reaction::Ignore }
    }

    pub(super) fn sync(&self, adapter: &RustAnalyzer, server: Connection<'_>, changes: &[Change]) -> Outcome<()> {
        let has_new_arguments = lock(&self.freshness).apply(server.files, changes);
        if has_new_arguments { adapter.reconfigure(server) } else { Ok(()) }
    }

    pub(super) fn check(&self, adapter: &RustAnalyzer, server: Connection<'_>, check: &Check<'_>) -> Outcome<()> {
        loop {
            check.yield_if_superseded()?;
            let errors = adapter.settle(server)?;
            if errors.has_no_workspace() {
                if let Some(failure) = errors.gap(server) {
                    check.fail(failure);
                }
                return Ok(());
            }
            let has_shell = self.has_shell.load(Ordering::SeqCst);
            let since = server.read_state(|state| state.tick)?;
            server.notify("rust-analyzer/runFlycheck", json!({"textDocument": null}));
            // The server has nothing to do while cargo runs.
            let reach = Reach::ask(server, check.files())?;
            let exit = cargo_run::wait(server, since, has_shell)?;
            lock(&self.freshness).note_run();
            // A run's end is sent before its last publishes. This request queues behind them on the one worker.
            server.request("rust-analyzer/analyzerStatus", json!({}))?;
            if server.read_state(|state| state.last_not_quiescent > since)? {
                // A reload wipes what was published.
                continue;
            }
            let errors = adapter.settle(server)?;
            if has_shell && exit == CargoExit::NeverBegan {
                self.has_shell.store(false, Ordering::SeqCst);
                adapter.reconfigure(server)?;
                continue;
            }
            let is_in_doubt = reach.record(server, check, &exit)?;
            match (errors.gap(server), exit) {
                (_, CargoExit::Exited { stderr, .. }) if is_in_doubt => {
                    let reason = "cargo check did not reach every target: fix what cargo says";
                    check.fail(Gap::new(GapKind::Tool, reason).quoting(stderr));
                }
                (Some(gap), _) => check.fail(gap),
                (None, CargoExit::Unknown) if has_shell => {
                    check.fail(Gap::new(GapKind::Retry, "cargo check was cut short: ask again"));
                }
                // With no shell to report its exit, a cargo that was killed looks like one that finished.
                (None, _) if !has_shell => check.assume_finished(),
                (None, _) => {}
            }
            return Ok(());
        }
    }
}
