//! The runs of mypy that make up a project's own check: the paths of each, and the flags that choose its rules.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::super::scripts::WITH_VALUES;
use super::super::setup::is_module;
use crate::base::path::normalize;
use crate::extension::scripts::{Run, UNKNOWN, is_within};
use crate::vfs::Snapshot;

/// How the flags begin that only choose rules. A script chooses no program and nothing to write.
#[rustfmt::skip]
const RULE_FLAGS: [&str; 12] = [
    "--allow-", "--check-untyped-defs", "--disallow-", "--explicit-package-bases", "--extra-checks",
    "--ignore-missing-imports", "--namespace-packages", "--no-implicit-", "--no-strict-optional", "--no-warn-",
    "--strict", "--warn-",
];
#[rustfmt::skip]
const RULE_OPTIONS: [&str; 8] = [
    "--always-false", "--always-true", "--disable-error-code", "--enable-error-code", "--exclude", "--follow-imports",
    "--platform", "--python-version",
];
const MODULE_OPTIONS: [[&str; 2]; 2] = [["--package", "-p"], ["--module", "-m"]];

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Command {
    pub(super) flags: Vec<String>,
    pub(super) configuration: Option<PathBuf>,
    pub(super) targets: Targets,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) enum Targets {
    /// Those that the configuration lists.
    #[default]
    Configured,
    Paths(Vec<PathBuf>),
    /// Each is an option with its value.
    Modules(Vec<String>),
}

/// At least one. The paths are those that exist now.
pub(super) fn of_project(files: &Snapshot, root: &Path, runs: &[Run], lists_files: bool) -> Vec<Command> {
    // A pinned hook has an environment of its own, so it counts only where nothing else does.
    let is_pinned = |run: &Run| run.version.is_some();
    let is_hook_alone = !lists_files && runs.iter().all(is_pinned);
    let counted = runs.iter().filter(|run| is_hook_alone || !is_pinned(run));
    let mut all: Vec<Command> = counted.filter_map(|run| Command::of(files, root, run, lists_files)).collect();
    if lists_files && all.iter().all(|command| command.targets != Targets::Configured) {
        all.insert(0, Command::default());
    } else if all.is_empty() {
        all.push(Command { targets: Targets::Paths(vec![root.to_owned()]), ..Command::default() });
    }
    let mut needed: Vec<Command> = Vec::new();
    for command in all {
        if !needed.iter().any(|other| other.includes(&command)) {
            needed.retain(|other| !command.includes(other));
            needed.push(command);
        }
    }
    needed
}

impl Command {
    fn of(files: &Snapshot, root: &Path, run: &Run, lists_files: bool) -> Option<Command> {
        let with_value = |forms: &[&str]| {
            let known = run.arguments.values(forms).into_iter().filter(|value| !value.contains(UNKNOWN));
            known.map(|value| format!("{}={value}", forms[0])).collect::<Vec<_>>()
        };
        let is_rule =
            |word: &&String| RULE_FLAGS.iter().any(|it| word.starts_with(it)) && !word.contains(['=', UNKNOWN]);
        let mut flags: Vec<String> = run.arguments.0.iter().filter(is_rule).cloned().collect();
        flags.extend(RULE_OPTIONS.iter().flat_map(|option| with_value(&[option])));
        let named = run.arguments.values(&["--config-file"]).pop().map(|it| normalize(&run.folder.join(it)));
        let configuration = named.filter(|file| file.starts_with(files.reach().path()) && file.is_file());

        let modules: Vec<String> = MODULE_OPTIONS.iter().flat_map(|forms| with_value(forms)).collect();
        let targets = match run.targets(WITH_VALUES) {
            _ if !modules.is_empty() => Targets::Modules(modules),
            _ if run.is_given_files() => Targets::Paths(given_to_hook(files, root, run)),
            Some(paths) if !paths.is_empty() => Targets::Paths(existing(files, root, &paths)),
            _ if lists_files => Targets::Configured,
            // Without paths it fails, unless it is for another project, whose configuration has them.
            Some(_) if configuration.is_none() => return None,
            Some(_) => Targets::Configured,
            None => Targets::Paths(vec![root.to_owned()]),
        };
        (targets != Targets::Paths(Vec::new())).then_some(Command { flags, configuration, targets })
    }

    /// Whether it finds all that the other does.
    fn includes(&self, other: &Command) -> bool {
        let has_targets = match (&self.targets, &other.targets) {
            (Targets::Paths(own), Targets::Paths(paths)) => {
                paths.iter().all(|path| own.iter().any(|own| path.starts_with(own)))
            }
            (own, targets) => own == targets,
        };
        has_targets && self.flags == other.flags && self.configuration == other.configuration
    }
}

impl Targets {
    pub(super) fn arguments(&self, root: &Path) -> Vec<OsString> {
        let relative = |path: &PathBuf| Path::new(".").join(path.strip_prefix(root).unwrap_or(path)).into();
        match self {
            Targets::Configured => Vec::new(),
            Targets::Paths(paths) => paths.iter().map(relative).collect(),
            Targets::Modules(options) => options.iter().map(OsString::from).collect(),
        }
    }
}

fn existing(files: &Snapshot, root: &Path, targets: &[PathBuf]) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    for target in targets {
        if root.starts_with(target) {
            paths.push(root.to_owned());
        } else if target.starts_with(root) && files.info(target).is_some() {
            paths.push(target.clone());
        } else {
            paths
                .extend(files.files(root, |file, info| is_module(file) && !info.is_ignored && is_within(file, target)));
        }
    }
    paths
}

fn given_to_hook(files: &Snapshot, root: &Path, run: &Run) -> Vec<PathBuf> {
    let mut modules = files.files(root, |file, info| is_module(file) && !info.is_ignored);
    let count = modules.len();
    modules.retain(|file| run.covers(WITH_VALUES, file));
    if modules.len() == count { vec![root.to_owned()] } else { modules }
}
