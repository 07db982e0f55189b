//! gopls. Its command `gopls.diagnose_files` checks the whole snapshot, and publishes before it replies.

mod analyzers;
mod check;
mod load_errors;
mod packages;

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use self::analyzers::Findings;
use self::check::Run;
use self::load_errors::load_error;
use self::packages::has_package;
use super::sources::{FOREIGN_EXTENSIONS, Sources};
use super::{outside, tags};
use crate::base::deadline::{Outcome, unless_refused};
use crate::base::error::Error;
use crate::base::gap::{Gap, GapKind};
use crate::base::line_index::LineBreaks;
use crate::base::path::{extension, file_name};
use crate::base::sync::lock;
use crate::extension::toolchain::Runner;
use crate::extension::{Adapter, AdapterKind, AdapterStart, Check, Loaded, Navigator, Reaction, is_source};
use crate::lsp::json::{items, string};
use crate::lsp::{Client, Connection, Encoding, Initialization, ServerInfo, method, workspace_folder};
use crate::vfs::{Change, ChangeKind, Snapshot};

const DIAGNOSE: &str = "gopls.diagnose_files";

pub(super) const KIND: AdapterKind = AdapterKind {
    programs: &["gopls"],
    server_name: Some("gopls"),
    fits: |info| info.offers_command(DIAGNOSE),
    arguments: &[],
    encoding: Encoding { line_breaks: LineBreaks::LineFeed, counts_bom: true },
    create,
};

struct Gopls {
    sources: Sources,
    runner: Arc<Runner>,
    /// The build tags that the project has chosen.
    tags: Vec<String>,
    /// The gap for a module that the sandbox hides.
    hidden_module: Option<Gap>,
    /// The files with constraints that are known to be in a package, until they change.
    built: Mutex<HashSet<PathBuf>>,
    /// The files that gopls has listed in a package, until it may have run `go list` again.
    listed: Mutex<HashSet<PathBuf>>,
    findings: Mutex<Findings>,
    /// The files that were last opened to have their packages analyzed.
    opened: Mutex<Vec<PathBuf>>,
    /// Whether no package or import has changed since the whole project was loaded.
    is_freshly_loaded: AtomicBool,
    /// Whether the project was seen to load, and no file has come or gone since.
    is_known_to_load: AtomicBool,
    /// Folders that lost their last file. gopls never forgives the imports of such a package, even once it is back.
    emptied: Mutex<HashSet<PathBuf>>,
}

fn create(start: &AdapterStart<'_>) -> Outcome<(Box<dyn Adapter>, Initialization)> {
    let own = &start.spec.settings["gopls"];
    // It checks the project unasked at every save or watched event, but with this not at a mere change of text.
    let mut settings = json!({"diagnosticsTrigger": "Save"});
    // By default it runs a part of staticcheck, which takes most of its time.
    if own["staticcheck"].is_null() && own["ui.diagnostic.staticcheck"].is_null() {
        settings["staticcheck"] = start.files.exists(&start.root.join("staticcheck.conf")).into();
    }
    let tags = start.project.names("tags").to_vec();
    if !tags.is_empty() {
        settings["buildFlags"] =
            [items(&own["buildFlags"]), &[json!(format!("-tags={}", tags.join(",")))]].concat().into();
    }
    let sources = Sources::new(start);
    let adapter = Gopls {
        hidden_module: outside::watch(start, &sources.modules),
        sources,
        runner: start.runner.clone(),
        tags,
        built: Mutex::default(),
        listed: Mutex::default(),
        findings: Mutex::default(),
        opened: Mutex::default(),
        is_freshly_loaded: true.into(),
        is_known_to_load: false.into(),
        emptied: Mutex::default(),
    };
    Ok((Box::new(adapter), Initialization { settings: json!({"gopls": settings}), ..Initialization::default() }))
}

impl Adapter for Gopls {
    fn reaction(&self, client: &Client, change: &Change) -> Reaction {
        if !is_source(client, change) && !is_manifest(&change.path) {
            // Any file may be embedded, or be part of a package as C or assembly.
            let may_matter = change.path.starts_with(&client.root) && !change.is_package;
            let is_input = change.kind != ChangeKind::Changed || FOREIGN_EXTENSIONS.contains(&extension(&change.path));
            return if may_matter && is_input { Reaction::Sync } else { Reaction::Ignore };
        }
        // Its cache of files goes by the mtime, and it decides only once whether to use a vendor folder.
        if change.kept_mtime() || change.path == client.root.join("vendor/modules.txt") {
            Reaction::Restart
        } else {
            Reaction::Sync
        }
    }

