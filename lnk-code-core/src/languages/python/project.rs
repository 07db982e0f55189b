//! Where a project's root is, and which type checkers it uses.

use std::path::Path;

use super::environment::Environment;
use super::manifest::{Manifest, uv_workspace_of};
use super::scripts;
use crate::extension::roots::Nearest;
use crate::extension::scripts::Origin;
use crate::extension::{CheckerEntry, LanguageEntry, ServerEntry, marks};
use crate::vfs::Snapshot;

/// A folder of docs or of tests may have one of these, and is still a part of the project above.
const WEAK_ROOTS: [&str; 3] = ["requirements.txt", "Pipfile", "environment.yml"];
/// In the order in which one is taken for the project's, when it depends on several and configures none.
const TYPE_CHECKERS: [&str; 5] = ["mypy", "basedpyright", "pyright", "ty", "pyrefly"];

/// A folder with its own environment, or its own configuration of a server, is a project of its own. Any other belongs
/// to the project above whose check takes it in.
pub(super) fn root<'a>(files: &Snapshot, entry: &LanguageEntry, nearest: &Nearest<'a>) -> &'a Path {
    let is_configured =
        |folder: &Path| entry.servers.iter().any(|server| marks::find(files, folder, &server.marks).is_some());
    let mut root = nearest.folder;
    for &above in nearest.ancestors.iter().skip(1) {
        if !entry.roots.iter().any(|name| files.has_file(&above.join(name))) {
            continue;
        }
        if is_configured(root) || Environment::is_in(files, root) {
            break;
        }
        let mut strong_roots = entry.roots.iter().filter(|name| !WEAK_ROOTS.contains(&name.as_str()));
        let is_weak = !strong_roots.any(|name| files.has_file(&root.join(name)));
        let is_package = files.has_file(&root.join("__init__.py"));
        if is_weak || is_package || is_configured(above) || uv_workspace_of(files, root) == Some(above) {
            root = above;
        }
    }
    root
}

/// The servers that a project in exactly this folder uses, best first.
pub(super) fn servers<'a>(files: &Snapshot, entry: &'a LanguageEntry, folder: &Path) -> Vec<&'a ServerEntry> {
    if !may_have_settings(files, entry, folder) {
        return Vec::new();
    }
    let marked = entry.servers.iter().filter(|server| marks::find(files, folder, &server.marks).is_some());
    let mut names: Vec<&str> = marked.map(ServerEntry::name).collect();
    // basedpyright reads pyright's configuration too.
    let is_based = names.contains(&"basedpyright")
        || (names.contains(&"pyright") && Manifest::read(files, folder).declares("basedpyright"));
    if is_based {
        names.retain(|name| !name.ends_with("pyright"));
        names.insert(0, "basedpyright");
    }
    names.extend(unconfigured_checker(files, entry, folder));
    for name in entry.servers.iter().map(ServerEntry::name) {
        if !names.contains(&name) && own_run(files, name, folder).is_some() {
            names.push(name);
        }
    }
    names.iter().filter_map(|name| entry.servers.iter().find(|server| server.name() == *name)).collect()
}

pub(super) fn sign_of_checker(
    files: &Snapshot,
    entry: &LanguageEntry,
    checker: &CheckerEntry,
    folder: &Path,
) -> Option<String> {
    if !may_have_settings(files, entry, folder) {
        return None;
    }
    if let Some(mark) = marks::find(files, folder, &checker.marks) {
        return (!only_formats(files, &checker.name, folder, mark)).then(|| mark.to_owned());
    }
    if let Some(run) = own_run(files, &checker.name, folder) {
        return Some(run);
    }
    let is_used = servers(files, entry, folder).iter().any(|server| server.name() == checker.name)
        || unconfigured_checker(files, entry, folder) == Some(&checker.name);
    is_used.then(|| "the project's dependencies".to_owned())
}

/// The sign of a tool that the project runs and does not configure. CI fetches a linter itself, but any other run
/// counts only if the tool is a dependency, and so is installed.
fn own_run(files: &Snapshot, name: &str, folder: &Path) -> Option<String> {
    let (program, is_declared) = (scripts::program(name)?, Manifest::read(files, folder).declares(name));
    let is_linter = name == scripts::RUFF.name;
    if !is_declared && !is_linter {
        return None;
    }
    let runs = scripts::runs(files, folder, program);
    Some(runs.iter().find(|run| is_declared || run.origin == Origin::Ci)?.sign(folder, program))
}

/// Whether the project has ruff's configuration only for its formatter.
fn only_formats(files: &Snapshot, name: &str, folder: &Path, mark: &str) -> bool {
    let chooses_rules = || {
        let text = files.read_configuration(&folder.join(mark.split(':').next().unwrap_or(mark))).unwrap_or_default();
        ["ruff.lint", "[lint", "select"].iter().any(|word| text.contains(word))
    };
    let is_run = |program| !scripts::runs(files, folder, program).is_empty();
    name == scripts::RUFF.name && !chooses_rules() && is_run(&scripts::RUFF_FORMAT) && !is_run(&scripts::RUFF)
}

/// Spares most folders a look at the disk, since the index answers this.
fn may_have_settings(files: &Snapshot, entry: &LanguageEntry, folder: &Path) -> bool {
    let marks = entry.servers.iter().map(|server| &server.marks).chain(entry.checkers.iter().map(|it| &it.marks));
    let mut names = marks.flatten().chain(&entry.roots).filter_map(|mark| mark.split([':', '/']).next());
    folder == files.root()
        || !folder.starts_with(files.root())
        || names.any(|name| files.info(&folder.join(name)).is_some())
}

/// The type checker that the project in this folder depends on, if no configuration there or above names any.
fn unconfigured_checker(files: &Snapshot, entry: &LanguageEntry, folder: &Path) -> Option<&'static str> {
    let manifest = Manifest::read(files, folder);
    let declared = TYPE_CHECKERS.into_iter().find(|name| manifest.declares(name))?;
    let replacing = entry.checkers.iter().filter(|checker| checker.replaces_server).map(|checker| &checker.marks);
    let all_marks: Vec<String> =
        entry.servers.iter().map(|server| &server.marks).chain(replacing).flatten().cloned().collect();
    let is_any_configured =
        files.ancestors_in_reach(folder).any(|above| marks::find(files, above, &all_marks).is_some());
    (!is_any_configured).then_some(declared)
}
