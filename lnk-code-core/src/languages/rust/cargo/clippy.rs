//! `cargo clippy`, as the project's CI runs it, in a project that uses it.

use std::path::Path;

use super::super::errors;
use super::build::{Build, Places};
use super::clippy_command::{CLIPPY, Command, SWITCHES, native_runs, required_runs};
use super::coverage::Coverage;
use super::driver::Driver;
use super::findings::Findings;
use super::metadata::Metadata;
use crate::api::Severity;
use crate::base::deadline::Outcome;
use crate::base::error::Result;
use crate::base::gap::{Gap, GapKind};
use crate::base::path::file_name;
use crate::base::text::fingerprint;
use crate::extension::scripts::{self, Run};
use crate::extension::{AdapterStart, Check, CommandAdapter, Job, Omission, Reaction, Status, marks};
use crate::vfs::{Change, Snapshot};

const CONFIGURATION: [&str; 2] = ["clippy.toml", ".clippy.toml"];
const MARKS: [&str; 3] = ["clippy.toml", ".clippy.toml", "Cargo.toml:lints.clippy"];
/// How many of a project's commands are run.
const MAX_COMMANDS: usize = 4;

pub(crate) struct Clippy {
    driver: Driver,
    /// None if the signs of clippy are about another project, which lies around this one.
    commands: Vec<Command>,
}

/// What shows that a project in this folder uses clippy.
pub(crate) fn sign(files: &Snapshot, folder: &Path) -> Option<String> {
    if let Some(mark) = marks::find(files, folder, &MARKS.map(str::to_owned)) {
        return Some(mark.to_owned());
    }
    let runs = if files.exists(&folder.join("Cargo.toml")) { required_runs(files, folder) } else { Vec::new() };
    Some(runs.iter().find(|run| Command::of(run).folder == folder)?.sign(folder, &CLIPPY))
}

impl Clippy {
    pub(crate) fn new(start: &AdapterStart<'_>) -> Result<Clippy> {
        let (files, root) = (start.files, start.root);
        let driver = Driver::new(start, start.runner.program.clone())?;
        let is_other_project =
            |folder: &&Path| *folder != root && root != files.root() && files.exists(&folder.join("Cargo.toml"));
        let (others, own): (Vec<&Path>, Vec<&Path>) = files.ancestors_in_reach(root).partition(is_other_project);
        let commands_of = |runs: Vec<Run>| {
            let is_ours = |it: &Command| it.folder.starts_with(root) || own.contains(&&*it.folder);
            runs.iter().map(Command::of).filter(is_ours).collect::<Vec<_>>()
        };
        let mut commands = commands_of(required_runs(files, root));
        let has_sign = |folders: &[&Path]| folders.iter().any(|folder| sign(files, folder).is_some());
        if commands.is_empty() && (has_sign(&own) || !has_sign(&others)) {
            commands.push(commands_of(native_runs(files, root)).into_iter().next().unwrap_or(Command::plain(root)));
        }
        Ok(Clippy { driver, commands })
    }

    /// Cargo's arguments in our root. `None` if the command is for a project that only lies inside this one.
    fn arguments(&self, command: &Command, metadata: &Metadata) -> Option<Vec<String>> {
        let mut selection = command.selection.clone();
        let is_whole = |word: &String| word == "--workspace" || word == "--all";
        if metadata.workspace_root != self.driver.root {
            selection.retain(|word| SWITCHES.contains(&word.as_str()) && !is_whole(word));
        } else if !self.driver.root.starts_with(&command.folder) {
            let member = metadata.packages.iter().find(|package| package.folder() == command.folder)?;
            if !selection.iter().any(is_whole) {
                selection.push(format!("--package={}", member.id));
            }
        }
        Some([selection, vec!["--".to_owned()], command.lints.clone()].concat())
    }

