//! Checks a Maven project. Maven runs when the build may have changed, and javac for the steps that an edit affects.
//! The exit of each is its completion signal.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::javac::{self, Compiled};
use super::maven::{Build, POM};
use crate::api::Severity;
use crate::base::deadline::Outcome;
use crate::base::gap::{Gap, GapKind};
use crate::base::path::{extension, file_name};
use crate::base::sync::lock;
use crate::extension::reported::{self, Columns};
use crate::extension::toolchain::Runner;
use crate::extension::{AdapterStart, Check, CommandAdapter, FileReport, Job, Omission, Reaction, Status};
use crate::lsp::Encoding;
use crate::vfs::{Change, ChangeKind, Input, ReadSet, Snapshot};

struct Checker {
    root: PathBuf,
    runner: Arc<Runner>,
    read_set: Arc<ReadSet>,
    /// Those of Maven's JVM that a plugin of javac may need.
    jvm_options: Vec<String>,
    state: Mutex<Option<State>>,
}

struct State {
    build: Build,
    /// By step, for as long as it holds.
    results: HashMap<usize, Compiled>,
}

pub(super) fn create(start: &AdapterStart<'_>) -> Outcome<Box<dyn CommandAdapter>> {
    for folder in start.files.ancestors_in_reach(start.root).skip(1) {
        start.read_set.add(&folder.join(POM), Input::Source, start.files);
    }
    let configured = start.files.read_configuration(&start.root.join(".mvn/jvm.config")).unwrap_or_default();
    let configured = configured.replace("--add-exports ", "--add-exports=").replace("--add-opens ", "--add-opens=");
    let jvm_options = configured.split_whitespace().filter(|it| it.starts_with("--add-")).map(|it| format!("-J{it}"));
    Ok(Box::new(Checker {
        root: start.root.to_owned(),
        runner: start.runner.clone(),
        read_set: start.read_set.clone(),
        jvm_options: jvm_options.collect(),
        state: Mutex::default(),
    }))
}

impl CommandAdapter for Checker {
    fn reaction(&self, change: &Change) -> Reaction {
        if change.path.starts_with(&self.root) { Reaction::Sync } else { Reaction::Ignore }
    }

    fn sync(&self, _job: Job<'_>, changes: &[Change]) {
        let mut state = lock(&self.state);
        state.take_if(|state| changes.iter().any(|change| self.changes_the_build(&state.build, change)));
        let Some(State { build, results }) = &mut *state else { return };
        let sources: Vec<&Path> = changes.iter().map(|it| &*it.path).filter(|it| extension(it) == "java").collect();
        let mut affected = HashSet::new();
        for (index, step) in build.steps.iter().enumerate() {
            let needs_affected = build.needs(index).iter().any(|earlier| affected.contains(earlier));
            if needs_affected || sources.iter().any(|source| step.covers(source)) {
                affected.insert(index);
                results.remove(&index);
            }
        }
    }

    fn ignored_sources(&self, files: &Snapshot) -> Vec<PathBuf> {
        let is_below_src = |file: &Path| files.relative(file).iter().any(|name| name == "src");
        files.files(&self.root, |file, info| info.is_ignored && extension(file) == "java" && is_below_src(file))
    }

    fn check(&self, job: Job<'_>, check: &Check<'_>) -> Outcome<()> {
        let mut kept = lock(&self.state);
        // The cause of a failure may have been removed where we do not look.
        kept.take_if(|state| state.build.failure.is_some());
        let state = match &mut *kept {
            Some(state) => state,
            None => kept.insert(self.load(job)?),
        };
        if let Some(failure) = state.build.failure.clone().filter(|gap| gap.kind() == GapKind::Install) {
            check.fail(failure);
            return Ok(());
        }
        let mut causes = HashMap::<usize, Gap>::new();
        for index in wanted_steps(&state.build, check.files()) {
            check.yield_if_superseded()?;
            let step = &state.build.steps[index];
            let mut cause = state.build.needs(index).iter().find_map(|earlier| causes.get(earlier)).cloned();
            if cause.is_none() && !state.results.contains_key(&index) {
                match javac::compile(&self.runner, job, (&state.build, step), &self.jvm_options)? {
                    Ok(compiled) => drop(state.results.insert(index, compiled)),
                    Err(failure) => cause = Some(failure),
                }
            }
            // A file may be compiled twice, and a later pass does not undo an earlier failure.
            let has_failed = |file: &Path| causes.keys().any(|&earlier| state.build.steps[earlier].compiles(file));
            let files: Vec<&PathBuf> = check.files().iter().filter(|it| step.compiles(it) && !has_failed(it)).collect();
            match (cause, state.results.get(&index)) {
                (None, Some(compiled)) => causes.extend(record(job, check, &files, compiled).map(|gap| (index, gap))),
                (Some(cause), _) => {
                    files.iter().for_each(|file| check.not_checked(file, cause.clone()));
                    causes.insert(index, cause);
                }
                (None, None) => {}
            }
        }
        for file in check.files().iter().filter(|file| !state.build.steps.iter().any(|step| step.compiles(file))) {
            match &state.build.failure {
                Some(failure) => check.not_checked(file, failure.clone()),
                None if state.build.steps.iter().any(|it| it.covers(file)) => {
                    check.left_out_by_configuration(file, "javac")
                }
                None => {
                    let reason = "`mvn test-compile` does not compile it: add it to a module of the build";
                    check.left_out(file, Omission::Stray, Gap::new(GapKind::Configuration, reason).or_exclude());
                }
            }
        }
        if let Some(failure) = state.build.failure.clone().filter(|_| causes.is_empty()) {
            check.fail(failure);
        }
        Ok(())
    }
}

