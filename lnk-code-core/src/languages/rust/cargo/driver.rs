//! Runs cargo in the sandbox, and keeps each result until an input changes.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use serde_json::Value;

use super::super::cfg::{self, Options};
use super::super::freshness::Freshness;
use super::super::{settings, toolchain};
use super::build::{Build, Places, Unit};
use super::failure;
use super::metadata::Metadata;
use crate::base::deadline::Outcome;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::gap::Gap;
use crate::base::path::{extension, file_name};
use crate::base::sync::lock;
use crate::extension::toolchain::{Invocation, Output, Runner};
use crate::extension::{AdapterStart, Job};
use crate::vfs::{Change, ChangeKind, Input, ReadSet, Root};

pub(super) struct Driver {
    pub(super) root: PathBuf,
    pub(super) settings: Value,
    cargo: PathBuf,
    runner: Arc<Runner>,
    read_set: Arc<ReadSet>,
    cache: Root,
    freshness: Mutex<Freshness>,
    metadata: Mutex<Option<Arc<Metadata>>>,
    /// By cargo's arguments.
    builds: Mutex<HashMap<Vec<String>, Arc<Build>>>,
    /// The options that each platform turns on.
    platforms: Mutex<HashMap<Option<String>, Options>>,
    /// Whether the project's lock file is missing or out of date.
    needs_lock_copy: AtomicBool,
}

impl Driver {
    pub(super) fn new(start: &AdapterStart<'_>, cargo: PathBuf) -> Result<Driver> {
        let no_cache = || Error::new(ErrorKind::Sandbox, "cargo has no cache: set XDG_CACHE_HOME to a writable folder");
        let cache = Root::open(&start.runner.cache().ok_or_else(no_cache)?.path())?;
        for folder in start.root.ancestors() {
            for name in [".cargo/config", ".cargo/config.toml", "rust-toolchain", "rust-toolchain.toml"] {
                start.read_set.add(&folder.join(name), Input::Configuration, start.files);
            }
        }
        Ok(Driver {
            root: start.root.to_owned(),
            settings: settings::read(start),
            cargo,
            runner: start.runner.clone(),
            read_set: start.read_set.clone(),
            cache,
            freshness: Mutex::new(Freshness::at_start(start)),
            metadata: Mutex::default(),
            builds: Mutex::default(),
            platforms: Mutex::default(),
            needs_lock_copy: false.into(),
        })
    }

    pub(super) fn sync(&self, job: Job<'_>, changes: &[Change]) {
        lock(&self.builds).clear();
        lock(&self.freshness).apply(job.files, changes);
        let has_new_manifest = changes.iter().any(|it| matches!(file_name(&it.path), "Cargo.toml" | "Cargo.lock"));
        if has_new_manifest {
            self.needs_lock_copy.store(false, Ordering::SeqCst);
        }
        // Cargo finds most targets by the files that exist.
        let may_be_target = |change: &Change| change.kind != ChangeKind::Changed && extension(&change.path) == "rs";
        if has_new_manifest || changes.iter().any(may_be_target) {
            *lock(&self.metadata) = None;
        }
    }

    pub(super) fn metadata(&self, job: Job<'_>) -> Outcome<Result<Arc<Metadata>, Gap>> {
        if let Some(metadata) = lock(&self.metadata).clone() {
            return Ok(Ok(metadata));
        }
        let invocation = self.invocation(&["metadata", "--no-deps", "--format-version=1"]);
        let output = self.runner.run(&invocation.without_variable(toolchain::CHANNEL_OVERRIDE), job.deadline)?;
        let Ok(metadata) = serde_json::from_str::<Metadata>(&output.stdout) else {
            return Ok(Err(failure::gap(&output, [].into_iter(), job.files, &self.root, &self.runner)));
        };
        for name in ["Cargo.toml", "Cargo.lock"] {
            self.read_set.add(&metadata.workspace_root.join(name), Input::Source, job.files);
        }
        Ok(Ok(lock(&self.metadata).insert(Arc::new(metadata)).clone()))
    }

