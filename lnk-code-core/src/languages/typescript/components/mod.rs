//! The components of Vue, Svelte and Astro. Each is checked by its framework's own tools, as the project has them
//! installed, and a command's exit is its completion signal. vue-tsc is a compiler, and `compiler.rs` runs it.

pub(super) mod plugin;
mod svelte;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::layout::{Layout, Place};
use super::linters::{self, Report, eslint};
use super::packages::{self, Package};
use super::{environment, toolchain};
use crate::base::deadline::Outcome;
use crate::base::gap::{Gap, GapKind};
use crate::base::path::extension;
use crate::extension::reported::{self, Columns};
use crate::extension::toolchain::Runner;
use crate::extension::{AdapterStart, Check, CommandAdapter, CreateCommand, Job, Omission, Reaction};
use crate::lsp::Problem;
use crate::vfs::{Change, Snapshot};

/// Each is the extension of the components, and the name of the framework's package.
const FRAMEWORKS: [&str; 3] = ["vue", "svelte", "astro"];

type Run = fn(&Adapter, Job<'_>, &Place, &[PathBuf]) -> Outcome<Result<Report, Gap>>;

struct Adapter {
    /// The source of its problems.
    name: &'static str,
    run: Run,
    root: PathBuf,
    runner: Arc<Runner>,
    layout: Layout,
}

pub(super) fn is_component(file: &Path) -> bool {
    FRAMEWORKS.contains(&extension(file))
}

/// Whether the compiler only says this because it cannot read a component. The framework's checker has the truth.
pub(super) fn is_about_unread_component(file: &Path, problem: &Problem) -> bool {
    let module = problem.message.strip_prefix("Cannot find module '").and_then(|rest| rest.split('\'').next());
    let is_there = |module: &str| !module.starts_with('.') || file.with_file_name(module).is_file();
    module.is_some_and(|module| (module.ends_with(".astro") || module.ends_with(".svelte")) && is_there(module))
        || problem.message.contains("\"*.svelte\"")
}

/// What is to be said of a component that no compiler took in, and whether that leaves it out or is a gap.
pub(super) fn without_compiler(files: &Snapshot, place: &Place, file: &Path) -> (Option<Omission>, Gap) {
    let framework = extension(file);
    let own = place.packages.iter().find(|package| package.depends_on(framework));
    let has_types = place.nearest().is_some_and(|config| config.ends_with("tsconfig.json"));
    if own.is_some() && (framework != "vue" || !has_types) {
        return (
            Some(Omission::Stray),
            Gap::new(GapKind::Configuration, "its framework's checker does not take it in"),
        );
    }
    let checker = match framework {
        "vue" => "vue-tsc",
        "svelte" => "svelte-check",
        _ => "@astrojs/check",
    };
    let Some(package) = own.or(place.packages.first()) else {
        return (Some(Omission::Stray), Gap::new(GapKind::Configuration, "it is in no package").or_exclude());
    };
    let names = if own.is_some() { checker.to_owned() } else { format!("{framework} {checker}") };
    let gap = Gap::new(GapKind::Install, format!("only {checker} can check the types of a .{framework} file"));
    (None, gap.run(packages::add_command(files, &package.folder, &names)))
}

pub(super) fn command(name: &str) -> Option<CreateCommand> {
    match name {
        "vue-compiler" => Some(|start| create("vue", vue_markup, start)),
        "svelte-check" => Some(|start| create("svelte", svelte::check, start)),
        "astro-check" => Some(|start| create("astro", astro_check, start)),
        _ => None,
    }
}

/// A package that has the framework that the checker is named after.
pub(super) fn sign(files: &Snapshot, checker: &str, folder: &Path) -> Option<String> {
    let framework = checker.split('-').next()?;
    Package::read(files, folder)?.depends_on(framework).then(|| format!("{framework} in {}", packages::MANIFEST))
}

fn create(name: &'static str, run: Run, start: &AdapterStart<'_>) -> Outcome<Box<dyn CommandAdapter>> {
    let layout = Layout::new(start.read_set.clone());
    environment::watch_generated(start.files, start.root);
    Ok(Box::new(Adapter { name, run, root: start.root.to_owned(), runner: start.runner.clone(), layout }))
}

impl CommandAdapter for Adapter {
    fn reaction(&self, change: &Change) -> Reaction {
        match linters::reaction(change) {
            Reaction::Sync if self.name == "vue" && !is_component(&change.path) => Reaction::Ignore,
            reaction => reaction,
        }
    }

    fn check(&self, job: Job<'_>, check: &Check<'_>) -> Outcome<()> {
        let place = self.layout.around(job.files, &self.root.join(packages::MANIFEST));
        let report = match (self.run)(self, job, &place, check.files())? {
            Ok(report) => report,
            Err(cause) => {
                check.fail(environment::cause_of_failure(job.files, &self.runner, &place, cause));
                return Ok(());
            }
        };
        let mut problems = reported::by_file(job.files, self.name, Columns::Utf16, report.problems);
        for problem in problems.values_mut().flat_map(|problems| &mut problems.items) {
            // The compiler's codes are numbers.
            if let Some(code) = problem.code.as_str().and_then(|code| code.parse::<u64>().ok()) {
                problem.code = code.into();
            }
        }
        let all: Vec<&Problem> = problems.values().flat_map(|problems| &problems.items).collect();
        if let Some(cause) = environment::fault(job.files, &self.runner, &place, &all) {
            check.fail(cause);
            return Ok(());
        }
        for file in check.files() {
            match problems.remove(file) {
                None if !report.files.contains(file) => check.left_out_by_configuration(file, self.name),
                found => check.checked(file, found.unwrap_or_default()),
            }
        }
        // Only this tool sees what a script imports from a component.
        for (file, found) in problems {
            check.checked(&file, found);
        }
        Ok(())
    }
}

impl Adapter {
    /// Runs one of our scripts on a list of files. It prints what it finds as ESLint does.
    fn run_script(&self, job: Job<'_>, script: &str, files: &[PathBuf]) -> Outcome<Result<Report, Gap>> {
        let command = match toolchain::node(job.files, &self.runner, &self.root, script) {
            Ok(command) => command,
            Err(cause) => return Ok(Err(cause)),
        };
        let names: Vec<_> = files.iter().map(|file| file.to_string_lossy()).collect();
        let output = self.runner.run(&command.input(serde_json::json!(names).to_string()), job.deadline)?;
        Ok(eslint::read_report(&output.stdout).filter(|_| output.exited_with(&[0])).ok_or_else(|| output.failure()))
    }
}

/// vue-tsc passes markup that the build fails on.
fn vue_markup(adapter: &Adapter, job: Job<'_>, _: &Place, files: &[PathBuf]) -> Outcome<Result<Report, Gap>> {
    adapter.run_script(job, include_str!("vue_markup.cjs"), files)
}

fn astro_check(adapter: &Adapter, job: Job<'_>, _: &Place, files: &[PathBuf]) -> Outcome<Result<Report, Gap>> {
    adapter.run_script(job, include_str!("astro_check.cjs"), files)
}
