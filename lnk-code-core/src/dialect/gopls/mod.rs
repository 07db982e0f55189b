//! gopls. Its command `diagnose_files` checks the whole snapshot and publishes before it replies.

mod head;
mod loaded;
mod trouble;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use serde_json::json;

use self::loaded::{Package, has_package};
use self::trouble::trouble;
use super::{Check, Cover, Dialect, Known, Reaction, is_source, pull, quiet, tell};
use crate::answer::Gap;
use crate::call::{Outcome, Stop, unless_refused};
use crate::files::{Change, ChangeKind};
use crate::language::{extension, file_name};
use crate::limits;
use crate::lsp::types::Problems;
use crate::lsp::{method, uri};
use crate::position::Breaks;
use crate::server::{Handshake, Hold, Link, Server, workspace_folder};
use crate::sync::lock;

const DIAGNOSE: &str = "gopls.diagnose_files";
const IN_NO_PACKAGE: &str = "its name or its build constraints leave it out of the build for this machine";
const NOT_LOADED: &str = "gopls has not loaded its package: ask again, and see what `go list ./...` says";
const UNFIT_FOLDER: &str =
    "a package's folders may have only ASCII letters, digits and `-._~+`: rename it, or exclude it";

pub(super) const KNOWN: Known = Known {
    programs: &["gopls"],
    own_name: "gopls",
    fits: |identity| identity.offers_command(DIAGNOSE),
    create: |_| {
        // It checks the project unasked at every save or watched event, but with this not at a mere change of text.
        let settings = json!({"gopls": {"diagnosticsTrigger": "Save"}});
        (Box::<Gopls>::default(), Handshake { settings, ..Handshake::default() })
    },
    breaks: Breaks::LineFeed,
    counts_bom: true,
    needs_open: false,
    ..quiet::KNOWN
};

#[derive(Default)]
struct Gopls {
    /// Files known to be in a package, each with the package's name, until they change.
    built: Mutex<HashMap<PathBuf, String>>,
    /// The [head](head::fingerprint_of) of each open file as it was last edited.
    heads: Mutex<HashMap<PathBuf, u64>>,
    /// Whether the project was seen to load, and no file has come or gone since.
    is_sound: AtomicBool,
    /// Folders that lost their last file. gopls never forgives the imports of such a package, even once it is back.
    emptied: Mutex<HashSet<PathBuf>>,
}

impl Dialect for Gopls {
    fn reaction(&self, server: &Server, change: &Change) -> Reaction {
        if !is_source(server, change) && !is_manifest(&change.path) {
            // Any file may be embedded, or be part of a package as C or assembly.
            let may_matter = change.path.starts_with(&server.root) && !change.is_package;
            let is_input = change.kind != ChangeKind::Changed || matches!(extension(&change.path), "c" | "h" | "s");
            return if may_matter && is_input { Reaction::Tell } else { Reaction::Ignore };
        }
        // Its cache of files goes by the mtime.
        if change.kept_mtime() { Reaction::Restart } else { Reaction::Tell }
    }

    fn sync(&self, link: Link<'_>, changes: &[Change]) -> Outcome<()> {
        if self.keep_their_heads(link.server, changes) {
            // Its own check would only compete with ours: it can bring no news of what has loaded.
            changes.iter().for_each(|change| link.refresh_unsaved(&change.path));
            return Ok(());
        }
        tell(link, changes);
        if changes.iter().any(|change| change.kind != ChangeKind::Changed || is_manifest(&change.path)) {
            self.is_sound.store(false, Ordering::SeqCst);
        }
        if changes.iter().any(|change| is_manifest(&change.path)) {
            lock(&self.built).clear();
        }
        let mut needs_reload = false;
        let mut created = BTreeMap::new();
        for change in changes.iter().filter(|change| is_source(link.server, change)) {
            lock(&self.built).remove(&change.path);
            let Some(folder) = change.path.parent() else { continue };
            if change.kind == ChangeKind::Deleted && !has_sources(link.server, folder) {
                lock(&self.emptied).insert(folder.to_owned());
            } else if change.kind == ChangeKind::Created && change.path.starts_with(&link.server.root) {
                needs_reload |= lock(&self.emptied).contains(folder);
                created.insert(folder, &change.path);
            }
        }
        if needs_reload {
            return self.reload(link);
        }
        // A new package that nothing imports is never loaded unless one of its files is open and asked about.
        for file in created.into_values() {
            if let Ok(open) = link.open(file) {
                unless_refused(pull(link, file).wait())?;
                drop(open);
                link.release(file);
            }
        }
        // It runs `go mod tidy` at each change to a file that is not open, and an edited file is often edited again.
        if let [Change { kind: ChangeKind::Changed, path, .. }] = changes
            && is_source(link.server, &changes[0])
            && path.starts_with(&link.server.root)
            && self.is_built(link, path)?
        {
            let _ = link.open(path);
        }
        Ok(())
    }