    pub(super) fn places<'a>(&'a self, job: Job<'a>, metadata: &'a Metadata) -> Places<'a> {
        Places { files: job.files, metadata, cache: &self.cache }
    }

    /// The arguments that choose every package under the root, which may be a part of a larger workspace.
    pub(super) fn all_packages(&self, metadata: &Metadata) -> Vec<String> {
        if metadata.workspace_root == self.root {
            return vec!["--workspace".to_owned()];
        }
        let own = metadata.packages.iter().filter(|package| package.folder().starts_with(&self.root));
        own.map(|package| format!("--package={}", package.id)).collect()
    }

    /// The gap is given if cargo failed for another cause than errors in the project's code.
    pub(super) fn build(
        &self,
        job: Job<'_>,
        places: &Places<'_>,
        subcommand: &str,
        arguments: &[String],
    ) -> Outcome<(Arc<Build>, Option<Gap>)> {
        let own =
            [subcommand, "--keep-going", "--verbose", "--color=never", "--message-format=json"].map(str::to_owned);
        let backdating = lock(&self.freshness).arguments();
        let words = [&own[..], &backdating, &settings::platforms(&self.settings), arguments].concat();
        if let Some(build) = lock(&self.builds).get(&words) {
            return Ok((build.clone(), None));
        }
        let output = self.run(job, &words);
        lock(&self.freshness).note_run();
        let output = output?;
        let build = Arc::new(Build::read(&output, places));
        for input in build.other_inputs.iter().filter(|it| !job.files.info(it).is_some_and(|info| info.is_file)) {
            self.read_set.add(input, Input::Source, job.files);
        }
        if !build.is_explained || build.lacks_platform() {
            let gap = failure::gap(&output, build.errors(), job.files, &self.root, &self.runner);
            return Ok((build, Some(gap)));
        }
        lock(&self.builds).insert(words, build.clone());
        Ok((build, None))
    }

    /// All the options with which a unit was compiled.
    pub(super) fn options_of(&self, job: Job<'_>, unit: &Unit) -> Outcome<Options> {
        let known = lock(&self.platforms).get(&unit.platform).cloned();
        let mut options = match known {
            Some(options) => options,
            None => self.ask_rustc_for_options(job, unit.platform.as_deref())?,
        };
        lock(&self.platforms).insert(unit.platform.clone(), options.clone());
        options.extend(unit.options.iter().cloned());
        Ok(options)
    }

    fn ask_rustc_for_options(&self, job: Job<'_>, platform: Option<&str>) -> Outcome<Options> {
        let rustc = self.runner.find("rustc").unwrap_or_else(|| self.cargo.with_file_name("rustc"));
        let invocation = Invocation::new(&rustc).arguments(["--print=cfg"]);
        let invocation = invocation.arguments(platform.map(|triple| format!("--target={triple}")));
        Ok(self.runner.run(&invocation, job.deadline)?.stdout.lines().map(cfg::option).collect())
    }

    /// Cargo runs on its own channel, unless it has to write a lock file, which it cannot do in the project.
    fn run(&self, job: Job<'_>, words: &[String]) -> Outcome<Output> {
        if !self.needs_lock_copy.load(Ordering::SeqCst) {
            let locked = self.invocation(&words[..1]).arguments(["--locked"]).arguments(&words[1..]);
            let output = self.runner.run(&locked.without_variable(toolchain::CHANNEL_OVERRIDE), job.deadline)?;
            if output.status.success() || !output.stderr.contains("--locked was passed") {
                return Ok(output);
            }
            self.needs_lock_copy.store(true, Ordering::SeqCst);
        }
        self.runner.run(&self.invocation(words), job.deadline)
    }

    fn invocation(&self, arguments: &[impl AsRef<OsStr>]) -> Invocation {
        let mut invocation = Invocation::new(&self.cargo).arguments(arguments);
        for (name, value) in settings::variables(&self.settings) {
            invocation = invocation.variable(name, value);
        }
        // With no sandbox too, so that we never wait for the user's own cargo.
        let target = self.cache.path().join("target");
        invocation.variable("CARGO_TARGET_DIR", &target).variable("CARGO_BUILD_BUILD_DIR", &target)
    }
}
