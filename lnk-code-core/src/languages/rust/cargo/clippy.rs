//! `cargo clippy`, as the project's CI runs it, in a project that uses it.

use std::path::{Path, PathBuf};

use super::super::errors;
use super::coverage::Coverage;
use super::driver::Driver;
use super::findings::Findings;
use crate::api::Severity;
use crate::base::deadline::Outcome;
use crate::base::error::Result;
use crate::base::gap::{Gap, GapKind};
use crate::base::path::file_name;
use crate::extension::{AdapterStart, Check, CommandAdapter, Job, Omission, Status, marks};
use crate::vfs::{Change, Snapshot};

const MARKS: [&str; 3] = ["clippy.toml", ".clippy.toml", "Cargo.toml:lints.clippy"];
const WORKFLOWS: &str = ".github/workflows";
const OTHER_CI_FILES: &[&str] =
    &[".gitlab-ci.yml", ".circleci/config.yml", ".travis.yml", "azure-pipelines.yml", ".pre-commit-config.yaml"];

/// These say how a project runs clippy, but not that it does: a recipe may be one that nobody passes.
const TASK_FILES: &[&str] = &["Makefile", "justfile", "Justfile"];

/// The arguments of CI's command that are kept. They choose what is checked, and can name no program and no path.
#[rustfmt::skip]
const SWITCHES: &[&str] = &[
    "--workspace", "--all", "--all-targets", "--lib", "--bins", "--tests", "--benches", "--examples", "--all-features",
    "--no-default-features",
];
const SELECTORS: &[&str] = &["--features", "-F", "--package", "-p", "--exclude"];
const LEVELS: &[&str] = &["--allow", "--warn", "--deny", "--forbid", "-A", "-W", "-D", "-F"];
/// A command with one of these is for another toolchain, platform or project, or changes files.
const FOREIGN: &[&str] = &["+nightly", "--target ", "--target=", "--manifest-path", "--fix"];

pub(crate) struct Clippy {
    driver: Driver,
    /// `None` if the signs of clippy are about another project, which lies around this one.
    command: Option<Command>,
}

#[derive(Debug, Default, PartialEq)]
struct Command {
    selection: Vec<String>,
    lints: Vec<String>,
    denies_warnings: bool,
}

/// The CI file in this folder that runs clippy, and how it does.
fn in_ci(files: &Snapshot, folder: &Path) -> Option<(PathBuf, Command)> {
    let workflows = folder.join(WORKFLOWS);
    let mut candidates =
        if files.exists(&workflows) { files.reach().list(&workflows, 200).unwrap_or_default() } else { Vec::new() };
    candidates.sort();
    candidates.extend(OTHER_CI_FILES.iter().map(|name| folder.join(name)));
    candidates.into_iter().find_map(|file| Some((file.clone(), Command::find(&files.read_configuration(&file).ok()?)?)))
}

fn in_tasks(files: &Snapshot, folder: &Path) -> Option<Command> {
    TASK_FILES.iter().find_map(|name| Command::find(&files.read_configuration(&folder.join(name)).ok()?))
}

/// What shows that a project in this folder uses clippy.
pub(crate) fn sign(files: &Snapshot, folder: &Path) -> Option<String> {
    let mark = marks::find(files, folder, &MARKS.map(str::to_owned)).map(str::to_owned);
    mark.or_else(|| in_ci(files, folder).map(|(file, _)| file_name(&file).to_owned()))
}

impl Clippy {
    pub(crate) fn new(start: &AdapterStart<'_>) -> Result<Clippy> {
        let (files, root) = (start.files, start.root);
        let driver = Driver::new(start, start.runner.program.clone())?;
        let is_other_project =
            |folder: &&Path| *folder != root && root != files.root() && files.exists(&folder.join("Cargo.toml"));
        let (others, own): (Vec<&Path>, Vec<&Path>) = files.ancestors_in_reach(root).partition(is_other_project);
        let has_sign = |folders: &[&Path]| folders.iter().any(|folder| sign(files, folder).is_some());
        let command = match own.iter().find_map(|folder| in_ci(files, folder)) {
            Some((_, command)) => Some(command),
            None if has_sign(&others) && !has_sign(&own) => None,
            None => own.iter().find_map(|folder| in_tasks(files, folder)).or_else(|| Some(Command::plain())),
        };
        Ok(Clippy { driver, command })
    }