    fn reload(&self, link: Link<'_>) -> Outcome<()> {
        let folder = workspace_folder(&link.server.root);
        link.notify(method::CHANGE_FOLDERS, json!({"event": {"added": [], "removed": [folder]}}));
        link.notify(method::CHANGE_FOLDERS, json!({"event": {"added": [folder], "removed": []}}));
        lock(&self.emptied).retain(|folder| !has_sources(link.server, folder));
        lock(&self.built).clear();
        self.is_sound.store(false, Ordering::SeqCst);
        Ok(())
    }

    fn check(&self, link: Link<'_>, check: &Check<'_>) -> Outcome<()> {
        let mut built = Vec::new();
        // An open file is checked even if it is for another system, or in a folder that the go command passes over.
        let mut open = Vec::new();
        for file in check.files {
            check.go_on()?;
            if check.is_one_file {
                open.extend(check.or_skip(file, link.open(file))?);
            }
            if !check.is_one_file && is_passed_over(link.server, file) {
                check.leave_out(file);
            } else if extension(file) != "go" {
                check.skip(file, "the go command reads only .go files: rename it, or exclude it");
            } else if !is_passed_over(link.server, file) && loaded::is_in_unfit_folder(&link.server.root, file) {
                check.skip(file, UNFIT_FOLDER);
            } else if self.is_built(link, file)? {
                built.push(file.clone());
            } else {
                check.switched_off(
                    file,
                    format!("{IN_NO_PACKAGE}: ask about it alone, or give gopls its tags in `buildFlags`"),
                );
            }
        }
        // A pull checks one package, but says nothing of the module.
        let may_pull = check.is_one_file && loaded::is_recent(link);
        let is_pull_enough = may_pull && self.is_sound.load(Ordering::SeqCst) && is_untroubled(link)?;
        let mut unlisted = HashSet::new();
        if !is_pull_enough {
            let _analysed = self.open_each_package(link, check, &built);
            unlisted = self.unlisted(link, &built)?;
            let uris: Vec<_> = built.iter().map(|file| uri::from_path(file)).collect();
            // Given no token for its progress, it first waits for us to accept one.
            let command = json!({"command": DIAGNOSE, "arguments": [{"Files": uris}], "workDoneToken": DIAGNOSE});
            link.request(method::EXECUTE, command)?;
            check.take_published(link, &built)?;
            self.is_sound.store(!built.is_empty() && is_untroubled(link)?, Ordering::SeqCst);
        }
        // The command covers only those packages of `./...` that have loaded.
        let is_uncovered = |file: &PathBuf| is_passed_over(link.server, file) || unlisted.contains(file);
        for file in built.iter().filter(|file| is_pull_enough || is_uncovered(file)) {
            if unlisted.contains(file) && !loaded::is_loaded(link, file)? {
                check.skip(file, NOT_LOADED);
                continue;
            }
            let report = pull(link, file).wait();
            if matches!(report, Err(Stop::Refused(_))) && !loaded::is_loaded(link, file)? {
                check.skip(file, NOT_LOADED);
            } else if let Some(report) = check.or_skip(file, report)? {
                check.pulled(file, &report);
            }
        }
        manifests(link)?.into_iter().for_each(|(manifest, problems)| check.configuration(&manifest, problems));
        trouble(link)?.into_iter().for_each(|gap| check.fail(gap));
        Ok(())
    }

    fn ready(&self, link: Link<'_>) -> Outcome<Vec<Gap>> {
        // A symbol search waits until the project has loaded.
        unless_refused(link.request(method::SYMBOLS, json!({"query": ""})))?;
        trouble(link)
    }

    fn cover(&self, link: Link<'_>, file: &Path) -> Outcome<Cover> {
        if !self.is_built(link, file)? {
            return Ok(Cover::No(IN_NO_PACKAGE));
        }
        Ok(if loaded::is_loaded(link, file)? { Cover::Yes } else { Cover::No(NOT_LOADED) })
    }
}

