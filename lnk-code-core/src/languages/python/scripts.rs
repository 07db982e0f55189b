//! How a project's scripts and CI files run its checkers: whether they do, and on which paths.

use std::path::{Path, PathBuf};

use crate::base::gap::{Gap, GapKind};
use crate::extension::scripts::{self, Origin, Program, Run};
use crate::extension::{Check, Omission};
use crate::vfs::Snapshot;

const fn with_tasks(name: &'static str, command: &'static [&'static str]) -> Program {
    Program { name, command, task_files: &["tox.ini", "tox.toml", "hatch.toml", "noxfile.py", "pyproject.toml"] }
}

pub(super) const MYPY: Program = with_tasks("mypy", &["mypy"]);
pub(super) const PYRIGHT: Program = with_tasks("pyright", &["pyright"]);
pub(super) const BASEDPYRIGHT: Program = with_tasks("basedpyright", &["basedpyright"]);
pub(super) const PYREFLY: Program = with_tasks("pyrefly", &["pyrefly", "check"]);
pub(super) const TY: Program = with_tasks("ty", &["ty", "check"]);
pub(super) const RUFF: Program = with_tasks("ruff", &["ruff", "check"]);
pub(super) const RUFF_FORMAT: Program = with_tasks("ruff-format", &["ruff", "format"]);

/// The options of these programs that take the next word.
#[rustfmt::skip]
pub(super) const WITH_VALUES: &[&str] = &[
    "--always-false", "--always-true", "--cache-dir", "--cobertura-xml-report", "--config", "--config-file",
    "--disable-error-code", "--enable-error-code", "--error", "--exclude", "--extend-exclude", "--extend-select",
    "--follow-imports", "--html-report", "--ignore", "--junit-xml", "--level", "--line-length", "--module",
    "--output-file", "--output-format", "--package", "--platform", "--project", "--python", "--python-executable",
    "--python-version", "--pythonpath", "--pythonplatform", "--pythonversion", "--select", "--target-version",
    "--txt-report", "--venvpath", "--warn", "-m", "-p",
];

/// The program that a checker or a server is named after.
pub(super) fn program(name: &str) -> Option<&'static Program> {
    [&MYPY, &PYRIGHT, &BASEDPYRIGHT, &PYREFLY, &TY, &RUFF].into_iter().find(|program| program.name == name)
}

/// The runs that check some of the project in `root`.
pub(super) fn runs(files: &Snapshot, root: &Path, program: &Program) -> Vec<Run> {
    let mut runs = scripts::runs(files, root, program);
    runs.retain(|run| run.concerns(WITH_VALUES, root) && !run.arguments.has(&["--verifytypes", "--exit-zero"]));
    let is_in_other_project = |run: &Run| {
        run.folder != root && run.folder.starts_with(root) && files.has_file(&run.folder.join("pyproject.toml"))
    };
    runs.retain(|run| !is_in_other_project(run));
    // A task that fixes may be given more than the check is. A hook fails if it has fixed anything.
    let is_check = |run: &Run| {
        run.origin == Origin::Hook
            || run.arguments.has(&["--exit-non-zero-on-fix"])
            || !run.arguments.has(&["--fix", "--fix-only"])
    };
    if runs.iter().any(is_check) {
        runs.retain(is_check);
    }
    runs
}

/// The files that a project gives to a checker.
pub(super) struct OwnCommand(Vec<Run>);

impl OwnCommand {
    pub(super) fn read(files: &Snapshot, root: &Path, program: &Program) -> OwnCommand {
        OwnCommand(runs(files, root, program))
    }

    /// The release that a commit hook runs. A hook may be pinned to a commit, which says nothing.
    pub(super) fn pinned_version(&self) -> Option<&str> {
        self.0.iter().find_map(|run| run.version.as_deref()).filter(|version| version.contains('.'))
    }

    /// With no run on record, that is every file.
    pub(super) fn covers(&self, file: &Path) -> bool {
        self.0.is_empty() || self.0.iter().any(|run| run.covers(WITH_VALUES, file))
    }

    /// Leaves a file out that it does not cover, unless the caller has named or edited it. Says whether it did.
    pub(super) fn leaves_out(&self, check: &Check<'_>, file: &PathBuf) -> bool {
        let is_left_out = !self.covers(file) && !check.is_named() && !check.edits().files().contains(file);
        if is_left_out {
            let cause = Gap::new(GapKind::Configuration, "the project's own command is not given it");
            check.left_out(file, Omission::Configured, cause);
        }
        is_left_out
    }
}
