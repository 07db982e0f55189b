//! What one run of cargo compiled, and what it found.

use std::collections::{HashMap, HashSet};
use std::path::{Component, Path, PathBuf};

use super::super::cfg::{self, Options};
use super::super::errors;
use super::failure;
use super::metadata::{Metadata, Target};
use super::output::{self, FailedRun, Message};
use crate::base::path::{extension, normalize};
use crate::extension::toolchain::Output;
use crate::lsp::Problem;
use crate::vfs::{Root, Snapshot};

#[derive(Default)]
pub(super) struct Build {
    /// Those of local packages.
    pub(super) units: Vec<Unit>,
    /// By the root file of the crate that has them.
    pub(super) problems: HashMap<PathBuf, Vec<(PathBuf, Problem)>>,
    /// The root files of the crates that [cannot be built here](errors::is_of_other_build).
    pub(super) unfit: HashSet<PathBuf>,
    /// Whatever else decides the result: manifests, what build scripts watch, and files that were missed.
    pub(super) other_inputs: Vec<PathBuf>,
    /// Whether the problems account for how cargo ended.
    pub(super) is_explained: bool,
    /// Whether a crate has stopped at a `compile_error!`.
    pub(super) is_refused: bool,
}

/// One run of rustc. Most targets have two, with and without their tests.
pub(super) struct Unit {
    pub(super) crate_root: PathBuf,
    pub(super) has_failed: bool,
    /// Without those of the platform.
    pub(super) options: Options,
    /// The target triple, if it is not built for this machine.
    pub(super) platform: Option<String>,
    /// All that rustc read, by their real paths. Out of date if rustc has stopped early.
    pub(super) files: HashSet<PathBuf>,
}

/// Where the paths in cargo's output lead.
pub(super) struct Places<'a> {
    pub(super) files: &'a Snapshot,
    pub(super) metadata: &'a Metadata,
    /// The project's code can write there, so it is read as carefully as the project.
    pub(super) cache: &'a Root,
}

impl Build {
    pub(super) fn read(output: &Output, places: &Places<'_>) -> Build {
        let mut build = Build::default();
        let mut has_finished = false;
        let mut script_options = HashMap::<String, Vec<String>>::new();
        for message in output.stdout.lines().filter_map(|line| serde_json::from_str(line).ok()) {
            match message {
                Message::CompilerArtifact(artifact) if output::is_local(&artifact.package_id) => {
                    let mut options: Options = artifact.features.iter().map(|it| cfg::feature_option(it)).collect();
                    options.extend(script_options.get(&artifact.package_id).into_iter().flatten().cloned());
                    options.extend(artifact.profile.test.then(|| "test".to_owned()));
                    build.add_unit(places, &artifact.target.src_path, artifact.dep_info(), options, false);
                    build.other_inputs.push(artifact.manifest_path);
                }
                Message::Diagnostic { target, message } => {
                    let crate_root = places.real(&target.src_path);
                    if let Some(found) = message.problem(&crate_root, &|path| places.in_project(path)) {
                        build.is_refused |= message.is_compile_error_macro();
                        build.other_inputs.extend(missed_file(&found.1).map(|path| places.full(path)));
                        build.problems.entry(crate_root).or_default().push(found);
                    }
                }
                Message::BuildScriptExecuted { package_id, cfgs, out_dir } if output::is_local(&package_id) => {
                    build.other_inputs.extend(places.watched_by_script(&package_id, &out_dir));
                    script_options.insert(package_id, cfgs.iter().map(|it| cfg::option(it)).collect());
                }
                Message::BuildFinished => has_finished = true,
                Message::CompilerArtifact(_) | Message::BuildScriptExecuted { .. } => {}
            }
        }

        let failed = FailedRun::all(&output.stderr);
        let reports = output.stderr.lines().filter(|line| line.starts_with("error")).count();
        let has_only_compile_errors = output.exited_with(&[101]) && reports == failed.len() && reports > 0;
        for run in &failed {
            let mut options: Options = run.values("--cfg").map(cfg::option).collect();
            options.extend(run.is_test().then(|| "test".to_owned()));
            build.add_unit(places, run.crate_root().unwrap_or(Path::new("")), run.dep_info(), options, true);
        }
        let is_shown = |root: &Path| root.starts_with(places.files.root()) && build.has_errors_in_code(root);
        let are_shown = build.failed_units().all(|unit| is_shown(&unit.crate_root));
        build.is_explained = has_finished && are_shown && (output.status.success() || has_only_compile_errors);
        for (_, target) in places.metadata.targets().filter(|_| !failed.is_empty()) {
            build.drop_if_unfit(&places.real(&target.src_path), target);
        }
        build
    }

    pub(super) fn failed_units(&self) -> impl Iterator<Item = &Unit> {
        self.units.iter().filter(|unit| unit.has_failed)
    }