impl Gopls {
    /// Whether all these are edits of open files that leave the packages and their imports as they were.
    fn keep_their_heads(&self, server: &Server, changes: &[Change]) -> bool {
        let mut heads = lock(&self.heads);
        heads.retain(|file, _| server.is_open(file));
        let mut are_kept = true;
        for change in changes {
            let is_edit =
                change.kind == ChangeKind::Changed && is_source(server, change) && server.is_open(&change.path);
            let head = is_edit
                .then(|| server.folder.read_text(&change.path).ok())
                .flatten()
                .map(|text| head::fingerprint_of(&text));
            let before = heads.remove(&change.path);
            heads.extend(head.map(|head| (change.path.clone(), head)));
            are_kept &= head.is_some() && head == before;
        }
        are_kept
    }

    /// It runs its analyzers only on packages that have an open file.
    fn open_each_package<'a>(&self, link: Link<'a>, check: &Check<'_>, files: &[PathBuf]) -> Vec<Hold<'a>> {
        let (mut packages, built) = (HashSet::new(), lock(&self.built));
        let mut firsts: Vec<_> =
            files.iter().filter(|file| packages.insert((file.parent(), built.get(*file)))).collect();
        if firsts.len() > limits::OPEN_DOCUMENTS / 2 {
            check.note("The project is large, so gopls ran its analyzers only on the packages that changed last.");
            firsts.truncate(limits::OPEN_DOCUMENTS / 2);
        }
        drop(built);
        firsts.into_iter().filter_map(|file| link.open(file).ok()).collect()
    }

    /// The files that the command may pass over in silence. The log tells of a failed load too, but may lag.
    fn unlisted<'a>(&self, link: Link<'_>, files: &'a [PathBuf]) -> Outcome<HashSet<&'a PathBuf>> {
        if !loaded::is_recent(link) {
            let lacks_package = |file: &'a PathBuf| has_package(link, file).map(|has| (!has).then_some(file));
            return files.iter().filter_map(|file| lacks_package(file).transpose()).collect();
        }
        let (listed, built) = (loaded::listed(link)?, lock(&self.built));
        let package = |file: &Path| Package::of(file, built.get(file).map_or("", String::as_str));
        Ok(files.iter().filter(|file| !listed.contains(&package(file))).collect())
    }

    fn is_built(&self, link: Link<'_>, file: &Path) -> Outcome<bool> {
        if lock(&self.built).contains_key(file) {
            return Ok(true);
        }
        let text = link.server.folder.read_text(file).unwrap_or_default();
        let package = text.lines().find_map(|line| line.strip_prefix("package ")).unwrap_or_default().to_owned();
        let has_suffix = file_name(file).trim_end_matches("_test.go").contains('_');
        let is_odd = extension(file) != "go" || is_passed_over(link.server, file);
        let is_constrained =
            has_suffix || is_odd || ["go:build", "+build", "\"C\""].iter().any(|sign| text.contains(sign));
        if !is_constrained {
            lock(&self.built).insert(file.to_owned(), package);
            return Ok(true);
        }
        // A standalone script is a package of its own, but is checked only while it is open.
        let is_script = text.contains("//go:build ignore") && !link.server.is_open(file);
        let is_built = !is_script && has_package(link, file)?;
        if is_built && !link.server.is_open(file) {
            lock(&self.built).insert(file.to_owned(), package);
        }
        Ok(is_built)
    }
}

fn manifests(link: Link<'_>) -> Outcome<Vec<(PathBuf, Arc<Problems>)>> {
    link.look(|state| {
        let own = state.published.iter().filter(|(path, _)| is_manifest(path) && path.starts_with(&link.server.root));
        own.map(|(path, published)| (path.clone(), published.problems.clone())).collect()
    })
}

fn is_untroubled(link: Link<'_>) -> Outcome<bool> {
    Ok(trouble(link)?.is_empty() && manifests(link)?.iter().all(|(_, problems)| problems.errors().next().is_none()))
}

/// Whether `./...` leaves the file out.
fn is_passed_over(server: &Server, file: &Path) -> bool {
    let mut names = file.strip_prefix(&server.root).unwrap_or(file).iter().filter_map(|name| name.to_str());
    names.any(|name| name.starts_with(['.', '_']) || matches!(name, "testdata" | "vendor"))
}

fn is_manifest(path: &Path) -> bool {
    matches!(file_name(path), "go.mod" | "go.sum" | "go.work" | "go.work.sum" | "modules.txt")
}

fn has_sources(server: &Server, folder: &Path) -> bool {
    let is_source = |path: PathBuf| server.spec.serves(&path) && !file_name(&path).ends_with("_test.go");
    folder.read_dir().into_iter().flatten().flatten().any(|entry| is_source(entry.path()))
}
