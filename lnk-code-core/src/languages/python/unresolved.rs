//! Tells an import that is the user's mistake from one that fails because something is not installed, or is hidden.
//!
//! The second kind is one gap with the command that closes it, and what follows from it is not shown.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::install;
use super::manifest::{Manifest, normalized, uv_workspace_of};
use super::setup::Setup;
use crate::base::deadline::Outcome;
use crate::base::gap::{Gap, GapKind};
use crate::base::limits;
use crate::base::sync::lock;
use crate::base::text::inline;
use crate::extension::{Check, Job, Omission};
use crate::lsp::Problem;
use crate::vfs::Snapshot;

/// The codes by which the type checkers say that they cannot find a module.
const UNRESOLVED: [&str; 9] = [
    "import",
    "import-not-found",
    "import-untyped",
    "missing-import",
    "missing-source",
    "reportMissingImports",
    "reportMissingModuleSource",
    "unresolved-import",
    "untyped-import",
];

/// How the codes begin that a type checker gives for an unknown type. With those apart, one can only hide errors.
const FOLLOWS_FROM_UNKNOWN: [&str; 12] = [
    "misc",
    "no-any-",
    "reportAny",
    "reportGeneralTypeIssues",
    "reportUnannotated",
    "reportUnknown",
    "reportUnnecessary",
    "reportUntyped",
    "unused-ignore",
    "unused-type-ignore",
    "untyped-decorator",
    "valid-type",
];

/// Call it once the check has recorded its files.
pub(super) fn explain(setup: &Setup, job: Job<'_>, check: &Check<'_>) -> Outcome<()> {
    let mut by_folder = BTreeMap::<PathBuf, BTreeSet<String>>::new();
    let mut in_doubt = BTreeMap::<PathBuf, Vec<PathBuf>>::new();
    for (file, report) in lock(check.ledger).reports_mut() {
        let folder = || file.parent().unwrap_or(file).to_owned();
        for module in report.problems.items.iter().filter_map(unresolved_module) {
            by_folder.entry(folder()).or_default().insert(module.to_owned());
        }
        if report.problems.errors().any(may_be_false) {
            in_doubt.entry(folder()).or_default().push(file.to_owned());
        }
    }
    let files = &job.files.fork();
    // A checker that is told to ignore missing imports gives only the errors that follow from one.
    for (folder, doubted) in in_doubt {
        for module in imported_dependencies(files, &folder, &doubted) {
            by_folder.entry(folder.clone()).or_default().insert(module);
        }
    }
    if by_folder.is_empty() {
        return Ok(());
    }
    let installed = setup.installed(job)?;
    let job = Job { files, ..job };
    for (folder, mut modules) in by_folder {
        modules.retain(|module| {
            !files.ancestors(&folder).any(|above| has_module(above, module) || has_module(&above.join("src"), module))
        });
        if let Some(hidden) = hidden_folder(setup, &modules) {
            fail(check, hidden);
        } else if let Some(manifest) = Manifest::nearest(files, &folder).filter(|_| !modules.is_empty())
            && let Some(cause) = missing_dependencies(setup, job, check, &manifest, &modules, &installed)
        {
            let is_side_project =
                !setup.root.starts_with(&manifest.folder) && uv_workspace_of(files, &manifest.folder).is_none();
            let inside = |file: &&PathBuf| file.starts_with(&manifest.folder);
            if is_side_project && check.files().iter().any(|file| !inside(&file)) {
                for file in check.files().iter().filter(inside) {
                    check.left_out(file, Omission::SideProject, cause.clone());
                }
            } else {
                fail(check, cause);
            }
        }
    }
    Ok(())
}

/// The declared dependencies that these files of one folder import.
fn imported_dependencies(files: &Snapshot, folder: &Path, importers: &[PathBuf]) -> Vec<String> {
    let Some(manifest) = Manifest::nearest(files, folder) else { return Vec::new() };
    let mut modules = Vec::new();
    for source in importers.iter().filter_map(|file| files.read_latest(file).ok()) {
        let lines = source.text().lines().map(str::trim_start);
        let imported = lines.filter_map(|line| line.strip_prefix("import ").or(line.strip_prefix("from ")));
        let tops = imported.filter_map(|rest| rest.split([' ', '.', ',']).next());
        modules.extend(tops.filter(|top| manifest.declares(&normalized(top))).map(str::to_owned));
    }
    modules
}

fn hidden_folder(setup: &Setup, modules: &BTreeSet<String>) -> Option<Gap> {
    let needed = setup.outside_folders.iter().filter(|folder| modules.iter().any(|module| has_module(folder, module)));
    needed.into_iter().find_map(|folder| setup.runner.hidden(folder, "a folder that the project imports from"))
}

/// A module need not have its distribution's name, so any dependency that is missing may be the one.
fn missing_dependencies(
    setup: &Setup,
    job: Job<'_>,
    check: &Check<'_>,
    manifest: &Manifest,
    modules: &BTreeSet<String>,
    installed: &HashSet<String>,
) -> Option<Gap> {
    let modules: Vec<String> =
        modules.iter().map(|module| normalized(module)).filter(|it| !installed.contains(it)).collect();
    let missing: BTreeSet<&String> = manifest.required.iter().filter(|name| !installed.contains(*name)).collect();
    let optional = modules.iter().find(|module| manifest.declares(module));
    if modules.is_empty() || (missing.is_empty() && optional.is_none()) {
        return None;
    }
    let Some(environment) = &setup.environment else {
        return Some(Gap::from_error(&install::no_environment(job.files, manifest)));
    };
    if let Some(name) = optional.filter(|_| missing.is_empty()) {
        // The project's own command fails here too, after a usual install.
        let command = install::package(job.files, Some(environment), name);
        check.note(format!("The optional dependency {name} is not installed. `{}` installs it.", inline(&command)));
        return None;
    }
    let named: Vec<&str> = missing.iter().take(limits::NAMED_FILES).map(|name| name.as_str()).collect();
    let more = if missing.len() > named.len() { ", …" } else { "" };
    let (place, names) = (job.files.name(&environment.folder), inline(&named.join(", ")));
    let reason = format!("the environment {place} lacks dependencies of the project ({names}{more})");
    Some(Gap::new(GapKind::Install, reason).run(install::dependencies(job.files, manifest, Some(environment))))
}

fn fail(check: &Check<'_>, cause: Gap) {
    check.fail(cause);
    for (_, report) in lock(check.ledger).reports_mut() {
        if report.problems.items.iter().any(may_be_false) {
            Arc::make_mut(&mut report.problems).items.retain(|problem| !may_be_false(problem));
        }
    }
}

fn may_be_false(problem: &Problem) -> bool {
    let code = problem.code.as_str().unwrap_or_default();
    unresolved_module(problem).is_some()
        || FOLLOWS_FROM_UNKNOWN.iter().any(|start| code.starts_with(start))
        // The keywords of a class whose base is unknown.
        || problem.message.contains("__init_subclass__")
}

/// The top of the module that an absolute import failed to find. Each tool quotes it first.
fn unresolved_module(problem: &Problem) -> Option<&str> {
    if !UNRESOLVED.contains(&problem.code.as_str()?) || problem.message.contains("has no member") {
        return None;
    }
    problem.message.split(['"', '`']).nth(1)?.split('.').next().filter(|top| !top.is_empty() && !top.contains('/'))
}

fn has_module(folder: &Path, module: &str) -> bool {
    let has_code = |package: &Path| super::environment::entries(package).any(|entry| super::setup::is_module(&entry));
    folder.join(format!("{module}.py")).is_file() || has_code(&folder.join(module))
}
