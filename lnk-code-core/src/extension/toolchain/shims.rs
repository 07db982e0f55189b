//! Finds the real program behind a version manager's shim.
//!
//! A shim reads the user's own configuration, which may hold secrets and which no tool may see. So the manager is asked
//! in a sandbox of its own, and only the program that it names is shown to the tool.

use std::env;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::{Invocation, Launcher, ToolSearch, Variables};
use crate::base::deadline::Deadline;
use crate::base::environment::Environment;
use crate::base::error::{Error, ErrorKind};
use crate::base::limits;
use crate::base::path::{file_name, normalize};
use crate::base::programs;
use crate::base::text::inline;
use crate::extension::table::Toolchain;
use crate::sandbox::{BackendChoice, Installations, Policy, Streams};

/// `languages/version_managers.toml` explains the keys.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct VersionManager {
    which: Vec<String>,
    shims: Vec<String>,
    installs: Vec<String>,
    version_files: Vec<String>,
    pub(crate) toolchain: Toolchain,
}

/// What it takes to ask a manager for one project.
pub(super) struct Inquiry<'a> {
    pub(super) search: &'a ToolSearch<'a>,
    pub(super) environment: &'a Environment,
    pub(super) backend: &'a BackendChoice,
    pub(super) scratch: &'a Path,
}

/// What a manager said.
pub(super) struct Resolved {
    /// `None` if it has no such program for this project.
    pub(super) program: Option<PathBuf>,
    /// The user's files that it may have gone by.
    pub(super) inputs: Vec<PathBuf>,
}

impl VersionManager {
    /// The manager whose shim this program is, if it is one.
    pub(super) fn of_shim(program: &Path, launcher: &Launcher) -> Option<&'static VersionManager> {
        let holds_it = |folder: &PathBuf| program.parent() == Some(folder);
        let mut managers = launcher.languages.version_managers.iter();
        managers.find(|manager| manager.shim_folders(&launcher.environment).iter().any(holds_it))
    }

    pub(super) fn lacks(&self, shim: &Path) -> Error {
        let (name, which) = (inline(file_name(shim)), self.which.join(" "));
        let message = format!("{name} is a shim with no version installed for this project: `{which} {name}` says why");
        Error::new(ErrorKind::NoServer, message)
    }

    pub(super) fn shim_folders(&self, environment: &Environment) -> Vec<PathBuf> {
        let variables = self.variables(environment);
        self.shims.iter().flat_map(|template| variables.paths(template)).collect()
    }

    pub(super) fn resolve(&self, shim: &Path, inquiry: &Inquiry<'_>) -> Resolved {
        let mut variables = self.variables(inquiry.environment);
        variables.insert("TMPDIR", inquiry.scratch);
        let mut policy = self.policy(&variables, inquiry);
        let inputs = policy.asked.iter().filter(|path| !path.is_dir()).cloned().collect();
        let named = self.ask(shim, &mut policy, &variables, inquiry);
        // A project's version file can name any path, and a project may not choose what is readable.
        let installs: Vec<PathBuf> = self.installs.iter().flat_map(|template| variables.paths(template)).collect();
        let is_installed = |program: &PathBuf| installs.iter().any(|folder| program.starts_with(folder));
        Resolved { program: named.filter(|program| is_installed(program) && programs::is_program(program)), inputs }
    }

    fn variables(&self, environment: &Environment) -> Variables {
        Variables::new(&self.toolchain, environment, [].iter())
    }

    fn policy(&self, variables: &Variables, inquiry: &Inquiry<'_>) -> Policy {
        let ToolSearch { root, files, .. } = inquiry.search;
        let reach = files.reach();
        let mut policy = Policy::for_project(root, reach.path(), inquiry.environment);
        policy.allow_write(inquiry.scratch);
        for path in self.toolchain.read.iter().flat_map(|template| variables.paths(template)) {
            policy.allow_toolchain(&path);
        }
        for file in root.ancestors().flat_map(|folder| self.version_files.iter().map(|name| folder.join(name))) {
            if file.starts_with(reach.path()) {
                // Reading it makes it a part of the tool's configuration.
                let _ = files.read_configuration(&file);
            } else if file.is_file() {
                policy.allow_read(&file);
            }
        }
        let passed = self.toolchain.pass.iter().map(String::as_str).chain(["HOME", "TMPDIR"]);
        let passed = passed.map(|name| (name, variables.get(name)));
        let fixed = self.toolchain.set.iter().map(|(name, template)| (name.as_str(), variables.expand(template)));
        for (name, value) in passed.chain(fixed) {
            if let Some(value) = value {
                policy.set(name, value);
            }
        }
        policy
    }

    /// Its words go only to the log, since they may come from the user's files.
    fn ask(&self, shim: &Path, policy: &mut Policy, variables: &Variables, inquiry: &Inquiry<'_>) -> Option<PathBuf> {
        let search = inquiry.search;
        let (name, arguments) = self.which.split_first()?;
        // A shim may be a link to the manager, or to a program beside it.
        let mut folders = vec![shim.canonicalize().ok()?.parent()?.to_owned()];
        folders
            .extend(search.folders.iter().filter(|folder| !folder.starts_with(search.files.reach().path())).cloned());
        folders.extend(self.toolchain.folders.iter().flat_map(|template| variables.paths(template)));
        let manager = programs::find(name, &folders, search.root)?;
        policy
            .allow_program(&manager, &Installations { parts: &[], rules: search.files.rules(), search_path: &folders });
        policy.set("PATH", env::join_paths([manager.parent()?, Path::new("/usr/bin"), Path::new("/bin")]).ok()?);

        let invocation = Invocation::new(&manager).arguments(arguments).arguments(shim.file_name());
        let mut process = inquiry.backend.start(policy, &invocation.words, Streams::Piped).ok()?;
        let pipes = process.take_pipes()?;
        let output = invocation.collect(&process, pipes, &Deadline::new(limits::QUICK_COMMAND, None, None)).ok()?;
        log::debug!("{:?} ended with {}: {}{}", invocation.words, output.status, output.stdout, output.stderr);
        output.status.success().then(|| normalize(Path::new(output.stdout.trim_end())))
    }
}