    pub(super) fn errors_of(&self, crate_root: &Path) -> impl Iterator<Item = &(PathBuf, Problem)> {
        self.problems.get(crate_root).into_iter().flatten().filter(|(_, problem)| problem.is_error())
    }

    pub(super) fn errors(&self) -> impl Iterator<Item = &Problem> {
        self.problems.values().flatten().map(|(_, problem)| problem).filter(|problem| problem.is_error())
    }

    /// Whether its errors only follow from a standard library that is not installed.
    pub(super) fn lacks_platform(&self) -> bool {
        self.errors().any(|error| failure::missing_platform(&error.message).is_some())
    }

    pub(super) fn has_stopped_early(&self, unit: &Unit) -> bool {
        unit.has_failed && self.errors_of(&unit.crate_root).any(|(_, error)| errors::is_early(error))
    }

    /// An error in a `clippy.toml` is none.
    fn has_errors_in_code(&self, crate_root: &Path) -> bool {
        self.errors_of(crate_root).any(|(file, _)| extension(file) != "toml")
    }

    fn add_unit(
        &mut self,
        places: &Places<'_>,
        root: &Path,
        dep_info: Option<PathBuf>,
        options: Options,
        failed: bool,
    ) {
        let crate_root = places.real(root);
        let text = dep_info.as_ref().and_then(|file| places.cache.read_text(file).ok()).unwrap_or_default();
        let mut files = HashSet::from([crate_root.clone()]);
        for input in output::dep_info_inputs(&text).filter(|input| !input.starts_with(places.cache.path())) {
            files.insert(places.real(&input));
            self.other_inputs.push(places.full(&input));
        }
        let platform = dep_info.and_then(|file| places.platform_of(&file));
        self.units.push(Unit { crate_root, has_failed: failed, options, platform, files });
    }

    /// Forgets the failed units of a target that a plain `cargo check` does not build, if they cannot be built here.
    fn drop_if_unfit(&mut self, crate_root: &Path, target: &Target) {
        let is_optional = |unit: &Unit| target.is_optional() || unit.options.contains("test");
        let is_own = |unit: &Unit| unit.has_failed && unit.crate_root == crate_root;
        let (unfit, others): (Vec<_>, Vec<_>) =
            self.errors_of(crate_root).partition(|it| errors::is_of_other_build(&it.1));
        let has_plain_failure = self.units.iter().any(|unit| is_own(unit) && !is_optional(unit));
        let needs_nightly = unfit.iter().any(|(_, error)| error.code == "E0554");
        if unfit.is_empty() || (has_plain_failure && (others.is_empty() || needs_nightly)) {
            return;
        }
        self.units.retain(|unit| !(is_own(unit) && is_optional(unit)));
        self.unfit.insert(crate_root.to_owned());
        let is_kept = |error: &Problem| has_plain_failure && !errors::is_of_other_build(error);
        if let Some(problems) = self.problems.get_mut(crate_root) {
            problems.retain(|(_, problem)| if problem.is_error() { is_kept(problem) } else { !target.is_optional() });
        }
    }
}

impl Places<'_> {
    fn full(&self, path: &Path) -> PathBuf {
        self.metadata.workspace_root.join(path)
    }

    /// The path by which the index knows the file.
    pub(super) fn real(&self, path: &Path) -> PathBuf {
        let full = self.full(path);
        let is_plain = !full.components().any(|part| part == Component::ParentDir);
        if is_plain && self.files.info(&full).is_some_and(|info| info.is_file) {
            return normalize(&full);
        }
        full.canonicalize().unwrap_or_else(|_| normalize(&full))
    }

    fn in_project(&self, path: &Path) -> Option<PathBuf> {
        Some(self.real(path)).filter(|real| real.starts_with(self.files.root()) && real.is_file())
    }

    /// Cargo builds for another platform in `target/TRIPLE/PROFILE`, and for this one in `target/PROFILE`.
    fn platform_of(&self, output: &Path) -> Option<String> {
        let folder = output.strip_prefix(self.cache.path()).ok()?.iter().nth(1)?.to_str()?;
        folder.contains('-').then(|| folder.to_owned())
    }

    fn watched_by_script(&self, package_id: &str, out_dir: &Path) -> Vec<PathBuf> {
        let Some(package) = self.metadata.packages.iter().find(|it| it.id == package_id) else { return Vec::new() };
        let printed = self.cache.read_text(&out_dir.with_file_name("output")).unwrap_or_default();
        output::watched_paths(&printed).map(|path| package.folder().join(path)).collect()
    }
}

/// The file that an `include!` did not find. Dep-info lists only those that were read.
fn missed_file(problem: &Problem) -> Option<&Path> {
    Some(Path::new(problem.message.strip_prefix("couldn't read `")?.split('`').next()?))
}
