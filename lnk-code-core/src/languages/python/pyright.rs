//! pyright and basedpyright. `textDocument/diagnostic` blocks until the file is checked, provided that pyright knows the file.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};

use serde_json::{Value, json};

use super::pyright_config::{Configuration, Flavor};
use super::pyright_results::Results;
use super::scripts::{self, OwnCommand};
use super::setup::Setup;
use super::{is_python_package, overrides, unresolved};
use crate::api::Severity;
use crate::base::deadline::{Outcome, unless_refused};
use crate::base::gap::{Gap, GapKind};
use crate::base::path::extension;
use crate::base::sync::lock;
use crate::extension::{
    Adapter, AdapterKind, AdapterStart, Check, FilePosition, FileReport, Job, Loaded, Lookup, Navigator, Reaction,
    Status, SymbolRef, WINDOW, is_configuration, is_source,
};
use crate::lsp::{Client, Connection, Encoding, Feature, Initialization, Problems, State};
use crate::vfs::{Change, ChangeKind, Snapshot};

pub(super) const KIND: AdapterKind = AdapterKind {
    programs: &["pyright-langserver"],
    server_name: None,
    // It announces pull diagnostics only after `initialize`. A release without them refuses each file, which is a gap.
    fits: |_| true,
    arguments: &[],
    encoding: Encoding { counts_bom: true, ..Encoding::PROTOCOL },
    create: |start| Ok(create(start, Flavor::Pyright)),
};

pub(super) const BASED_KIND: AdapterKind = AdapterKind {
    programs: &["basedpyright-langserver"],
    create: |start| Ok(create(start, Flavor::Basedpyright)),
    ..KIND
};

struct Pyright {
    setup: Setup,
    configuration: Configuration,
    own_command: OwnCommand,
    results: Mutex<Results>,
    /// What it had against its configuration, once it has listed the project's files.
    load_error: OnceLock<Option<Gap>>,
    /// Files created since then. It lists them again a moment later, and does not say for which change.
    created: Mutex<HashSet<PathBuf>>,
}

fn create(start: &AdapterStart<'_>, flavor: Flavor) -> (Box<dyn Adapter>, Initialization) {
    let configuration = Configuration::read(start.files, start.root, flavor, &start.spec.settings);
    let setup = Setup::new(start, configuration.import_folders());
    // In the default mode, a file that is not open has an empty report.
    let mut settings = json!({"python": {"analysis": {"diagnosticMode": "workspace", "logLevel": "Information"}}});
    // Its command line looks for imports in `src`, and so does the server until it is given any analysis setting.
    if start.spec.settings["python"]["analysis"]["autoSearchPaths"].is_null() {
        settings["python"]["analysis"]["autoSearchPaths"] = true.into();
    }
    if start.spec.settings["python"]["pythonPath"].is_null()
        && let Some(environment) = &setup.environment
    {
        settings["python"]["pythonPath"] = environment.interpreter().to_string_lossy().into();
    }
    if flavor == Flavor::Basedpyright {
        // It reads the baseline once, and would write it at each save.
        start.files.exists(&configuration.baseline());
        settings["basedpyright"]["analysis"] = settings["python"]["analysis"].clone();
        settings["basedpyright"]["analysis"]["baselineMode"] = "discard".into();
    }
    // Only this turns off its pushes, which would check every file again in the background.
    let capabilities = json!({"textDocument": {"diagnostic": {"dynamicRegistration": true}}});
    let folder = Some(configuration.top.clone());
    let (results, created) = (Mutex::new(Results::new(start.language)), Mutex::default());
    let program = if flavor == Flavor::Pyright { &scripts::PYRIGHT } else { &scripts::BASEDPYRIGHT };
    let own_command = OwnCommand::read(start.files, start.root, program);
    let adapter = Pyright { setup, configuration, own_command, results, load_error: OnceLock::new(), created };
    (Box::new(adapter), Initialization { settings, capabilities, folder, ..Initialization::default() })
}

impl Adapter for Pyright {
    fn reaction(&self, client: &Client, change: &Change) -> Reaction {
        let is_inside = change.path.starts_with(&self.configuration.top);
        let is_library = || client.state().watched.keys().any(|folder| change.path.starts_with(folder));
        // It takes in a new configuration, or a change to a library, a second or more later.
        if is_python_package(client, change)
            || self.setup.is_outdated_by(change)
            || is_configuration(client, change, &["pyproject.toml", "pyrightconfig.json"])
        {
            Reaction::Restart
        } else if !is_source(client, change) {
            Reaction::Ignore
        } else if is_inside {
            Reaction::Sync
        } else if is_library() {
            Reaction::Restart
        } else {
            Reaction::Ignore
        }
    }

    fn sync(&self, server: Connection<'_>, changes: &[Change]) -> Outcome<()> {
        // Events that come before it has listed the files are dropped.
        self.ready(server)?;
        server.notify_changes(changes);
        for change in changes {
            lock(&self.results).note(change);
            match change.kind {
                ChangeKind::Created => drop(lock(&self.created).insert(change.path.clone())),
                ChangeKind::Deleted => drop(lock(&self.created).remove(&change.path)),
                ChangeKind::Changed => {}
            }
            // It heeds events only for the folders that its configuration includes, and documents anywhere.
            let _ = server.open(&change.path);
        }
        Ok(())
    }

