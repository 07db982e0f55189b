//! gopls. Its command `gopls.diagnose_files` checks the whole snapshot, and publishes before it replies.

mod head;
mod load_errors;
mod packages;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use self::load_errors::load_error;
use self::packages::{Package, has_package};
use crate::base::deadline::{Interrupt, Outcome, unless_refused};
use crate::base::error::Error;
use crate::base::gap::{Gap, GapKind};
use crate::base::limits;
use crate::base::line_index::LineBreaks;
use crate::base::path::{extension, file_name};
use crate::base::sync::lock;
use crate::extension::{Adapter, AdapterKind, Check, Loaded, Navigator, Omission, Reaction, is_source};
use crate::lsp::json::string;
use crate::lsp::{
    Client, Connection, Encoding, Initialization, OpenDocument, Problems, ServerInfo, method, uri, workspace_folder,
};
use crate::vfs::{Change, ChangeKind};

const DIAGNOSE: &str = "gopls.diagnose_files";

pub(super) const KIND: AdapterKind = AdapterKind {
    programs: &["gopls"],
    server_name: Some("gopls"),
    fits: |info| info.offers_command(DIAGNOSE),
    arguments: &[],
    encoding: Encoding { line_breaks: LineBreaks::LineFeed, counts_bom: true },
    create: |_| {
        // It checks the project unasked at every save or watched event, but with this not at a mere change of text.
        let settings = json!({"gopls": {"diagnosticsTrigger": "Save"}});
        Ok((Box::<Gopls>::default(), Initialization { settings, ..Initialization::default() }))
    },
};

#[derive(Default)]
struct Gopls {
    /// Files known to be in a package, each with the package's name, until they change.
    built: Mutex<HashMap<PathBuf, String>>,
    /// The [head](head::fingerprint_of) of each open file as it was last edited.
    heads: Mutex<HashMap<PathBuf, u64>>,
    /// Whether the project was seen to load, and no file has come or gone since.
    is_known_to_load: AtomicBool,
    /// Folders that lost their last file. gopls never forgives the imports of such a package, even once it is back.
    emptied: Mutex<HashSet<PathBuf>>,
}

impl Adapter for Gopls {
    fn reaction(&self, client: &Client, change: &Change) -> Reaction {
        if !is_source(client, change) && !is_manifest(&change.path) {
            // Any file may be embedded, or be part of a package as C or assembly.
            let may_matter = change.path.starts_with(&client.root) && !change.is_package;
            let is_input = change.kind != ChangeKind::Changed || matches!(extension(&change.path), "c" | "h" | "s");
            return if may_matter && is_input { Reaction::Sync } else { Reaction::Ignore };
        }
        // Its cache of files goes by the mtime.
        if change.kept_mtime() { Reaction::Restart } else { Reaction::Sync }
    }

