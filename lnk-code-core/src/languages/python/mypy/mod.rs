//! mypy, as a command. Its log says which files it was given, and its exit is its completion signal.

mod cache;
mod commands;
mod output;

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use self::cache::IncrementalCache;
use self::commands::{Command, Targets};
use self::output::Run;
use super::manifest::{ini_value, lookup};
use super::scripts::{MYPY, runs};
use super::setup::{Setup, folders_in, is_module};
use super::unresolved;
use crate::base::deadline::Outcome;
use crate::base::gap::{Gap, GapKind};
use crate::base::path::{file_name, normalize};
use crate::base::sync::lock;
use crate::extension::reported::{self, Columns};
use crate::extension::toolchain::Invocation;
use crate::extension::{AdapterStart, Check, CommandAdapter, FileReport, Job, Omission, Reaction, Status, scripts};
use crate::lsp::Problems;
use crate::vfs::{Change, Input, Snapshot};

/// In the order in which it looks for them.
const CONFIGURATION: [&str; 4] = ["mypy.ini", ".mypy.ini", "pyproject.toml", "setup.cfg"];
/// Every release since 0.981 has these. JSON came later, and leaves syntax errors out.
const FORMAT: [&str; 8] = [
    "--verbose",
    "--hide-error-context",
    "--no-color-output",
    "--no-error-summary",
    "--no-pretty",
    "--show-column-numbers",
    "--show-error-codes",
    "--show-error-end",
];

struct Mypy {
    setup: Setup,
    configuration: Option<PathBuf>,
    /// Whether the configuration says what to check.
    lists_files: bool,
    own_runs: Vec<scripts::Run>,
    /// What the project's commands found, for as long as nothing has changed.
    last: Mutex<Option<Arc<[Findings]>>>,
}

struct Findings {
    command: Command,
    run: Run,
    problems: HashMap<PathBuf, Arc<Problems>>,
}

pub(super) fn create(start: &AdapterStart<'_>) -> Outcome<Box<dyn CommandAdapter>> {
    let files = start.files;
    let configuration = files.ancestors_in_reach(start.root).find_map(|folder| configuration_in(files, folder));
    let top = configuration.as_deref().and_then(Path::parent).unwrap_or(start.root);
    let setting = |key| setting(files, configuration.as_deref()?, key);
    let folders = setting("mypy_path").unwrap_or_default().replace("$MYPY_CONFIG_FILE_DIR", ".");
    let folders = folders.split([':', ',', '\n']).map(|folder| normalize(&top.join(folder.trim())));
    let folders = folders.filter(|folder| folder != top).chain(folders_in(start, "MYPYPATH"));
    let setup = Setup::new(start, folders.collect());
    // Its paths start from the folder where it is run.
    let lists_files =
        top == start.root && ["files", "packages", "modules"].into_iter().any(|key| setting(key).is_some());
    let own_runs = runs(files, start.root, &MYPY);
    Ok(Box::new(Mypy { setup, configuration, lists_files, own_runs, last: Mutex::default() }))
}

fn configuration_in(files: &Snapshot, folder: &Path) -> Option<PathBuf> {
    CONFIGURATION.iter().map(|name| folder.join(name)).find(|file| {
        let Ok(text) = files.read_configuration(file) else { return false };
        match file_name(file) {
            "pyproject.toml" => text.contains("[tool.mypy"),
            "setup.cfg" => text.contains("[mypy]"),
            _ => true,
        }
    })
}

/// A list comes with commas between its items.
fn setting(files: &Snapshot, file: &Path, key: &str) -> Option<String> {
    if file_name(file) != "pyproject.toml" {
        return ini_value(&files.read_configuration(file).ok()?, "mypy", key);
    }
    match lookup(&files.read_toml(file)?.into(), "tool.mypy")?.get(key)? {
        toml::Value::Array(items) => Some(items.iter().filter_map(toml::Value::as_str).collect::<Vec<_>>().join(",")),
        value => value.as_str().map(str::to_owned),
    }
}

