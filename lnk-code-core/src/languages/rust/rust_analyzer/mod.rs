//! rust-analyzer. Diagnostics are `cargo check`'s, from a run that we start and see to its end.

mod cargo_run;
mod conditional;
mod crates;
mod freshness;
mod health;
mod multi_target;
mod reach;
mod standard_library;

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, OnceLock};

use serde_json::{Value, json};

use self::cargo_run::CargoExit;
use self::freshness::Freshness;
use self::health::LoadErrors;
use self::multi_target::Corrector;
use self::reach::Reach;
use self::standard_library::Links;
use crate::base::deadline::{Interrupt, Outcome, unless_refused};
use crate::base::gap::{Gap, GapKind};
use crate::base::line_index::LineBreaks;
use crate::base::path::file_name;
use crate::base::sync::lock;
use crate::base::text::word_at;
use crate::extension::{
    Adapter, AdapterKind, AdapterStart, Check, FilePosition, Loaded, Lookup, Navigator, Reaction, SymbolRef, is_source,
};
use crate::lsp::json::merge;
use crate::lsp::proto::{QuickFix, Span, SymbolInfo, WorkspaceEdit, document};
use crate::lsp::{Client, Connection, Encoding, Initialization, Problem, Status, method};
use crate::vfs::{Change, ChangeKind};

const SECTION: &str = "rust-analyzer";
const MANIFESTS: &[&str] =
    &["Cargo.toml", "Cargo.lock", "build.rs", "rust-toolchain", "rust-toolchain.toml", "rust-analyzer.toml"];

pub(super) const KIND: AdapterKind = AdapterKind {
    programs: &["rust-analyzer"],
    server_name: Some("rust-analyzer"),
    fits: |info| info.offers("/experimental/openCargoToml"),
    arguments: &[],
    encoding: Encoding { line_breaks: LineBreaks::LineFeed, counts_bom: true },
    create,
};

struct RustAnalyzer {
    /// The user's settings, with ours merged over them.
    options: Value,
    freshness: Mutex<Freshness>,
    /// False once the sandbox has refused to run the shell that reports cargo's exit.
    has_shell: AtomicBool,
    /// Set once links to the standard library were asked for.
    std_links: OnceLock<Option<Links>>,
    /// True once the server has been told to load it through them, if there are any.
    has_tried_std_links: AtomicBool,
}

fn create(start: &AdapterStart<'_>) -> Outcome<(Box<dyn Adapter>, Initialization)> {
    // Its default cfgs include `miri`, which cargo's do not. Priming would only delay the first answer.
    let mut options = json!({"cargo": {"cfgs": ["debug_assertions"]}, "cachePriming": {"enable": false}});
    // A configuration reply replaces all options, so the sandbox's must be in it too.
    for layer in [start.spec.settings.get(SECTION), Some(&start.options())]
        .into_iter()
        .flatten()
        .filter(|layer| layer.is_object())
    {
        merge(&mut options, layer);
    }
    let required = json!({
        // A cancelled run ends exactly like a finished one, so only runs that we start may exist.
        "checkOnSave": false,
        // With several workers, a publish that clears a file can overtake the one that fills it.
        "numThreads": 1,
        "check": {"workspace": true},
        "files": {"watcher": "client"},
    });
    merge(&mut options, &required);
    let freshness = Mutex::new(Freshness::at_start(start));
    let adapter = RustAnalyzer {
        options,
        freshness,
        has_shell: true.into(),
        std_links: OnceLock::new(),
        has_tried_std_links: false.into(),
    };
    let options = adapter.options();
    Ok((
        Box::new(adapter),
        Initialization { settings: json!({SECTION: options}), options, ..Initialization::default() },
    ))
}

impl Adapter for RustAnalyzer {
    fn reaction(&self, client: &Client, change: &Change) -> Reaction {
        let matters = is_source(client, change) || is_manifest(change) || lock(&self.freshness).would_miss(change);
        if matters { Reaction::Sync } else { Reaction::Ignore }
    }

    fn sync(&self, server: Connection<'_>, changes: &[Change]) -> Outcome<()> {
        // Watched events are read in the background, and documents at once.
        for change in changes.iter().filter(|change| is_source(server.client, change)) {
            if change.kind == ChangeKind::Deleted {
                server.erase(&change.path);
            } else if !server.client.is_open(&change.path)
                && let Ok(_open) = server.open(&change.path)
            {
                server.save(&change.path, "");
            }
        }
        server.notify_changes(changes);
        if lock(&self.freshness).apply(server.files, changes) {
            self.reconfigure(server)?;
        }
        if changes.iter().any(is_manifest) { self.reload(server) } else { Ok(()) }
    }

    fn reload(&self, server: Connection<'_>) -> Outcome<()> {
        server.request("rust-analyzer/reloadWorkspace", Value::Null).map(drop)
    }