    fn sync(&self, server: Connection<'_>, changes: &[Change]) -> Outcome<()> {
        if self.imports_unchanged(server, changes) {
            // Its own check would only compete with ours: it can bring no news of what has loaded.
            for change in changes {
                server.refresh_unsaved(&change.path);
            }
            return Ok(());
        }
        server.notify_changes(changes);
        if changes.iter().any(|change| change.kind != ChangeKind::Changed || is_manifest(&change.path)) {
            self.is_known_to_load.store(false, Ordering::SeqCst);
        }
        if changes.iter().any(|change| is_manifest(&change.path)) {
            lock(&self.built).clear();
        }
        let mut needs_reload = false;
        let mut created = BTreeMap::new();
        for change in changes.iter().filter(|change| is_source(server.client, change)) {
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
        let folder = workspace_folder(&server.client.root);
        server.notify(method::CHANGE_FOLDERS, json!({"event": {"added": [], "removed": [folder]}}));
        server.notify(method::CHANGE_FOLDERS, json!({"event": {"added": [folder], "removed": []}}));
        lock(&self.emptied).retain(|folder| !has_sources(server.client, folder));
        lock(&self.built).clear();
        self.is_known_to_load.store(false, Ordering::SeqCst);
        Ok(())
    }

    fn check(&self, server: Connection<'_>, check: &Check<'_>) -> Outcome<()> {
        let mut built = Vec::new();
        // An open file is checked even if it is for another system, or in a folder that the go command passes over.
        let mut open = Vec::new();
        for file in check.files() {
            check.yield_if_superseded()?;
            if check.is_named() {
                open.extend(check.or_not_checked(file, server.open(file))?);
            }
            if !check.is_named() && is_passed_over(server.client, file) {
                check.left_out_by_configuration(file, "gopls");
            } else if extension(file) != "go" {
                check.not_checked(
                    file,
                    Gap::new(GapKind::Configuration, "the go command reads only .go files: rename it").or_exclude(),
                );
            } else if !is_passed_over(server.client, file) && packages::is_in_unfit_folder(&server.client.root, file) {
                let reason = "a package's folders may have only ASCII letters, digits and `-._~+`: rename it";
                check.not_checked(file, Gap::new(GapKind::Configuration, reason).or_exclude());
            } else if self.is_built(server, file)? {
                built.push(file.clone());
            } else {
                check.left_out(file, Omission::OtherBuild, in_no_package());
            }
        }
        // A pull checks one package, but says nothing of the module.
        let may_pull = check.is_named() && packages::is_recent(server);
        let is_pull_enough = may_pull && self.is_known_to_load.load(Ordering::SeqCst) && has_loaded(server)?;
        let mut unlisted = HashSet::new();
        if !is_pull_enough {
            let _analysed = self.open_each_package(server, check, &built);
            unlisted = self.unlisted(server, &built)?;
            let uris: Vec<_> = built.iter().map(|file| uri::from_path(file)).collect();
            // Given no token for its progress, it first waits for us to accept one.
            let command = json!({"command": DIAGNOSE, "arguments": [{"Files": uris}], "workDoneToken": DIAGNOSE});
            server.request(method::EXECUTE, command)?;
            let published =
                server.read_state(|state| built.iter().map(|file| state.problems(file)).collect::<Vec<_>>())?;
            for (file, problems) in built.iter().zip(published) {
                check.checked(file, problems);
            }
            self.is_known_to_load.store(!built.is_empty() && has_loaded(server)?, Ordering::SeqCst);
        }
        // The command covers only those packages of `./...` that have loaded.
        let is_uncovered = |file: &PathBuf| is_passed_over(server.client, file) || unlisted.contains(file);
        for file in built.iter().filter(|file| is_pull_enough || is_uncovered(file)) {
            if unlisted.contains(file) && !packages::is_loaded(server, file)? {
                check.not_checked(file, not_loaded());
                continue;
            }
            let report = server.pull_diagnostics(file).wait();
            if matches!(report, Err(Interrupt::Refused(_))) && !packages::is_loaded(server, file)? {
                check.not_checked(file, not_loaded());
            } else if let Some(report) = check.or_not_checked(file, report)? {
                check.pulled(file, &report);
            }
        }
        if let Some(failure) = load_error(server)? {
            check.fail(failure);
        }
        for (manifest, problems) in manifests(server)? {
            check.configuration(server.files, &manifest, problems);
        }
        Ok(())
    }

    /// It gives a JSON object that describes its build.
    fn version_text(&self, _: &Client, info: &ServerInfo) -> String {
        match serde_json::from_str::<Value>(info.version()) {
            Ok(build) => string(&build["Version"]).to_owned(),
            Err(_) => info.version().to_owned(),
        }
    }
}

impl Navigator for Gopls {
    fn ready(&self, server: Connection<'_>) -> Outcome<Option<Gap>> {
        // A symbol search waits until the project has loaded.
        unless_refused(server.workspace_symbols(""))?;
        load_error(server)
    }

    fn reads_closed_files(&self) -> bool {
        true
    }

    fn means_no_symbol(&self, refusal: &Error) -> bool {
        refusal.detail().is_some_and(|why| why.contains("no identifier found"))
    }

    fn load(&self, server: Connection<'_>, file: &Path) -> Outcome<Loaded> {
        if !self.is_built(server, file)? {
            return Ok(Loaded::No(in_no_package()));
        }
        Ok(if packages::is_loaded(server, file)? { Loaded::FromDisk } else { Loaded::No(not_loaded()) })
    }
}

impl Gopls {
    /// Whether all these are edits of open files that leave the packages and their imports as they were.
    fn imports_unchanged(&self, server: Connection<'_>, changes: &[Change]) -> bool {
        let client = server.client;
        let mut heads = lock(&self.heads);
        heads.retain(|file, _| client.is_open(file));
        let mut are_unchanged = true;
        for change in changes {
            let before = heads.remove(&change.path);
            let is_edit =
                change.kind == ChangeKind::Changed && is_source(client, change) && client.is_open(&change.path);
            if is_edit && let Ok(source) = server.files.read_latest(&change.path) {
                let head = head::fingerprint_of(source.text());
                heads.insert(change.path.clone(), head);
                are_unchanged &= before == Some(head);
            } else {
                are_unchanged = false;
            }
        }
        are_unchanged
    }