    /// Cargo lints again when a `clippy.toml` changes or goes, but not when one comes. Other arguments make it do so.
    fn configuration_flag(&self, files: &Snapshot) -> [String; 1] {
        let root = &self.driver.root;
        let mut found = files.files(root, |file, _| CONFIGURATION.contains(&file_name(file)));
        let above = files.ancestors_in_reach(root).flat_map(|folder| CONFIGURATION.map(|name| folder.join(name)));
        found.extend(above.filter(|file| file.exists()));
        [format!("--cfg=lnk_clippy_{:x}", fingerprint(found))]
    }

    fn lint(&self, job: Job<'_>, check: &Check<'_>) -> Outcome<Result<(), Gap>> {
        let metadata = match self.driver.metadata(job)? {
            Ok(metadata) => metadata,
            Err(failure) => return Ok(Err(failure)),
        };
        let mut runs = Vec::new();
        for command in &self.commands {
            let run = self.arguments(command, &metadata).map(|arguments| (arguments, command.denies_warnings));
            runs.extend(run.filter(|run| !runs.contains(run)));
        }
        let (places, mut findings) = (&self.driver.places(job, &metadata), Findings::default());
        let configuration_flag = self.configuration_flag(job.files);
        for (arguments, denies_warnings) in runs.iter().take(MAX_COMMANDS) {
            check.yield_if_superseded()?;
            let arguments = [&arguments[..], &configuration_flag].concat();
            let (build, failure) = self.driver.build(job, places, "clippy", &arguments)?;
            if let Some(failure) = failure {
                return Ok(Err(failure));
            }
            if build.is_refused || build.errors().any(errors::is_of_other_build) {
                check.note("A command of clippy's was left out: it needs another toolchain or platform.");
            } else {
                add_findings(&mut findings, check, (&build, places), *denies_warnings);
            }
        }
        if runs.len() > MAX_COMMANDS {
            check.note(format!("Only the first {MAX_COMMANDS} of the project's clippy commands were run."));
        }
        if !findings.statuses.is_empty() {
            findings.record(check, places);
        }
        Ok(Ok(()))
    }
}

fn add_findings(all: &mut Findings, check: &Check<'_>, (build, places): (&Build, &Places<'_>), denies_warnings: bool) {
    let mut own = Findings::default();
    own.add_problems(build, |_, _| true);
    for (file, mut problems) in own.problems {
        // Given to clippy, `-D warnings` would keep it from the crates that depend on one with a warning.
        for problem in problems.iter_mut().filter(|problem| denies_warnings && !problem.code.is_null()) {
            problem.severity = Severity::Error;
        }
        let known = all.problems.entry(file).or_default();
        known.extend(problems);
        known.sort_by(|a, b| (a.span, &a.message, a.severity).cmp(&(b.span, &b.message, b.severity)));
        known.dedup_by(|milder, kept| (milder.span, &milder.message) == (kept.span, &kept.message));
    }
    let coverage = Coverage::new(build, places);
    for file in check.files().iter().map(|file| places.real(file)) {
        let is_unreached = coverage.units_of(&file).is_empty() && build.failed_units().next().is_none();
        let status = if is_unreached { left_out() } else { coverage.verdict(&file).status };
        // One command that checked a file is enough, unless errors kept another from it.
        let known = all.statuses.entry(file).or_insert_with(left_out);
        if matches!(known, Status::LeftOut(..)) || matches!(status, Status::NotChecked(_)) {
            *known = status;
        }
    }
}

impl CommandAdapter for Clippy {
    fn reaction(&self, change: &Change) -> Reaction {
        if scripts::is_new_source(&self.driver.root, change) { Reaction::Restart } else { Reaction::Sync }
    }

    fn sync(&self, job: Job<'_>, changes: &[Change]) {
        self.driver.sync(job, changes);
    }

    fn check(&self, job: Job<'_>, check: &Check<'_>) -> Outcome<()> {
        for file in check.files() {
            check.left_out_by_configuration(file, "clippy");
        }
        if !self.commands.is_empty()
            && let Err(failure) = self.lint(job, check)?
        {
            check.fail(failure);
        }
        Ok(())
    }
}

fn left_out() -> Status {
    Status::LeftOut(Omission::Configured, Gap::new(GapKind::Configuration, "the project does not run clippy on it"))
}
