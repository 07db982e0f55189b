//! What every type checker knows of its surroundings: the environment, and the folders that imports may lead to.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::environment::{Environment, entries, installed_in};
use crate::base::deadline::Outcome;
use crate::base::path::{extension, file_name, normalize};
use crate::extension::toolchain::{Invocation, Runner};
use crate::extension::{AdapterStart, Job, Reaction, scripts};
use crate::vfs::{Change, ChangeKind, Input, ReadSet, Snapshot};

/// How many files and folders are watched beyond the index, for one tool.
const MAX_FOLLOWED: usize = 20_000;

pub(super) struct Setup {
    pub(super) root: PathBuf,
    pub(super) environment: Option<Environment>,
    pub(super) runner: Arc<Runner>,
    pub(super) read_set: Arc<ReadSet>,
    /// Where editable installs and the configuration lead, outside the workspace root.
    pub(super) outside_folders: Vec<PathBuf>,
    /// The paths by which a tool guesses where the project's packages are, each with whether it was there at the start.
    layout: Vec<(PathBuf, bool)>,
    /// Where the interpreter on the tool's `PATH` looks for packages.
    search_path: OnceLock<Vec<PathBuf>>,
}

impl Setup {
    /// `configured` are the folders in which the tool's configuration has it look for imports.
    pub(super) fn new(start: &AdapterStart<'_>, configured: Vec<PathBuf>) -> Setup {
        let (files, root) = (start.files, start.root);
        // A host's sandbox may show the tool nothing outside the root.
        let is_usable = |path: &Path| !start.runner.is_under_host() || path.starts_with(files.root());
        let environment = Environment::find(&start.search).filter(|environment| is_usable(&environment.folder));
        let mut outside_folders = configured;
        outside_folders.extend(folders_in(start, "PYTHONPATH"));
        if let Some(environment) = &environment {
            outside_folders.extend(environment.editable_folders(files));
            for packages in environment.site_packages().iter().filter(|folder| files.info(folder).is_none()) {
                start.read_set.add(packages, Input::Configuration, files);
            }
        }
        outside_folders.retain(|folder| is_usable(folder) && !folder.starts_with(files.root()));
        let name = file_name(root);
        let guesses = ["src", "src/__init__.py", "python", "python/__init__.py", &format!("{name}/{name}")];
        let layout = guesses.map(|guess| (root.join(guess), root.join(guess).exists())).into();
        let (runner, read_set) = (start.runner.clone(), start.read_set.clone());
        let search_path = OnceLock::new();
        let setup =
            Setup { root: root.to_owned(), environment, runner, read_set, outside_folders, layout, search_path };
        setup.follow_imports(files);
        setup
    }

    /// Whether imports resolve otherwise after this change, or the project's own command may be another.
    pub(super) fn is_outdated_by(&self, change: &Change) -> bool {
        let is_guess_wrong =
            |(path, was_there): &(PathBuf, bool)| change.path.starts_with(path) && path.exists() != *was_there;
        let is_new_link = change.kind != ChangeKind::Deleted && may_be_module(&change.path) && change.path.is_symlink();
        // A server that has resolved an import looks again only when a module comes or goes.
        let is_import_target = matches!(extension(&change.path), "so" | "pyd") || change.path.ends_with("py.typed");
        let is_new_layout = (is_import_target && change.kind != ChangeKind::Changed)
            || self.layout.iter().any(is_guess_wrong)
            || (is_new_link && self.read_set.get(&change.path).is_none());
        !change.is_package
            && ((change.path.starts_with(&self.root) && is_new_layout) || scripts::is_new_source(&self.root, change))
    }

    /// A command starts afresh each time, so only what we worked out for it can be outdated.
    pub(super) fn reaction_of_command(&self, change: &Change) -> Reaction {
        let is_python_package = change.is_package && !change.path.iter().any(|name| name == "node_modules");
        if is_python_package || self.is_outdated_by(change) { Reaction::Restart } else { Reaction::Sync }
    }

    /// The normalized names of all that is installed. From now on, an install starts the tool again.
    pub(super) fn installed(&self, job: Job<'_>) -> Outcome<HashSet<String>> {
        if self.search_path.get().is_none() {
            let folders = self.ask_for_search_path(job)?;
            for folder in folders.iter().filter(|folder| job.files.info(folder).is_none()) {
                self.read_set.add(folder, Input::Configuration, job.files);
            }
            self.search_path.get_or_init(|| folders);
        }
        let own = self.environment.iter().flat_map(Environment::site_packages);
        Ok(installed_in(&own.chain(self.search_path.get().into_iter().flatten().cloned()).collect::<Vec<_>>()))
    }

    /// Empty if the environment is all that the tool sees, or no interpreter runs.
    fn ask_for_search_path(&self, job: Job<'_>) -> Outcome<Vec<PathBuf>> {
        let sees_system = |environment: &Environment| {
            environment.setting(job.files, "include-system-site-packages").is_some_and(|value| value == "true")
        };
        let python = self.runner.find("python3").filter(|_| self.environment.as_ref().is_none_or(sees_system));
        let Some(python) = python else { return Ok(Vec::new()) };
        let invocation = Invocation::new(&python).arguments(["-c", "import sys; print(*sys.path, sep='\\n')"]);
        let output = self.runner.run(&invocation.quick(), job.deadline)?;
        let is_for_packages = |folder: &PathBuf| folder.is_absolute() && job.files.rules().lists_packages(folder);
        Ok(output.stdout.lines().map(PathBuf::from).filter(is_for_packages).collect())
    }

    /// Has the read set watch the modules that the index does not know by the paths that the tool uses for them.
    fn follow_imports(&self, files: &Snapshot) {
        let links = files.files(&self.root, |file, info| !info.is_ignored && may_be_module(file));
        let mut pending: Vec<PathBuf> = links.into_iter().filter(|file| file.is_symlink()).collect();
        pending.extend(self.outside_folders.iter().cloned());
        pending.retain(|path| self.runner.hidden(path, "it").is_none());
        for _ in 0..MAX_FOLLOWED {
            let Some(path) = pending.pop() else { break };
            if !path.is_dir() {
                // A server is sure to heed a change only inside its workspace.
                let input = if path.starts_with(&self.root) { Input::Source } else { Input::Configuration };
                self.read_set.add(&path, input, files);
            } else if !is_passed_over(files, &path) {
                self.read_set.add(&path, Input::Configuration, files);
                // A link in there could lead round in a circle.
                let is_folder = |entry: &PathBuf| entry.is_dir() && !entry.is_symlink();
                pending.extend(entries(&path).filter(|entry| is_module(entry) || is_folder(entry)));
            }
        }
    }
}

/// The folders that a variable lists. A relative one starts where the tool runs.
pub(super) fn folders_in(start: &AdapterStart<'_>, variable: &str) -> Vec<PathBuf> {
    let list = start.search.variables.get(variable);
    list.iter().flat_map(std::env::split_paths).map(|folder| normalize(&start.root.join(folder))).collect()
}

pub(super) fn is_module(path: &Path) -> bool {
    matches!(extension(path), "py" | "pyi")
}

/// A module, or a folder of them.
fn may_be_module(path: &Path) -> bool {
    is_module(path) || !file_name(path).contains('.')
}

/// Whether no import leads into this folder, or the index has it.
fn is_passed_over(files: &Snapshot, folder: &Path) -> bool {
    let (name, rules) = (file_name(folder), files.rules());
    let holds_packages = rules.is_environment(folder) || rules.lists_packages(folder);
    name.starts_with('.') || name == "__pycache__" || holds_packages || folder == files.root()
}
