//! Turns a spec into a [`Runner`], in whichever sandbox was asked for.

use std::env;
use std::ffi::OsString;
use std::fmt;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::sync::{Mutex, OnceLock};

use super::runner::{Confinement, ENV, OutsideContext};
use super::{Invocation, Launch, Resources, Runner, ToolSearch};
use crate::api::ServerSpec;
use crate::base::environment::Environment;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::programs;
use crate::extension::Registry;
use crate::sandbox::{self, Sandbox, SandboxKind, Streams};
use crate::vfs::{Root, Snapshot};

/// All that is needed to start tools.
#[derive(Clone)]
pub(crate) struct Launcher {
    pub(crate) languages: &'static Registry,
    pub(crate) sandbox: Sandbox,
    pub(crate) environment: Environment,
    /// Where programs are looked for, and the tools' `PATH`. By default, the environment's and the usual folders.
    pub(crate) programs_path: Option<OsString>,
    pub(crate) variables: Vec<(String, String)>,
}

impl Launcher {
    pub(crate) fn new(languages: &'static Registry, sandbox: Sandbox) -> Launcher {
        Launcher { languages, sandbox, environment: Environment::current(), programs_path: None, variables: Vec::new() }
    }

    /// The spec with the command that fits this project and machine.
    pub(crate) fn choose(&self, spec: &ServerSpec, root: &Path, files: &Snapshot) -> Result<ServerSpec> {
        let is_confined = !matches!(self.sandbox.kind, SandboxKind::Unconfined);
        ToolSearch::new(self, spec, root, files).choose(spec, is_confined)
    }

    /// Works out the sandbox of the spec's command, in the project at `root`. Nothing is started yet.
    pub(crate) fn prepare(&self, spec: &ServerSpec, root: &Path, files: &Snapshot) -> Result<Runner> {
        let search = &ToolSearch::new(self, spec, root, files);
        let mut program = search.program(spec)?;
        let variables: Vec<_> = self.variables.iter().chain(&spec.variables).cloned().collect();
        let outside = |prefix| {
            let context = OutsideContext {
                environment: self.environment.clone(),
                search_path: self.programs_path.clone().or_else(|| env::join_paths(&search.folders).ok()),
                variables: variables.iter().map(|(name, value)| (name.into(), value.into())).collect(),
                workspace_root: files.root().to_owned(),
                cache: OnceLock::new(),
            };
            (Confinement::Outside { prefix, context }, search.folders.clone())
        };
        let (confinement, folders) = match &self.sandbox.kind {
            SandboxKind::BuiltIn(backend) => {
                sandbox::check_root(files.root(), &self.environment)?;
                let mut launch = Launch::new(self, search, &program, &variables)?;
                let real_program = launch.see_through_shims(self, backend)?;
                let (policy, folders, resources) = launch.finish();
                program = real_program;
                (Confinement::BuiltIn { backend: backend.clone(), policy: policy.into(), resources }, folders)
            }
            SandboxKind::Prefix { program: prefix, arguments } => {
                outside([&[self.find_prefix(Path::new(prefix), search)?.into()], &arguments[..]].concat())
            }
            SandboxKind::Unconfined => outside(Vec::new()),
        };
        let (commands, has_unsaved_files) = (Mutex::default(), files.has_unsaved_files());
        Ok(Runner { program, root: root.to_owned(), folders, confinement, commands, has_unsaved_files })
    }

    /// Whether a host's sandbox decides what tools may read.
    pub(crate) fn is_under_host(&self) -> bool {
        matches!(self.sandbox.kind, SandboxKind::Prefix { .. })
    }

    /// The workspace root, reaching as far as a tool may read.
    pub(crate) fn open_root(&self, folder: &Path) -> Result<Root> {
        let root = Root::open(folder)?;
        // A host's sandbox alone decides what is readable, and the host was promised that we read only in the root.
        let is_under_host = matches!(self.sandbox.kind, SandboxKind::Prefix { .. });
        Ok(if is_under_host { root } else { root.reaching_its_repository(&self.environment) })
    }

    /// See [`Sandbox::run`].
    pub(crate) fn run_attached(mut self, command: &[String], files: &Snapshot) -> Result<ExitStatus> {
        let (variables, command) = split_variables(command);
        let Some(name) = command.first() else {
            return Err(Error::new(ErrorKind::InvalidArgument, "there is no command to run: give one after `--`"));
        };
        self.variables = variables;
        let spec = ServerSpec::new("command").command(command);
        let runner = self.prepare(&spec, files.root(), files).map_err(|error| match error.kind() {
            ErrorKind::NoServer => Error::new(ErrorKind::NoServer, format!("{name} was not found: give its full path")),
            _ => error,
        })?;
        let invocation = Invocation::new(&runner.program)
            .arguments(runner.resources().iter().flat_map(|resources| &resources.arguments))
            .arguments(&command[1..]);
        let process = runner.spawn(&invocation, Streams::Inherited)?;
        // No call comes to ask for fresh copies, so they are refreshed meanwhile.
        let refresh = || _ = runner.is_stale();
        let status =
            process.wait(if runner.resources().is_some_and(Resources::has_mirrors) { Some(&refresh) } else { None });
        status.ok_or_else(|| Error::new(ErrorKind::Server, format!("{name} was stopped from outside")))
    }

    /// The prefix runs unconfined, so its name is never looked up in the project.
    fn find_prefix(&self, name: &Path, search: &ToolSearch<'_>) -> Result<PathBuf> {
        let here = env::current_dir().unwrap_or_else(|_| "/".into());
        let mut folders = [programs::folders(self.environment.get("PATH")), search.folders.clone()].concat();
        // A host may serve the whole home folder, and keep its own programs in it.
        if !self.environment.contains_home(search.files.root()) {
            folders.retain(|folder| !folder.starts_with(search.files.root()));
        }
        programs::find(name, &folders, &here).ok_or_else(|| {
            let message =
                format!("the sandbox's program {} was not found: install it, or give its full path", name.display());
            Error::new(ErrorKind::Sandbox, message)
        })
    }
}

impl fmt::Debug for Launcher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Launcher").field("sandbox", &self.sandbox).finish_non_exhaustive()
    }
}

/// Sees through `/usr/bin/env NAME=VALUE... PROGRAM`, since the policy depends on both.
fn split_variables(command: &[String]) -> (Vec<(String, String)>, &[String]) {
    let words = command.split_first().filter(|(first, _)| *first == ENV).map_or(&[][..], |(_, rest)| rest);
    let assignments = words.iter().map_while(|word| word.split_once('=').filter(|_| !word.starts_with(['-', '/'])));
    let variables: Vec<_> = assignments.map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
    match &words[variables.len()..] {
        rest @ [program, ..] if !program.starts_with('-') => (variables, rest),
        _ => (Vec::new(), command),
    }
}
