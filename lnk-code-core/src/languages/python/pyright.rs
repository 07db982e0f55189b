//! pyright. `textDocument/diagnostic` blocks until the file is checked, provided that pyright knows the file.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};

use serde_json::json;

use super::pyright_config::FileSet;
use super::{is_python_package, venv};
use crate::base::deadline::Outcome;
use crate::base::gap::{Gap, GapKind};
use crate::base::sync::lock;
use crate::extension::{
    Adapter, AdapterKind, AdapterStart, Check, Loaded, Navigator, Reaction, WINDOW, is_configuration, is_source,
};
use crate::lsp::{Client, Connection, Encoding, Feature, Initialization, State};
use crate::vfs::{Change, ChangeKind};

pub(super) const KIND: AdapterKind = AdapterKind {
    programs: &["pyright-langserver"],
    server_name: None,
    // It announces pull diagnostics only after `initialize`. A release without them refuses each file, which is a gap.
    fits: |_| true,
    arguments: &[],
    encoding: Encoding { counts_bom: true, ..Encoding::PROTOCOL },
    create,
};

struct Pyright {
    file_set: FileSet,
    /// What it had against its configuration, once it has listed the project's files.
    load_error: OnceLock<Option<Gap>>,
    /// Files created since then. It lists them again a moment later, and does not say for which change.
    created: Mutex<HashSet<PathBuf>>,
}

fn create(start: &AdapterStart<'_>) -> Outcome<(Box<dyn Adapter>, Initialization)> {
    // In the default mode, a file that is not open has an empty report.
    let mut settings = json!({"python": {"analysis": {"diagnosticMode": "workspace", "logLevel": "Information"}}});
    // Its command line looks for imports in `src`, and so does the server until it is given any analysis setting.
    if start.spec.settings["python"]["analysis"]["autoSearchPaths"].is_null() {
        settings["python"]["analysis"]["autoSearchPaths"] = true.into();
    }
    if start.spec.settings["python"]["pythonPath"].is_null()
        && let Some(environment) = venv::find(start.root, start.files.root())
    {
        settings["python"]["pythonPath"] = environment.join("bin/python").to_string_lossy().into();
    }
    // Only this turns off its pushes, which would check every file again in the background.
    let capabilities = json!({"textDocument": {"diagnostic": {"dynamicRegistration": true}}});
    let file_set = FileSet::read(start.files, start.root, &start.spec.settings);
    let adapter = Pyright { file_set, load_error: OnceLock::new(), created: Mutex::default() };
    Ok((Box::new(adapter), Initialization { settings, capabilities, ..Initialization::default() }))
}

impl Adapter for Pyright {
    fn reaction(&self, client: &Client, change: &Change) -> Reaction {
        let is_inside = change.path.starts_with(&client.root);
        let is_library = || client.state().watched.keys().any(|folder| change.path.starts_with(folder));
        // It takes in a new configuration, or a change to a library, a second or more later.
        if is_python_package(client, change)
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
        let mut files = Vec::new();
        for file in check.files() {
            // Like its command, it checks an excluded file that is asked for by name.
            if self.file_set.ignores(file) || !(check.is_named() || self.file_set.lists(file)) {
                check.left_out_by_configuration(file, "pyright");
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
            let mut report = pending.wait()?;
            // This is how it says that it does not know the file, as when it listed the folder through a link.
            if report["kind"] == "unchanged" {
                let _open = server.open(file)?;
                report = server.pull_diagnostics(file).wait()?;
            }
            check.pulled(file, &report);
            Ok(())
        })
    }
}

impl Navigator for Pyright {
    /// Its only code actions are commands.
    fn supports(&self, client: &Client, feature: Feature) -> bool {
        feature != Feature::QuickFixes && client.offers(feature.capability())
    }

    fn ready(&self, server: Connection<'_>) -> Outcome<Option<Gap>> {
        if let Some(known) = self.load_error.get() {
            return Ok(known.clone());
        }
        let load_error = server.wait_until(|state| has_listed_files(state).then(|| load_error(state)))?;
        Ok(self.load_error.get_or_init(|| load_error).clone())
    }

    fn reads_closed_files(&self) -> bool {
        true
    }

    /// It searches the files that it has listed, and those that are open.
    fn load(&self, server: Connection<'_>, file: &Path) -> Outcome<Loaded> {
        let may_be_listed = self.file_set.lists(file) && !lock(&self.created).contains(file);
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

fn load_error(state: &State) -> Option<Gap> {
    let complaint = state.notices.iter().find(|notice| notice.is_error && notice.text.contains("pars"))?;
    let gap = Gap::new(GapKind::Configuration, "pyright could not read the project's configuration: fix it");
    Some(gap.quoting(&complaint.text))
}