    /// It runs its analyzers only on packages that have an open file.
    fn open_each_package<'a>(
        &self,
        server: Connection<'a>,
        check: &Check<'_>,
        files: &[PathBuf],
    ) -> Vec<OpenDocument<'a>> {
        let (mut packages, built) = (HashSet::new(), lock(&self.built));
        let mut firsts: Vec<_> =
            files.iter().filter(|file| packages.insert((file.parent(), built.get(*file)))).collect();
        if firsts.len() > limits::OPEN_DOCUMENTS / 2 {
            check.note("The project is large, so gopls ran its analyzers only on the packages that changed last.");
            firsts.truncate(limits::OPEN_DOCUMENTS / 2);
        }
        drop(built);
        firsts.into_iter().filter_map(|file| server.open(file).ok()).collect()
    }

    /// The files that the command may pass over in silence. The log tells of a failed load too, but may lag.
    fn unlisted<'a>(&self, server: Connection<'_>, files: &'a [PathBuf]) -> Outcome<HashSet<&'a PathBuf>> {
        if !packages::is_recent(server) {
            let lacks_package = |file: &'a PathBuf| has_package(server, file).map(|has| (!has).then_some(file));
            return files.iter().filter_map(|file| lacks_package(file).transpose()).collect();
        }
        let (listed, built) = (packages::listed(server)?, lock(&self.built));
        let package = |file: &Path| Package::of(file, built.get(file).map_or("", String::as_str));
        Ok(files.iter().filter(|file| !listed.contains(&package(file))).collect())
    }

    fn is_built(&self, server: Connection<'_>, file: &Path) -> Outcome<bool> {
        if lock(&self.built).contains_key(file) {
            return Ok(true);
        }
        let text = server.files.read_text(file).unwrap_or_default();
        let package = text.lines().find_map(|line| line.strip_prefix("package ")).unwrap_or_default().to_owned();
        let has_suffix = file_name(file).trim_end_matches("_test.go").contains('_');
        let is_odd = extension(file) != "go" || is_passed_over(server.client, file);
        let is_constrained =
            has_suffix || is_odd || ["go:build", "+build", "\"C\""].iter().any(|sign| text.contains(sign));
        if !is_constrained {
            lock(&self.built).insert(file.to_owned(), package);
            return Ok(true);
        }
        // A standalone script is a package of its own, but is checked only while it is open.
        let is_script = text.contains("//go:build ignore") && !server.client.is_open(file);
        let is_built = !is_script && has_package(server, file)?;
        if is_built && !server.client.is_open(file) {
            lock(&self.built).insert(file.to_owned(), package);
        }
        Ok(is_built)
    }
}

fn in_no_package() -> Gap {
    let reason = "its name or its build constraints leave it out of the build for this machine: ask about it alone, \
                  or give gopls its tags in `buildFlags`";
    Gap::new(GapKind::Configuration, reason)
}

fn not_loaded() -> Gap {
    Gap::new(GapKind::Retry, "gopls has not loaded its package: ask again, and see what `go list ./...` says")
}

fn manifests(server: Connection<'_>) -> Outcome<Vec<(PathBuf, Arc<Problems>)>> {
    server.read_state(|state| {
        let own = state.published.iter().filter(|(path, _)| is_manifest(path) && path.starts_with(&server.client.root));
        own.map(|(path, published)| (path.clone(), published.problems.clone())).collect()
    })
}

fn has_loaded(server: Connection<'_>) -> Outcome<bool> {
    Ok(load_error(server)?.is_none() && !manifests(server)?.iter().any(|(_, problems)| problems.has_errors()))
}

/// Whether `./...` leaves the file out.
fn is_passed_over(client: &Client, file: &Path) -> bool {
    let mut names = file.strip_prefix(&client.root).unwrap_or(file).iter().filter_map(|name| name.to_str());
    names.any(|name| name.starts_with(['.', '_']) || matches!(name, "testdata" | "vendor"))
}

fn is_manifest(path: &Path) -> bool {
    matches!(file_name(path), "go.mod" | "go.sum" | "go.work" | "go.work.sum" | "modules.txt")
}

fn has_sources(client: &Client, folder: &Path) -> bool {
    let is_source = |path: PathBuf| client.spec.serves(&path) && !file_name(&path).ends_with("_test.go");
    folder.read_dir().into_iter().flatten().flatten().any(|entry| is_source(entry.path()))
}
