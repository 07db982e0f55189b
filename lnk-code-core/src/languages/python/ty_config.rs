//! Which files ty's configuration has it check, and whether a warning fails the project's own run of it.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use toml::Value;

use super::manifest::{lookup, strings};
use super::scripts::{self, OwnCommand};
use super::setup::Setup;
use crate::api::Severity;
use crate::base::deadline::Outcome;
use crate::base::path::normalize;
use crate::base::sync::lock;
use crate::extension::toolchain::Invocation;
use crate::extension::{AdapterStart, Check, Job};
use crate::vfs::Snapshot;

/// The folders that it leaves out unless told otherwise, among those that we enter.
const LEFT_OUT: [&str; 8] = [
    "**/dist/",
    "**/venv/",
    "**/.venv/",
    "**/_build/",
    "**/buck-out/",
    "**/.eggs/",
    "**/.direnv/",
    "**/__pypackages__/",
];

/// It gives an empty report for a file that its configuration leaves out, so we have to know which those are.
pub(super) struct Configuration {
    pub(super) setup: Setup,
    /// The environment that it must be told of.
    pub(super) python: Option<PathBuf>,
    include: Option<Gitignore>,
    exclude: Option<Gitignore>,
    excludes_scripts: bool,
    pub(super) own_command: OwnCommand,
    /// Unless the configuration says, this depends on the release.
    fails_on_warnings: OnceLock<bool>,
}

impl Configuration {
    pub(super) fn read(start: &AdapterStart<'_>) -> Configuration {
        let found = start.files.ancestors_in_reach(start.root).find_map(|folder| {
            let read = |name| start.files.read_toml(&folder.join(name)).map(Value::Table);
            Some((folder, read("ty.toml").or_else(|| lookup(&read("pyproject.toml")?, "tool.ty").cloned())?))
        });
        let is_configured = found.is_some();
        let (top, settings) = found.unwrap_or((start.root, toml::Table::new().into()));
        let at = |key| lookup(&settings, key);
        let matcher = |patterns: Vec<String>| {
            let mut builder = GitignoreBuilder::new(top);
            patterns.iter().try_for_each(|pattern| builder.add_line(None, pattern).map(drop)).ok()?;
            builder.build().ok()
        };
        let excluded = LEFT_OUT.map(str::to_owned).into_iter().chain(strings(at("src.exclude")).map(anchored));
        let folders = strings(at("environment.extra-paths")).chain(strings(at("environment.root")));
        let setup = Setup::new(start, folders.map(|folder| normalize(&top.join(folder))).collect());
        let python = setup.environment.as_ref().filter(|_| at("environment.python").is_none());
        let fails_on_warnings =
            if is_configured { at("terminal.error-on-warning").and_then(Value::as_bool) } else { Some(false) };
        Configuration {
            python: python.map(|environment| environment.folder.clone()),
            setup,
            include: at("src.include").and_then(|list| matcher(strings(Some(list)).map(anchored).collect())),
            exclude: matcher(excluded.collect()),
            excludes_scripts: at("src.exclude-scripts").and_then(Value::as_bool).unwrap_or(false),
            own_command: OwnCommand::read(start.files, start.root, &scripts::TY),
            fails_on_warnings: fails_on_warnings.map_or_else(OnceLock::new, OnceLock::from),
        }
    }

    pub(super) fn leaves_out(&self, files: &Snapshot, file: &Path) -> bool {
        let matches = |patterns: &Gitignore| patterns.matched_path_or_any_parents(file, false).is_ignore();
        let is_script = || files.read_latest(file).is_ok_and(|it| it.text().lines().any(|line| line == "# /// script"));
        !file.starts_with(&self.setup.root)
            || self.include.as_ref().is_some_and(|include| !matches(include))
            || self.exclude.as_ref().is_some_and(matches)
            || (self.excludes_scripts && is_script())
    }

    /// Makes errors of the warnings that would fail the project's own command.
    pub(super) fn raise_warnings(&self, job: Job<'_>, check: &Check<'_>) -> Outcome<()> {
        let has_warnings = lock(check.ledger)
            .reports_mut()
            .any(|(_, report)| report.problems.items.iter().any(|problem| problem.severity == Severity::Warning));
        if has_warnings && self.fails_on_warnings.get().is_none() {
            let runner = &self.setup.runner;
            let help =
                runner.run(&Invocation::new(&runner.program).arguments(["check", "--help"]).quick(), job.deadline)?;
            self.fails_on_warnings.get_or_init(|| help.stdout.contains("--exit-zero-on-warning"));
        }
        if self.fails_on_warnings.get() == Some(&true) {
            super::raise_warnings(check, |file| self.own_command.covers(file));
        }
        Ok(())
    }
}

/// Its patterns are those of a `.gitignore`, but always relative to the root.
fn anchored(pattern: &str) -> String {
    let (negation, path) = pattern.strip_prefix('!').map_or(("", pattern), |path| ("!", path));
    format!("{negation}/{}", if path == "." { "**" } else { path.trim_start_matches("./") })
}