    fn lint(&self, job: Job<'_>, check: &Check<'_>, command: &Command) -> Outcome<()> {
        let metadata = match self.driver.metadata(job)? {
            Ok(metadata) => metadata,
            Err(failure) => {
                check.fail(failure);
                return Ok(());
            }
        };
        let mut selection = command.selection.clone();
        if metadata.workspace_root != self.driver.root {
            selection.retain(|word| SWITCHES.contains(&word.as_str()) && word != "--workspace" && word != "--all");
        }
        let arguments = [selection, vec!["--".to_owned()], command.lints.clone()].concat();
        let places = &self.driver.places(job, &metadata);
        let (build, failure) = self.driver.build(job, places, "clippy", &arguments)?;
        if let Some(failure) = failure {
            check.fail(failure);
            return Ok(());
        }
        if build.is_refused || build.errors().any(errors::is_of_other_build) {
            check.note("Clippy was left out: the project's command for it needs another toolchain or platform.");
            return Ok(());
        }
        let (coverage, mut findings) = (Coverage::new(&build, places), Findings::default());
        findings.add_problems(&build, |_, _| true);
        // Given to clippy, `-D warnings` would keep it from the crates that depend on one with a warning.
        for problem in findings.problems.values_mut().flatten() {
            if command.denies_warnings && !problem.code.is_null() {
                problem.severity = Severity::Error;
            }
        }
        for file in check.files().iter().map(|file| places.real(file)) {
            let status = if coverage.units_of(&file).is_empty() && build.failed_units().next().is_none() {
                left_out()
            } else {
                coverage.verdict(&file).status
            };
            findings.statuses.insert(file, status);
        }
        findings.record(check, places);
        Ok(())
    }
}

impl CommandAdapter for Clippy {
    fn sync(&self, job: Job<'_>, changes: &[Change]) {
        self.driver.sync(job, changes);
    }

    fn check(&self, job: Job<'_>, check: &Check<'_>) -> Outcome<()> {
        for file in check.files() {
            check.left_out_by_configuration(file, "clippy");
        }
        match &self.command {
            Some(command) => self.lint(job, check, command),
            None => Ok(()),
        }
    }
}

fn left_out() -> Status {
    Status::LeftOut(Omission::Configured, Gap::new(GapKind::Configuration, "the project does not run clippy on it"))
}

impl Command {
    fn plain() -> Command {
        Command { selection: vec!["--workspace".to_owned()], ..Command::default() }
    }

    /// The first plain `cargo clippy` in a CI file.
    fn find(text: &str) -> Option<Command> {
        let text = text.replace("\r\n", "\n").replace("\\\n", " ");
        let mut lines = text.lines().map(|line| line.split(" #").next().unwrap_or(line).trim());
        let is_step = |line: &&str| {
            let is_prose = line.starts_with('#') || line.trim_start_matches(['-', ' ']).starts_with("name:");
            line.contains("cargo clippy") && !is_prose && !FOREIGN.iter().any(|word| line.contains(word))
        };
        let line = lines.clone().find(is_step)?.split_once("cargo clippy")?.1.split(['&', '|', ';']).next()?;
        let words = shlex::split(line).or_else(|| shlex::split(line.trim_end_matches(['"', '\''])))?;
        let mut parts = words.splitn(2, |word| word == "--");
        let (own, lints) = (parts.next()?, parts.next().unwrap_or_default());

        let switches = own.iter().filter(|word| SWITCHES.contains(&word.as_str())).cloned();
        let mut command = Command { selection: switches.chain(valued(own, SELECTORS)).collect(), ..Command::default() };
        let sets_flags = |line: &str| line.starts_with("RUSTFLAGS") && line.replace(' ', "").contains("-Dwarnings");
        command.denies_warnings = lines.any(sets_flags);
        for lint in valued(lints, LEVELS) {
            if matches!(lint.as_str(), "-Dwarnings" | "--deny=warnings") {
                command.denies_warnings = true;
            } else {
                command.lints.push(lint);
            }
        }
        Some(command)
    }
}

/// Those of the flags that have a plain value, each as one word with it.
fn valued(words: &[String], flags: &[&str]) -> Vec<String> {
    let mut found = Vec::new();
    for (index, word) in words.iter().enumerate() {
        let Some((flag, rest)) = flags.iter().find_map(|flag| Some((flag, word.strip_prefix(flag)?))) else { continue };
        let value = if rest.is_empty() { words.get(index + 1).map_or("", String::as_str) } else { rest };
        let value = value.trim_start_matches('=');
        if value.starts_with(char::is_alphanumeric)
            && value.chars().all(|c| c.is_alphanumeric() || "_-:,/ ".contains(c))
        {
            found.push(format!("{flag}{}{value}", if flag.starts_with("--") { "=" } else { "" }));
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_chooses_code_and_lints_is_taken_from_a_ci_file() {
        let file = "- name: cargo clippy\n  # cargo clippy --tests\n- run: cargo clippy --target wasm32-wasip1\n- run: |\n  \
            cargo clippy --all-targets --config build.rustc=x --features \"a b\" -p ${{ m }} \\\r\n  -- -D warnings -A clippy::x && ls";
        let words = |words: &[&str]| words.iter().map(|word| word.to_string()).collect();
        let (selection, lints) = (words(&["--all-targets", "--features=a b"]), words(&["-Aclippy::x"]));
        assert_eq!(Command::find(file), Some(Command { selection, lints, denies_warnings: true }));
        assert_eq!(Command::find("- run: rustup component add clippy"), None);
    }
}