impl CommandAdapter for Mypy {
    fn reaction(&self, change: &Change) -> Reaction {
        self.setup.reaction_of_command(change)
    }

    fn sync(&self, _: Job<'_>, _: &[Change]) {
        *lock(&self.last) = None;
    }

    fn check(&self, job: Job<'_>, check: &Check<'_>) -> Outcome<()> {
        let all = self.run_all(job)?;
        let mut unlisted = Vec::new();
        for file in check.files() {
            if all.iter().any(|findings| findings.has(file)) {
                record(&all, check, file);
            } else if check.is_named() {
                unlisted.push(file);
            } else {
                check.left_out_by_configuration(file, "mypy");
            }
        }
        // The build fails for these as well, although git ignores them.
        let with_problems = all.iter().flat_map(|findings| findings.problems.keys());
        for file in with_problems.filter(|file| job.files.info(file).is_some_and(|info| info.is_ignored)) {
            record(&all, check, file);
        }
        let Some(first) = all.iter().find(|findings| findings.run.failure.is_some()).or(all.first()) else {
            return Ok(());
        };
        for file in unlisted.into_iter().filter(|_| first.run.failure.is_none()) {
            let command = Command { targets: Targets::Paths(vec![file.clone()]), ..first.command.clone() };
            let alone = [self.run(job, 0, command)?];
            record(&alone, check, file);
            if let Some(failure) = &alone[0].run.failure {
                check.left_out(file, Omission::Configured, failure.clone());
            }
        }
        self.finish(job, check, first)
    }
}

impl Mypy {
    fn run_all(&self, job: Job<'_>) -> Outcome<Arc<[Findings]>> {
        if let Some(last) = lock(&self.last).clone() {
            return Ok(last);
        }
        let commands = commands::of_project(job.files, &self.setup.root, &self.own_runs, self.lists_files);
        let runs = commands.into_iter().enumerate().map(|(number, command)| self.run(job, number, command));
        let all: Arc<[Findings]> = runs.collect::<Outcome<_>>()?;
        *lock(&self.last) = Some(all.clone()).filter(|all| all.iter().all(|findings| findings.run.failure.is_none()));
        Ok(all)
    }

    fn exclusions(&self, files: &Snapshot) -> Vec<OsString> {
        let exclusion = |folder: &PathBuf| {
            let name = folder.strip_prefix(&self.setup.root).unwrap_or(folder).to_string_lossy();
            OsString::from(format!("--exclude=^{}/", regex_lite::escape(&name)))
        };
        self.foreign_folders(files).iter().map(exclusion).collect()
    }

    /// The folders that a clean checkout lacks, and those with a configuration of their own.
    fn foreign_folders(&self, files: &Snapshot) -> BTreeSet<PathBuf> {
        let root = &self.setup.root;
        let mut folders = BTreeSet::new();
        let is_ignored = |folder: &&Path| files.info(folder).is_some_and(|info| info.is_ignored);
        for file in files.files(root, |file, info| info.is_ignored && is_module(file)) {
            let above = file.ancestors().skip(1).take_while(|folder| folder != root);
            folders
                .extend(above.filter(is_ignored).last().filter(|_| !is_ignored(&root.as_path())).map(Path::to_owned));
        }
        for file in files.files(root, |file, _| CONFIGURATION.contains(&file_name(file))) {
            let folder = file.parent().filter(|folder| folder != root && configuration_in(files, folder).is_some());
            folders.extend(folder.map(Path::to_owned));
        }
        folders.extend(self.setup.environment.iter().map(|it| it.folder.clone()).filter(|it| it.starts_with(root)));
        folders
    }

