//! Checks files by compiling them. A header is checked by compiling the files that include it.

mod cache;
mod includes;
mod report;
mod run;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use crossbeam_channel::unbounded;

use self::cache::Cache;
use self::includes::Includes;
use super::build::{Build, Command, is_header};
use super::compile::{Compilation, Compilers, Paths};
use crate::api::ServerSpec;
use crate::base::deadline::Outcome;
use crate::base::gap::{Gap, GapKind};
use crate::base::limits;
use crate::base::path::file_name;
use crate::base::sync::lock;
use crate::extension::{AdapterStart, Check, Job};
use crate::vfs::{Change, Input, ReadSet, Snapshot};

pub(super) struct Checker {
    pub(super) build: Build,
    root: PathBuf,
    spec: ServerSpec,
    compilers: Compilers,
    read_set: Arc<ReadSet>,
    cache: Mutex<Cache>,
    includes: Mutex<Includes>,
}

/// A file to compile, by its real path, with every command that compiles it.
type Unit = (PathBuf, Vec<Command>);

impl Checker {
    pub(super) fn new(start: &AdapterStart<'_>) -> Checker {
        Checker {
            build: Build::find(start),
            root: start.root.to_owned(),
            spec: start.spec.clone(),
            compilers: Compilers::new(start),
            read_set: start.read_set.clone(),
            cache: Mutex::default(),
            includes: Mutex::default(),
        }
    }

    pub(super) fn sync(&self, files: &Snapshot, changes: &[Change]) {
        lock(&self.cache).apply(files, changes);
        lock(&self.includes).forget(changes.iter().map(|change| &*change.path));
    }

    pub(super) fn may_be_included(&self, file: &Path) -> bool {
        is_header(file) || lock(&self.includes).is_included(file)
    }

    pub(super) fn check(&self, job: Job<'_>, check: &Check<'_>) -> Outcome<()> {
        if let Build::Missing(gap) | Build::Unreadable(gap) = &self.build {
            check.fail(gap.clone());
            return Ok(());
        }
        if let Some(gap) = self.build.outdated(job.files) {
            check.fail(gap);
        }
        run::check(self, job, check)
    }

    /// The units that may include one of these files, and are not known already.
    fn includers(&self, files: &Snapshot, included: &[PathBuf], is_known: impl Fn(&Path) -> bool) -> Vec<Unit> {
        if included.is_empty() {
            return Vec::new();
        }
        let mut units = match &self.build {
            Build::Listed(listed) => listed.units.keys().filter(|it| it.starts_with(files.root())).cloned().collect(),
            _ => files.files(&self.root, |file, info| self.spec.serves(file) && !is_header(file) && !info.is_ignored),
        };
        units.retain(|unit| !is_known(unit) && self.spec.serves(unit) && unit.exists());
        if units.is_empty() {
            return Vec::new();
        }
        let mut includes = lock(&self.includes);
        includes.learn(&units, files);
        let reached = includes.includers(included.iter().map(PathBuf::as_path));
        let may_include = |(unit, commands): &Unit| {
            reached.contains(file_name(unit))
                || !files.has_file(unit)
                || commands.iter().any(Command::has_forced_includes)
        };
        units.into_iter().map(|unit| (unit.clone(), self.build.commands(&unit))).filter(may_include).collect()
    }

    fn compile(&self, job: Job<'_>, paths: &Paths, (file, commands): &Unit) -> Outcome<Result<Arc<Compilation>, Gap>> {
        let mut all = Compilation::default();
        for command in commands {
            match self.compilers.compile(job, paths, command)? {
                Ok(compilation) => all.extend(compilation),
                Err(gap) => return Ok(Err(gap)),
            }
        }
        if let Some(gap) = all.missing_header().and_then(|(header, _)| self.build.not_yet_generated(job.files, header))
        {
            return Ok(Err(gap));
        }
        if all.has_errors() && job.files.read_latest(file).is_ok_and(|source| uses_modules(source.text())) {
            let reason = "it uses C++ modules, which only a build can compile";
            return Ok(Err(Gap::new(GapKind::Unsupported, reason).or_exclude()));
        }
        for input in &all.inputs {
            self.read_set.add(input, Input::Source, job.files);
        }
        // A header that comes to one of these may hide another, and the index would not tell.
        for folder in commands.iter().flat_map(Command::paths).filter(|folder| job.files.info(folder).is_none()) {
            self.read_set.add(&folder, Input::Source, job.files);
        }
        let all = Arc::new(all);
        lock(&self.cache).keep(file, &all);
        Ok(Ok(all))
    }

    /// Compiles side by side whatever the cache lacks, and hands each result over as it comes.
    fn compile_all(
        &self,
        (job, check, paths): (Job<'_>, &Check<'_>, &Paths),
        units: &[Unit],
        mut take: impl FnMut(&Path, Result<Arc<Compilation>, Gap>),
    ) -> Outcome<()> {
        let ((queue_tx, queue), (results_tx, results)) = (unbounded(), unbounded());
        for unit in units {
            let known = lock(&self.cache).get(&unit.0);
            match known {
                Some(known) => take(&unit.0, Ok(known)),
                None => drop(queue_tx.send(unit)),
            }
        }
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        std::thread::scope(|scope| {
            for _ in 0..queue.len().min(cores).min(limits::COMMANDS_AT_ONCE) {
                let (queue, results_tx) = (&queue, results_tx.clone());
                scope.spawn(move || {
                    queue.try_iter().try_for_each(|unit| results_tx.send((unit, self.compile(job, paths, unit))).ok())
                });
            }
            drop(results_tx);
            // Leaving early drops the receiver, which ends the workers.
            for ((file, _), outcome) in results {
                take(file, outcome?);
                check.yield_if_superseded()?;
            }
            Ok(())
        })
    }
}

fn uses_modules(text: &str) -> bool {
    text.lines().any(|line| ["import ", "export module ", "module;"].iter().any(|start| line.starts_with(start)))
}
