//! ESLint, Biome and oxlint, each run as the package's scripts run it. Its exit is its completion signal.

mod biome;
pub(super) mod eslint;
mod oxlint;
mod usage;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use self::usage::{Options, Usage};
use super::layout::Layout;
use super::{environment, packages};
use crate::api::Severity;
use crate::base::deadline::Outcome;
use crate::base::gap::Gap;
use crate::base::path::{extension, file_name};
use crate::extension::reported::{self, Columns, Reported};
use crate::extension::toolchain::{Invocation, Runner};
use crate::extension::{AdapterStart, Check, CheckerEntry, CommandAdapter, CreateCommand, Job, Reaction, marks};
use crate::vfs::{Change, Snapshot};

/// The files besides source that linters take, and that no answer about a folder asks for.
const DATA_EXTENSIONS: [&str; 10] = ["json", "jsonc", "json5", "css", "md", "yaml", "yml", "toml", "html", "graphql"];

/// What is particular to one linter.
struct Linter {
    name: &'static str,
    options: Options,
    columns: Columns,
    lint: fn(&Lint<'_>) -> Outcome<Result<Report, Gap>>,
}

/// One run of a linter.
struct Lint<'a> {
    runner: &'a Runner,
    job: Job<'a>,
    usage: &'a Usage,
    /// The files, folders and patterns to give it.
    paths: Vec<PathBuf>,
    is_named: bool,
}

#[derive(Default)]
pub(super) struct Report {
    /// The files that it says it looked into.
    pub(super) files: HashSet<PathBuf>,
    pub(super) problems: Vec<Reported>,
}

struct Adapter {
    linter: &'static Linter,
    root: PathBuf,
    runner: Arc<Runner>,
    layout: Layout,
    /// Whether the members of the workspace run it, so that what lies between them is not linted unless a script says.
    is_run_by_members: bool,
}

pub(super) fn command(name: &str) -> Option<CreateCommand> {
    match name {
        "eslint" => Some(|start| create(&eslint::LINTER, start)),
        "biome" => Some(|start| create(&biome::LINTER, start)),
        "oxlint" => Some(|start| create(&oxlint::LINTER, start)),
        _ => None,
    }
}

/// A configuration file, or else a script that runs the linter with its defaults. A configuration in a subfolder of
/// a package only refines the package's own.
pub(super) fn sign(files: &Snapshot, checker: &CheckerEntry, folder: &Path) -> Option<String> {
    let mark_in = |folder: &Path| marks::find(files, folder, &checker.marks);
    let is_marked_above = || files.ancestors_in_reach(folder).skip(1).any(|above| mark_in(above).is_some());
    match (mark_in(folder), packages::Package::read(files, folder)) {
        (Some(_), None) if is_marked_above() => None,
        (Some(_), Some(package)) if usage::only_formats(&package, &checker.name) => None,
        (Some(mark), _) => Some(mark.to_owned()),
        (None, Some(package)) if !usage::runs(&package, &checker.name).is_empty() && !is_marked_above() => {
            Some(format!("a script in {}", packages::MANIFEST))
        }
        (None, _) => None,
    }
}

fn create(linter: &'static Linter, start: &AdapterStart<'_>) -> Outcome<Box<dyn CommandAdapter>> {
    let layout = Layout::new(start.read_set.clone());
    // The index does not follow a configuration above the workspace root.
    for folder in start.files.ancestors_in_reach(start.files.root()).skip(1) {
        let children = start.files.children_in_reach(folder);
        for config in children.iter().filter(|child| file_name(child).contains(linter.name)) {
            start.files.exists(config);
        }
    }
    let members = packages::members(start.files, start.root);
    let mut members = members.iter().filter_map(|folder| packages::Package::read(start.files, folder));
    let is_run_by_members = members.any(|member| !usage::runs(&member, linter.name).is_empty());
    let (root, runner) = (start.root.to_owned(), start.runner.clone());
    Ok(Box::new(Adapter { linter, root, runner, layout, is_run_by_members }))
}