    fn run(&self, job: Job<'_>, number: usize, command: Command) -> Outcome<Findings> {
        let Setup { runner, root, environment, read_set, .. } = &self.setup;
        let mut invocation = Invocation::new(&runner.program).arguments(FORMAT).arguments(&command.flags);
        // Its workers talk through sockets, which the sandbox denies. Older releases have no such flag.
        let configuration = command.configuration.as_ref().or(self.configuration.as_ref());
        if configuration
            .and_then(|file| job.files.read_configuration(file).ok())
            .is_some_and(|it| it.contains("num_workers"))
        {
            invocation = invocation.arguments(["--num-workers=0"]);
        }
        let mut targets = command.targets.arguments(root);
        if matches!(command.targets, Targets::Paths(_)) {
            targets.splice(..0, self.exclusions(job.files));
        }
        if let Some(environment) = environment.as_ref().filter(|it| !runner.program.starts_with(&it.folder)) {
            invocation = invocation.arguments(["--python-executable"]).arguments([environment.interpreter()]);
        }
        // Named like this, one that does not parse is not passed over for the next.
        if let Some(file) = configuration {
            invocation = invocation.arguments(["--config-file"]).arguments([file]);
        }
        let mut cache = IncrementalCache::open(runner.cache(), number, job.files)?;
        let output = runner.run(&invocation.arguments(cache.arguments()).arguments(targets), job.deadline)?;
        let mut run = Run::read(&output, root, self.configuration.as_deref());
        let is_installed = |file: &&PathBuf| file.ancestors().any(|folder| job.files.rules().lists_packages(folder));
        let own: Vec<&PathBuf> = run.loaded.iter().filter(|file| !is_installed(file)).collect();
        for file in own.iter().filter(|file| job.files.info(file).is_none()) {
            read_set.add(file, Input::Source, job.files);
        }
        if run.failure.is_none() && !run.is_blocked {
            cache.note_loaded(&own)?;
        }
        let problems = reported::by_file(job.files, "mypy", Columns::Bytes, std::mem::take(&mut run.reported));
        let problems = problems.into_iter().map(|(file, problems)| (file, problems.into())).collect();
        Ok(Findings { command, run, problems })
    }

    /// Records what concerns the run as a whole. A missing dependency is the likeliest cause, so it comes first.
    fn finish(&self, job: Job<'_>, check: &Check<'_>, whole: &Findings) -> Outcome<()> {
        let complaints = self.configuration.as_ref().and_then(|file| Some((file, whole.problems.get(file)?)));
        if let Some((file, problems)) = complaints.filter(|(_, problems)| problems.has_errors()) {
            check.checked(file, problems.clone());
        }
        unresolved::explain(&self.setup, job, check)?;
        if !lock(check.ledger).failures().is_empty() {
            return Ok(());
        }
        if let Some((file, problems)) = complaints {
            check.configuration(job.files, file, problems.clone());
        }
        if let Some(failure) = &whole.run.failure {
            check.fail(failure.clone());
        }
        Ok(())
    }
}

impl Findings {
    /// It reports on a module that is only imported too.
    fn has(&self, file: &Path) -> bool {
        self.run.sources.contains(file) || self.problems.contains_key(file)
    }
}

/// Records what all the commands found in the file, each problem once.
fn record(all: &[Findings], check: &Check<'_>, file: &Path) {
    let mut problems = Problems::default();
    for found in all.iter().filter_map(|findings| findings.problems.get(file)) {
        let new: Vec<_> = found.items.iter().filter(|problem| !problems.items.contains(problem)).cloned().collect();
        problems.items.extend(new);
        problems.dropped += found.dropped;
    }
    let mut blocked = all.iter().filter(|findings| findings.run.is_blocked);
    let Some(blocked) = blocked.find(|findings| findings.has(file)) else { return check.checked(file, problems) };
    let status = if blocked.problems.get(file).is_some_and(|problems| problems.has_errors()) {
        Status::CheckedToFirstError
    } else {
        let reason = "mypy stops at an error such as a wrong syntax or a second module of one name: fix that first";
        Status::NotChecked(Gap::new(GapKind::Blocked, reason).quoting(&blocked.run.first_error))
    };
    check.record(file, FileReport { status, problems: problems.into(), ..FileReport::default() });
}