    fn check(&self, server: Connection<'_>, check: &Check<'_>) -> Outcome<()> {
        if let Some(failure) = self.ready(server)? {
            check.fail(failure);
        }
        if !check.is_named() {
            self.settle_edits(server)?;
        }
        let mut files = Vec::new();
        for file in check.files().iter().filter(|file| !self.own_command.leaves_out(check, file)) {
            // Like its command, it checks an excluded file that is asked for by name.
            if self.configuration.ignores(file) || !(check.is_named() || self.configuration.lists(file)) {
                check.left_out_by_configuration(file, "pyright");
            } else if let Some(kept) = lock(&self.results).get(file).filter(|_| !check.is_named()) {
                check.record(file, kept.clone());
            } else {
                files.push(file.clone());
            }
        }
        let start = |file: &Path| {
            let must_open = check.is_named() || lock(&self.created).contains(file);
            let open = must_open.then(|| server.open(file)).transpose()?;
            Ok((server.pull_diagnostics(file), open))
        };
        check.pipeline(&files, WINDOW, start, |file, (pending, _open)| {
            let mut reply = pending.wait()?;
            // This is how it says that it does not know the file, as when it listed the folder through a link.
            if reply["kind"] == "unchanged" {
                let _open = server.open(file)?;
                reply = server.pull_diagnostics(file).wait()?;
            }
            check.pulled(file, &reply);
            if let Some(report) = report_of(server, file, &reply).filter(|_| !check.is_named()) {
                lock(&self.results).keep(server.files, file, report);
            }
            Ok(())
        })?;
        if self.configuration.fails_on_warnings() {
            super::raise_warnings(check, |_| true);
        }
        unresolved::explain(&self.setup, Job { files: server.files, deadline: server.deadline }, check)
    }

    /// Those in the project's own packages. A build's copy of a package is nobody's concern.
    fn ignored_sources(&self, files: &Snapshot) -> Vec<PathBuf> {
        let is_module = |file: &Path| matches!(extension(file), "py" | "pyi");
        let mut ignored = files.files(&self.setup.root, |file, info| info.is_ignored && is_module(file));
        ignored.retain(|file| {
            let kept = files.ancestors(file).find(|folder| files.info(folder).is_some_and(|info| !info.is_ignored));
            kept.is_some_and(|folder| files.has_file(&folder.join("__init__.py")))
                && self.configuration.lists(file)
                && !self.configuration.ignores(file)
        });
        ignored
    }

    fn checks_unsaved_text(&self) -> bool {
        true
    }
}

impl Pyright {
    /// Checks the edited files, to learn whether what is known of the others still holds.
    fn settle_edits(&self, server: Connection<'_>) -> Outcome<()> {
        while let Some(file) = { lock(&self.results).next_edited() } {
            let report = match server.open(&file) {
                Ok(_open) => unless_refused(server.pull_diagnostics(&file).wait())?
                    .and_then(|reply| report_of(server, &file, &reply)),
                Err(_) => None,
            };
            lock(&self.results).settle(server.files, &file, report);
        }
        Ok(())
    }

    fn load_error(&self, state: &State) -> Option<Gap> {
        // It goes on without an unknown key, as a project that was set up for another release expects.
        let is_complaint =
            |text: &str| (text.contains("pars") || text.starts_with("Config ")) && !text.contains("unrecognized");
        let complaint = state.notices.iter().find(|notice| notice.is_error && is_complaint(&notice.text))?;
        let base = self.configuration.unread_base.as_ref();
        let hidden = base.and_then(|base| self.setup.runner.hidden(base, "a configuration that the project's extends"));
        let gap = Gap::new(GapKind::Configuration, "pyright could not read the project's configuration: fix it");
        Some(hidden.unwrap_or(gap.quoting(&complaint.text)))
    }
}

impl Navigator for Pyright {
    /// Its only code actions are commands.
    fn supports(&self, client: &Client, feature: Feature) -> bool {
        feature == Feature::Implementations || (feature != Feature::QuickFixes && client.offers(feature.capability()))
    }

    fn implementations(&self, lookup: &Lookup<'_>, symbol: &SymbolRef) -> Outcome<Vec<FilePosition>> {
        overrides::implementations(lookup, symbol)
    }

    fn ready(&self, server: Connection<'_>) -> Outcome<Option<Gap>> {
        if let Some(known) = self.load_error.get() {
            return Ok(known.clone());
        }
        let load_error = server.wait_until(|state| has_listed_files(state).then(|| self.load_error(state)))?;
        Ok(self.load_error.get_or_init(|| load_error).clone())
    }

    fn reads_closed_files(&self) -> bool {
        true
    }

    /// It searches the files that it has listed, and those that are open.
    fn load(&self, server: Connection<'_>, file: &Path) -> Outcome<Loaded> {
        let may_be_listed = self.configuration.lists(file) && !lock(&self.created).contains(file);
        // A closed file that it does not know has no outline.
        let is_listed = may_be_listed && !server.client.is_open(file) && !server.document_symbols(file)?.is_empty();
        Ok(if is_listed { Loaded::FromDisk } else { Loaded::WhileOpen(file.to_owned()) })
    }
}

fn has_listed_files(state: &State) -> bool {
    let mut lines = state.notices.iter().map(|notice| &notice.text);
    lines.any(|line| {
        line.starts_with("No source files found") || (line.starts_with("Found ") && line.contains(" source file"))
    })
}

fn report_of(server: Connection<'_>, file: &Path, reply: &Value) -> Option<FileReport> {
    let problems = Problems::read_report(reply)?.into();
    Some(FileReport { status: Status::Checked(Severity::Hint), problems, encoding: server.client.encoding(file) })
}