/// A command's adapter keeps what it read of the packages, and the command what it read of its plugins.
pub(super) fn reaction(change: &Change) -> Reaction {
    let is_package = change.is_package && change.path.iter().any(|name| name == "node_modules");
    if is_package || file_name(&change.path) == packages::MANIFEST { Reaction::Restart } else { Reaction::Sync }
}

impl CommandAdapter for Adapter {
    fn reaction(&self, change: &Change) -> Reaction {
        reaction(change)
    }

    fn check(&self, job: Job<'_>, check: &Check<'_>) -> Outcome<()> {
        let mut groups: Vec<(Usage, Vec<PathBuf>)> = Vec::new();
        for file in check.files() {
            let place = self.layout.around(job.files, file);
            let mut usages = Usage::all(&place, self.linter.name, &self.linter.options);
            if usages.is_empty() && (!self.is_run_by_members || check.is_named()) {
                usages.push(Usage::plain(&self.root, &self.linter.options));
            }
            let Some(usage) = usages.into_iter().find(|usage| usage.covers(file)) else {
                check.left_out_by_configuration(file, self.linter.name);
                continue;
            };
            match groups.iter_mut().find(|(known, _)| *known == usage) {
                Some((_, files)) => files.push(file.clone()),
                None => groups.push((usage, vec![file.clone()])),
            }
        }
        for (usage, files) in &groups {
            check.yield_if_superseded()?;
            self.lint(job, check, usage, files)?;
        }
        Ok(())
    }
}

impl Adapter {
    fn lint(&self, job: Job<'_>, check: &Check<'_>, usage: &Usage, files: &[PathBuf]) -> Outcome<()> {
        let paths = if check.is_named() { files.to_vec() } else { paths_for(job.files, usage, files) };
        let lint = Lint { runner: &self.runner, job, usage, paths, is_named: check.is_named() };
        let mut report = match (self.linter.lint)(&lint)? {
            Ok(report) => report,
            Err(cause) => {
                let place = self.layout.around(job.files, &files[0]);
                check.fail(environment::cause_of_failure(job.files, &self.runner, &place, cause));
                return Ok(());
            }
        };
        for problem in &mut report.problems {
            if usage.fails_on_warnings && problem.severity == Severity::Warning {
                problem.severity = Severity::Error;
            }
        }
        let mut problems = reported::by_file(job.files, self.linter.name, self.linter.columns, report.problems);
        for file in files {
            match problems.remove(file) {
                None if !report.files.contains(file) => check.left_out_by_configuration(file, self.linter.name),
                found => check.checked(file, found.unwrap_or_default()),
            }
        }
        for (file, found) in problems.into_iter().filter(|(file, _)| DATA_EXTENSIONS.contains(&extension(file))) {
            check.checked(&file, found);
        }
        Ok(())
    }
}

fn paths_for(snapshot: &Snapshot, usage: &Usage, files: &[PathBuf]) -> Vec<PathBuf> {
    usage.paths_for(files, |target, shared| {
        let extensions: HashSet<&str> = files.iter().map(|file| extension(file)).collect();
        let is_other = |file: &Path| !file.starts_with(shared) && extensions.contains(extension(file));
        !snapshot.files(target, |file, info| !info.is_ignored && is_other(file)).is_empty()
    })
}

impl Lint<'_> {
    fn command(&self, arguments: &[&str]) -> Invocation {
        // Shared configurations ask questions, or turn rules off for an editor, unless they run in CI.
        let command = Invocation::new(&self.runner.program).in_folder(&self.usage.folder).variable("CI", "true");
        command.arguments(arguments).arguments(&self.usage.options.0)
    }

    /// Some linters take only a path that is relative for one that their patterns can match.
    fn relative_paths(&self) -> impl Iterator<Item = PathBuf> {
        self.paths.iter().map(|path| Path::new(".").join(path.strip_prefix(&self.usage.folder).unwrap_or(path)))
    }
}