    fn check(&self, server: Connection<'_>, check: &Check<'_>) -> Outcome<()> {
        loop {
            check.yield_if_superseded()?;
            let errors = self.settle(server)?;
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
            let errors = self.settle(server)?;
            if has_shell && exit == CargoExit::NeverBegan {
                self.has_shell.store(false, Ordering::SeqCst);
                self.reconfigure(server)?;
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

impl Navigator for RustAnalyzer {
    fn ready(&self, server: Connection<'_>) -> Outcome<Option<Gap>> {
        let mut errors = self.settle(server)?;
        if errors.has_half_of_std() && !self.has_tried_std_links.load(Ordering::SeqCst) {
            let links = Links::make(server)?;
            if self.std_links.get_or_init(|| links).is_some() {
                self.reconfigure(server)?;
                self.reload(server)?;
            }
            self.has_tried_std_links.store(true, Ordering::SeqCst);
            errors = self.settle(server)?;
        }
        Ok(errors.gap(server))
    }

    fn blind_spot(&self, server: Connection<'_>) -> Outcome<Option<Gap>> {
        server.read_state(|state| LoadErrors::of(state.status.as_ref()?).std_gap())
    }

    fn reads_closed_files(&self) -> bool {
        true
    }

    fn load(&self, server: Connection<'_>, file: &Path) -> Outcome<Loaded> {
        let manifest =
            unless_refused(server.request("experimental/openCargoToml", json!({"textDocument": document(file)})))?;
        Ok(if manifest.is_some_and(|manifest| !manifest.is_null()) {
            Loaded::FromDisk
        } else {
            Loaded::No(in_no_crate())
        })
    }

    fn validate_since(&self, server: Connection<'_>, since: u64) -> Outcome<()> {
        server.barrier()?;
        if server.read_state(|state| state.last_not_quiescent > since)? { Err(Interrupt::Stale) } else { Ok(()) }
    }

    fn real_path(&self, path: &Path) -> Option<PathBuf> {
        self.std_links.get()?.as_ref()?.real_path(path)
    }

    fn references(&self, lookup: &Lookup<'_>, symbol: &SymbolRef) -> Outcome<Vec<FilePosition>> {
        Corrector::new(lookup, symbol).references(&lookup.locations(method::REFERENCES, &symbol.path, symbol.offset)?)
    }

    fn rename(
        &self,
        lookup: &Lookup<'_>,
        symbol: &SymbolRef,
        new_name: &str,
        uses: &[FilePosition],
    ) -> Outcome<WorkspaceEdit> {
        let mut edit = lookup.server.rename(&symbol.path, symbol.offset, new_name)?;
        Corrector::new(lookup, symbol).rename(&mut edit, uses)?;
        Ok(edit)
    }

    fn quick_fixes(
        &self,
        lookup: &Lookup<'_>,
        file: &Path,
        span: Span,
        problems: &[&Problem],
    ) -> Outcome<Vec<QuickFix>> {
        let mut fixes = lookup.server.quick_fixes(file, span, problems)?;
        let map = lookup.server.positions(file)?;
        let Some(word) = word_at(map.source.text(), map.range(span).start) else { return Ok(fixes) };
        let symbol = SymbolRef::used_at(file, word.start, &map.source.text()[word]);
        for fix in fixes.iter_mut().filter(|fix| fix.title.starts_with("Rename to ")) {
            Corrector::new(lookup, &symbol).rename(&mut fix.edit, &[])?;
        }
        Ok(fixes)
    }

    /// Without the `#`, it searches only types.
    fn search_symbols(&self, server: Connection<'_>, name: &str) -> Outcome<Vec<SymbolInfo>> {
        server.workspace_symbols(&format!("{name}#"))
    }
}

impl RustAnalyzer {
    fn options(&self) -> Value {
        let mut options = self.options.clone();
        let has_shell = self.has_shell.load(Ordering::SeqCst);
        cargo_run::configure(&mut options, lock(&self.freshness).arguments(), has_shell);
        Links::configure(self.std_links.get().and_then(Option::as_ref), &mut options);
        options
    }

    fn reconfigure(&self, server: Connection<'_>) -> Outcome<()> {
        server.reconfigure(|settings| merge(settings, &json!({SECTION: self.options()})))
    }

    /// Waits until it has loaded all that it was told.
    fn settle(&self, server: Connection<'_>) -> Outcome<LoadErrors> {
        server.barrier()?;
        let status: Status = server.wait_until(|state| state.status.clone().filter(|status| status.is_quiescent))?;
        let errors = LoadErrors::of(&status);
        if errors.gap(server).is_some() {
            server.client.state().note_load_failure();
        }
        Ok(errors)
    }
}

fn in_no_crate() -> Gap {
    Gap::new(GapKind::Configuration, "no `mod` of any crate names it with the features and cfgs in force: declare it")
}

fn is_manifest(change: &Change) -> bool {
    MANIFESTS.contains(&file_name(&change.path))
        || change.path.parent().is_some_and(|folder| folder.ends_with(".cargo"))
}