impl Checker {
    fn load(&self, job: Job<'_>) -> Outcome<State> {
        let build = Build::load(&self.runner, &self.runner.program, &self.root, job)?;
        let mut results = HashMap::new();
        for (index, step) in build.steps.iter().enumerate() {
            // A snapshot of another project may be installed again.
            for jar in step.paths().filter(|path| extension(path) == "jar" && !build.copy.holds(path)) {
                self.read_set.add(jar, Input::Source, job.files);
            }
            if step.was_clean && build.failure.is_none() {
                results.insert(index, Compiled::default());
            }
        }
        Ok(State { build, results })
    }

    /// Whether Maven might now run javac otherwise, or on other generated sources.
    fn changes_the_build(&self, build: &Build, change: &Change) -> bool {
        let path = &change.path;
        let is_configuration = matches!(file_name(path), POM | "module-info.java" | "lombok.config")
            || path.iter().any(|part| part == ".mvn")
            || extension(path) == "jar";
        let steps: Vec<_> = build.steps.iter().filter(|step| step.covers(path)).collect();
        if is_configuration || path.is_symlink() {
            true
        } else if extension(path) == "java" && change.kind == ChangeKind::Created {
            steps.is_empty() || steps.iter().any(|step| !step.excluded.is_empty())
        } else if extension(path) == "java" && !steps.is_empty() {
            false
        } else {
            let has_other_inputs =
                build.steps.iter().any(|it| !it.generated.is_empty() || !it.other_classes.is_empty());
            has_other_inputs && extension(path) != "md"
        }
    }
}

/// The steps that compile these files, and those that they need, in order.
fn wanted_steps(build: &Build, files: &[PathBuf]) -> Vec<usize> {
    let mut wanted = HashSet::new();
    for (index, step) in build.steps.iter().enumerate().rev() {
        if wanted.contains(&index) || files.iter().any(|file| step.compiles(file)) {
            wanted.insert(index);
            wanted.extend(build.needs(index));
        }
    }
    (0..build.steps.len()).filter(|index| wanted.contains(index)).collect()
}

/// Records the files of one step. If it has errors, gives the gap of all that needs its classes.
fn record(job: Job<'_>, check: &Check<'_>, files: &[&PathBuf], compiled: &Compiled) -> Option<Gap> {
    let blocked = compiled.errors().next().map(|error| {
        let reason = format!("javac stopped at the errors in {}: fix those first", job.files.name(&error.path));
        Gap::new(GapKind::Blocked, reason)
    });
    // After any error javac still checks all types, but no longer looks for a missing `return` and the like.
    let shows_an_error = compiled.errors().any(|error| files.contains(&&error.path));
    let mut problems = reported::by_file(job.files, "javac", Columns::Utf16, compiled.problems.clone());
    for file in files {
        let problems = problems.remove(*file).unwrap_or_default();
        let status = match &blocked {
            None => Status::Checked(Severity::Hint),
            Some(_) if problems.has_errors() || (shows_an_error && !compiled.has_only_parsed) => {
                Status::CheckedToFirstError
            }
            Some(blocked) => Status::NotChecked(blocked.clone()),
        };
        check.record(file, FileReport { status, problems: problems.into(), encoding: Encoding::PROTOCOL });
    }
    blocked
}
