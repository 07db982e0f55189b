//! gopls. Its command `diagnose_files` checks the whole snapshot and publishes before it replies.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use serde_json::json;

use super::{Check, Cover, Dialect, Known, Reaction, is_source, pull, quiet, tell};
use crate::answer::Gap;
use crate::call::{Outcome, unless_refused};
use crate::files::{Change, ChangeKind};
use crate::language::{extension, file_name};
use crate::lsp::{method, uri};
use crate::position::Breaks;
use crate::server::{Handshake, Link, Server, workspace_folder};
use crate::sync::lock;

const DIAGNOSE: &str = "gopls.diagnose_files";
const IN_NO_PACKAGE: &str = "its name or its build constraints leave it out of the build for this machine";

pub(super) const KNOWN: Known = Known {
    programs: &["gopls"],
    own_name: "gopls",
    fits: |identity| identity.offers_command(DIAGNOSE),
    create: |_| (Box::<Gopls>::default(), Handshake::default()),
    breaks: Breaks::LineFeed,
    counts_bom: true,
    needs_open: false,
    ..quiet::KNOWN
};

#[derive(Default)]
struct Gopls {
    /// Files known to be in a package, until they change.
    built: Mutex<HashSet<PathBuf>>,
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
        tell(link, changes);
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
        Ok(())
    }

    fn reload(&self, link: Link<'_>) -> Outcome<()> {
        let folder = workspace_folder(&link.server.root);
        link.notify(method::CHANGE_FOLDERS, json!({"event": {"added": [], "removed": [folder]}}));
        link.notify(method::CHANGE_FOLDERS, json!({"event": {"added": [folder], "removed": []}}));
        lock(&self.emptied).retain(|folder| !has_sources(link.server, folder));
        lock(&self.built).clear();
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
            } else if self.is_built(link, file)? {
                built.push(file.clone());
            } else {
                check.switched_off(
                    file,
                    format!("{IN_NO_PACKAGE}: ask about it alone, or give gopls its tags in `buildFlags`"),
                );
            }
        }
        let uris: Vec<_> = built.iter().map(|file| uri::from_path(file)).collect();
        link.send_command(DIAGNOSE, json!([{"Files": uris}])).wait()?;
        check.take_published(link, &built)?;
        // The command covers only the packages of `./...`.
        for file in built.iter().filter(|file| is_passed_over(link.server, file)) {
            if let Some(report) = check.or_skip(file, pull(link, file).wait())? {
                check.pulled(file, &report);
            }
        }

        let manifests = link.look(|state| {
            let manifests =
                state.published.iter().filter(|(path, _)| is_manifest(path) && path.starts_with(&link.server.root));
            manifests.map(|(path, published)| (path.clone(), published.problems.clone())).collect::<Vec<_>>()
        })?;
        manifests.into_iter().for_each(|(manifest, problems)| check.configuration(&manifest, problems));
        trouble(link)?.into_iter().for_each(|gap| check.fail(gap));
        Ok(())
    }

    fn ready(&self, link: Link<'_>) -> Outcome<Vec<Gap>> {
        // A symbol search waits until the project has loaded.
        unless_refused(link.request(method::SYMBOLS, json!({"query": ""})))?;
        trouble(link)
    }

    fn cover(&self, link: Link<'_>, file: &Path) -> Outcome<Cover> {
        Ok(if self.is_built(link, file)? { Cover::Yes } else { Cover::No(IN_NO_PACKAGE) })
    }
}

impl Gopls {
    fn is_built(&self, link: Link<'_>, file: &Path) -> Outcome<bool> {
        if lock(&self.built).contains(file) {
            return Ok(true);
        }
        let text = link.server.folder.read_text(file).unwrap_or_default();
        let has_suffix = file_name(file).trim_end_matches("_test.go").contains('_');
        let is_odd = extension(file) != "go" || is_passed_over(link.server, file);
        let is_constrained =
            has_suffix || is_odd || ["go:build", "+build", "\"C\""].iter().any(|sign| text.contains(sign));
        if !is_constrained {
            lock(&self.built).insert(file.to_owned());
            return Ok(true);
        }
        // A standalone script is a package of its own, but is checked only while it is open.
        let is_script = text.contains("//go:build ignore") && !link.server.is_open(file);
        let imports =
            || unless_refused(link.send_command("gopls.list_imports", json!([{"URI": uri::from_path(file)}])).wait());
        let is_built = !is_script && imports()?.is_some();
        if is_built && !link.server.is_open(file) {
            lock(&self.built).insert(file.to_owned());
        }
        Ok(is_built)
    }
}

/// When `go list` fails, gopls keeps a piece of "work" running that says why, or marks the imports.
fn trouble(link: Link<'_>) -> Outcome<Vec<Gap>> {
    let (failure, errors) = link.look(|state| {
        let work = state.works.values().find(|work| !work.has_ended && work.title.contains("Error loading workspace"));
        let shown = state
            .notices
            .iter()
            .rfind(|notice| notice.is_error && notice.is_shown && notice.text.contains("Error loading workspace"));
        let broken = state.published.iter().filter(|(_, published)| published.problems.errors().next().is_some());
        let errors: Vec<_> = broken.map(|(file, published)| (file.clone(), published.problems.clone())).collect();
        (work.map(|work| work.message.clone()).or(shown.map(|notice| notice.text.clone())), errors)
    })?;
    let lacks_module = errors
        .iter()
        .any(|(file, problems)| problems.errors().any(|error| is_unfetched(link.server, file, &error.message)));
    if failure.is_some() || lacks_module {
        link.server.state().note_load_failure();
    }
    let root = link.server.folder.name(&link.server.root);
    let gap = match failure {
        Some(cause) => Some(
            Gap::new(format!("the Go project in {root} did not load: mend what go says, and ask again")).quoting(cause),
        ),
        None => lacks_module.then(|| {
            Gap::new(format!(
                "a module that {root} needs is missing, so its uses were not checked: run `go mod download`"
            ))
        }),
    };
    Ok(gap.into_iter().collect())
}

/// gopls may say that no module provides a package when go.mod requires one that does, but it was never downloaded.
fn is_unfetched(server: &Server, file: &Path, message: &str) -> bool {
    let is_required = |package: &str| {
        let manifest = file.ancestors().find_map(|folder| server.folder.read_text(&folder.join("go.mod")).ok());
        let is_requirement = |words: &[&str]| Path::new(package).starts_with(words[0]) && words[1].starts_with('v');
        manifest
            .unwrap_or_default()
            .lines()
            .any(|line| Vec::from_iter(line.split_whitespace()).windows(2).any(is_requirement))
    };
    let unprovided =
        message.split_once("no required module provides package \"").and_then(|(_, rest)| rest.split('"').next());
    message.contains("GOPROXY=off") || message.contains("go.sum entry") || unprovided.is_some_and(is_required)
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