    fn sync(&self, server: Connection<'_>, changes: &[Change]) -> Outcome<()> {
        let (edits, others): (Vec<&Change>, Vec<&Change>) = changes.iter().partition(|it| is_source(server.client, it));
        let (mut are_heads_unchanged, mut needs_reload) = (others.is_empty(), false);
        for change in &edits {
            are_heads_unchanged &= self.sources.update(server.files, change);
            // It runs cgo only when it loads a package.
            needs_reload |= self.sources.summary(server.files, &change.path).uses_cgo();
        }
        self.forget_findings(server, changes);
        if are_heads_unchanged && !needs_reload && edits.iter().all(|change| server.client.is_open(&change.path)) {
            // Its own check would only compete with ours: it can bring no news of what has loaded.
            for change in changes {
                server.refresh_unsaved(&change.path);
            }
            return Ok(());
        }
        server.notify_changes(changes);
        lock(&self.listed).clear();
        if !are_heads_unchanged {
            self.is_freshly_loaded.store(false, Ordering::SeqCst);
        }
        if changes.iter().any(|change| change.kind != ChangeKind::Changed || is_manifest(&change.path)) {
            self.is_known_to_load.store(false, Ordering::SeqCst);
        }
        if changes.iter().any(|change| is_manifest(&change.path)) {
            lock(&self.built).clear();
        }
        needs_reload |= others.iter().any(|change| self.sources.graph(server.files).depends_on(change));
        let mut created = BTreeMap::new();
        for change in edits {
            lock(&self.built).remove(&change.path);
            let Some(folder) = change.path.parent() else { continue };
            if change.kind == ChangeKind::Deleted && !has_sources(server.client, folder) {
                lock(&self.emptied).insert(folder.to_owned());
            } else if change.kind == ChangeKind::Created && change.path.starts_with(&server.client.root) {
                needs_reload |= lock(&self.emptied).contains(folder);
                created.insert(folder, &change.path);
            }
        }
        if needs_reload {
            return self.reload(server);
        }
        // A new package that nothing imports is never loaded unless one of its files is open and asked about.
        for file in created.into_values() {
            if let Ok(open) = server.open(file) {
                unless_refused(server.pull_diagnostics(file).wait())?;
                drop(open);
                server.close(file);
            }
        }
        // It runs `go mod tidy` at each change to a file that is not open, and an edited file is often edited again.
        if let [Change { kind: ChangeKind::Changed, path, .. }] = changes
            && is_source(server.client, &changes[0])
            && path.starts_with(&server.client.root)
            && self.is_built(server, path)?
        {
            let _ = server.open(path);
        }
        Ok(())
    }

    fn reload(&self, server: Connection<'_>) -> Outcome<()> {
        // While the folder is gone it warns that no build has the open files, and such a warning can outlast the reload.
        server.close_all();
        let folder = workspace_folder(&server.client.root);
        server.notify(method::CHANGE_FOLDERS, json!({"event": {"added": [], "removed": [folder]}}));
        server.notify(method::CHANGE_FOLDERS, json!({"event": {"added": [folder], "removed": []}}));
        lock(&self.emptied).retain(|folder| !has_sources(server.client, folder));
        lock(&self.built).clear();
        lock(&self.listed).clear();
        lock(&self.findings).clear();
        self.is_freshly_loaded.store(true, Ordering::SeqCst);
        self.is_known_to_load.store(false, Ordering::SeqCst);
        Ok(())
    }

    fn check(&self, server: Connection<'_>, check: &Check<'_>) -> Outcome<()> {
        if let Some(hidden) = &self.hidden_module {
            check.fail(hidden.clone());
            return Ok(());
        }
        Run { gopls: self, server, check }.check()
    }

