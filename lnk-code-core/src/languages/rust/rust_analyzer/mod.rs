//! rust-analyzer. It navigates. Where it is asked for diagnostics too, they are those of a `cargo check` that we start.

mod cargo_run;
mod crates;
mod flycheck;
mod health;
mod multi_target;
mod reach;
mod standard_library;

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Value, json};

use self::flycheck::Flycheck;
use self::health::LoadErrors;
use self::multi_target::Corrector;
use self::standard_library::Links;
use super::cargo::{self, Cargo};
use super::settings::{self, SECTION};
use crate::base::deadline::{Interrupt, Outcome, unless_refused};
use crate::base::gap::{Gap, GapKind};
use crate::base::line_index::LineBreaks;
use crate::base::path::file_name;
use crate::base::text::word_at;
use crate::extension::{
    Adapter, AdapterKind, AdapterStart, Check, CommandAdapter, FilePosition, Job, Loaded, Lookup, Navigator, Reaction,
    SymbolRef, is_source,
};
use crate::lsp::json::merge;
use crate::lsp::proto::{QuickFix, Span, SymbolInfo, WorkspaceEdit, document};
use crate::lsp::{Client, Connection, Encoding, Initialization, Problem, Status, method};
use crate::vfs::{Change, ChangeKind};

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
    diagnostics: Diagnostics,
    /// Set once links to the standard library were asked for.
    std_links: OnceLock<Option<Links>>,
    /// True once the server has been told to load it through them, if there are any.
    has_tried_std_links: AtomicBool,
}

enum Diagnostics {
    Cargo(Box<Cargo>),
    /// Through the server: a host runs only the programs that it names, and a project may have no Cargo.toml.
    Flycheck(Flycheck),
}

fn create(start: &AdapterStart<'_>) -> Outcome<(Box<dyn Adapter>, Initialization)> {
    // Its default cfgs include `miri`, which cargo's do not. Priming would only delay the first answer.
    let mut options = json!({"cargo": {"cfgs": ["debug_assertions"]}, "cachePriming": {"enable": false}});
    // A configuration reply replaces all options, so the sandbox's must be in it too.
    merge(&mut options, &settings::read(start));
    merge(&mut options, &start.options());
    let required = json!({
        // A cancelled run ends exactly like a finished one, so only runs that we start may exist.
        "checkOnSave": false,
        // With several workers, a publish that clears a file can overtake the one that fills it.
        "numThreads": 1,
        "check": {"workspace": true},
        "files": {"watcher": "client"},
    });
    merge(&mut options, &required);
    let may_run_cargo = !start.runner.is_under_host()
        && !settings::overrides_command(start.spec)
        && start.files.has_file(&start.root.join("Cargo.toml"));
    let diagnostics = match start.runner.find("cargo").filter(|_| may_run_cargo && start.runner.cache().is_some()) {
        Some(program) => Diagnostics::Cargo(Cargo::new(start, program)?.into()),
        None => Diagnostics::Flycheck(Flycheck::new(start)),
    };
    let adapter = RustAnalyzer { options, diagnostics, std_links: OnceLock::new(), has_tried_std_links: false.into() };
    let options = adapter.options();
    Ok((
        Box::new(adapter),
        Initialization { settings: json!({SECTION: options}), options, ..Initialization::default() },
    ))
}

impl Adapter for RustAnalyzer {
    fn reaction(&self, client: &Client, change: &Change) -> Reaction {
        match &self.diagnostics {
            _ if is_source(client, change) || is_manifest(change) => Reaction::Sync,
            Diagnostics::Cargo(cargo) => cargo.reaction(change),
            Diagnostics::Flycheck(flycheck) => flycheck.reaction(change),
        }
    }

    fn sync(&self, server: Connection<'_>, changes: &[Change]) -> Outcome<()> {
        // Release 1.95 panics at a save that comes while it loads the workspace.
        self.settle(server)?;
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
        match &self.diagnostics {
            Diagnostics::Cargo(cargo) => cargo.sync(Job { files: server.files, deadline: server.deadline }, changes),
            Diagnostics::Flycheck(flycheck) => flycheck.sync(self, server, changes)?,
        }
        if changes.iter().any(is_manifest) { self.reload(server) } else { Ok(()) }
    }

    fn reload(&self, server: Connection<'_>) -> Outcome<()> {
        server.request("rust-analyzer/reloadWorkspace", Value::Null).map(drop)
    }

    fn check(&self, server: Connection<'_>, check: &Check<'_>) -> Outcome<()> {
        match &self.diagnostics {
            Diagnostics::Cargo(cargo) => cargo.check(Job { files: server.files, deadline: server.deadline }, check),
            Diagnostics::Flycheck(flycheck) => flycheck.check(self, server, check),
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
        let mut fixes: Vec<QuickFix> = problems.iter().flat_map(|problem| cargo::suggested_fixes(problem)).collect();
        fixes.extend(lookup.server.quick_fixes(file, span, problems)?);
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
        if let Diagnostics::Flycheck(flycheck) = &self.diagnostics {
            flycheck.configure(&mut options);
        }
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