    fn ignored_sources(&self, files: &Snapshot) -> Vec<PathBuf> {
        let modules = &self.sources.modules;
        let mut ignored = files.files(&self.sources.root, |file, info| info.is_ignored && extension(file) == "go");
        ignored.retain(|file| {
            let module = files.ancestors(file).find(|folder| files.has_file(&folder.join("go.mod")));
            modules.folders().any(|own| Some(own.as_path()) == module) && !modules.passes_over(file)
        });
        ignored
    }

    /// It gives a JSON object that describes its build.
    fn version_text(&self, _: &Client, info: &ServerInfo) -> String {
        match serde_json::from_str::<Value>(info.version()) {
            Ok(build) => string(&build["Version"]).to_owned(),
            Err(_) => info.version().to_owned(),
        }
    }

    fn checks_unsaved_text(&self) -> bool {
        true
    }
}

impl Navigator for Gopls {
    fn ready(&self, server: Connection<'_>) -> Outcome<Option<Gap>> {
        // A symbol search waits until the project has loaded.
        unless_refused(server.workspace_symbols(""))?;
        Ok(self.hidden_module.clone().or(load_error(server, &self.sources.modules)?))
    }

    fn reads_closed_files(&self) -> bool {
        true
    }

    fn means_no_symbol(&self, refusal: &Error) -> bool {
        refusal.detail().is_some_and(|why| why.contains("no identifier found"))
    }

    fn load(&self, server: Connection<'_>, file: &Path) -> Outcome<Loaded> {
        if !self.is_built(server, file)? {
            return Ok(Loaded::No(self.in_no_package(server, file)));
        }
        Ok(if packages::is_loaded(server, file)? { Loaded::FromDisk } else { Loaded::No(not_loaded()) })
    }
}

impl Gopls {
    /// What the analyzers found in a package depends on all that it imports.
    fn forget_findings(&self, server: Connection<'_>, changes: &[Change]) {
        if lock(&self.findings).is_empty() {
            return;
        }
        let graph = self.sources.graph(server.files);
        let mut folders = Vec::new();
        for change in changes {
            let folder = change.path.parent().filter(|folder| graph.has_package(folder));
            let is_code = is_source(server.client, change) || FOREIGN_EXTENSIONS.contains(&extension(&change.path));
            let is_in_other_module = self.sources.modules.replacements.iter().any(|it| change.path.starts_with(it));
            if is_manifest(&change.path)
                || (is_source(server.client, change) && (folder.is_none() || is_in_other_module))
            {
                lock(&self.findings).clear();
            } else if is_code {
                folders.extend(folder.map(Path::to_owned));
            }
        }
        lock(&self.findings).forget(&graph.with_importers(folders));
    }

    /// Whether the file is in the build for this machine.
    fn is_built(&self, server: Connection<'_>, file: &Path) -> Outcome<bool> {
        let summary = self.sources.summary(server.files, file);
        let has_suffix = file_name(file).trim_end_matches("_test.go").contains('_');
        let is_odd = extension(file) != "go" || self.sources.modules.passes_over(file);
        let is_constrained = has_suffix || is_odd || summary.head.constraint.is_some() || summary.uses_cgo();
        if !is_constrained || lock(&self.built).contains(file) {
            return Ok(true);
        }
        // A standalone script is a package of its own, and gopls finds another build for any file that is open.
        server.close(file);
        let is_built = summary.head.constraint.as_deref() != Some("ignore") && has_package(server, file)?;
        if is_built && !server.client.is_open(file) {
            lock(&self.built).insert(file.to_owned());
        }
        Ok(is_built)
    }

    fn in_no_package(&self, server: Connection<'_>, file: &Path) -> Gap {
        tags::gap(&tags::wanted_by(&self.sources.summary(server.files, file)))
    }
}

fn not_loaded() -> Gap {
    Gap::new(GapKind::Retry, "gopls has not loaded its package: ask again, and see what `go list ./...` says")
}

fn is_manifest(path: &Path) -> bool {
    matches!(file_name(path), "go.mod" | "go.sum" | "go.work" | "go.work.sum" | "modules.txt")
}

fn has_sources(client: &Client, folder: &Path) -> bool {
    let is_source = |path: PathBuf| client.spec.serves(&path) && !file_name(&path).ends_with("_test.go");
    folder.read_dir().into_iter().flatten().flatten().any(|entry| is_source(entry.path()))
}
