//! Turns a spec into a running process, in whichever sandbox was asked for.

use std::env;
use std::ffi::OsString;
use std::fmt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};

use super::{Launch, Resources, ToolSearch};
use crate::api::ServerSpec;
use crate::base::environment::Environment;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::programs;
use crate::extension::Registry;
use crate::sandbox::{self, Process, Sandbox, SandboxKind, Streams};
use crate::vfs::Snapshot;

/// The one way to hand variables through a host's sandbox, which clears the environment.
const ENV: &str = "/usr/bin/env";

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

    /// Starts the spec's command, with `extra` arguments, in the project at `root`.
    pub(crate) fn launch(
        &self,
        spec: &ServerSpec,
        extra: &[&str],
        root: &Path,
        files: &Snapshot,
    ) -> Result<(Process, Resources)> {
        self.start(spec, extra, &ToolSearch::new(self, spec, root, files), Streams::Piped)
    }

    /// See [`Sandbox::run`].
    pub(crate) fn run_attached(mut self, command: &[String], files: &Snapshot) -> Result<ExitStatus> {
        let (variables, command) = split_variables(command);
        let Some(name) = command.first() else {
            return Err(Error::new(ErrorKind::InvalidArgument, "there is no command to run: give one after `--`"));
        };
        self.variables = variables;
        let spec = ServerSpec::new("command").command(command);
        let started = self.start(&spec, &[], &ToolSearch::new(&self, &spec, files.root(), files), Streams::Inherited);
        let (process, resources) = started.map_err(|error| match error.kind() {
            ErrorKind::NoServer => Error::new(ErrorKind::NoServer, format!("{name} was not found: give its full path")),
            _ => error,
        })?;
        // No call comes to ask for fresh copies, so they are refreshed meanwhile.
        let refresh = || _ = resources.is_stale();
        let status = process.wait(if resources.has_mirrors() { Some(&refresh) } else { None });
        status.ok_or_else(|| Error::new(ErrorKind::Server, format!("{name} was stopped from outside")))
    }

    fn start(
        &self,
        spec: &ServerSpec,
        extra: &[&str],
        search: &ToolSearch<'_>,
        streams: Streams,
    ) -> Result<(Process, Resources)> {
        let program = search.program(spec)?;
        let arguments: Vec<&str> =
            spec.command.iter().skip(1).map(String::as_str).chain(extra.iter().copied()).collect();
        let variables: Vec<_> = self.variables.iter().chain(&spec.variables).cloned().collect();
        let mut command = match &self.sandbox.kind {
            SandboxKind::BuiltIn(backend) => {
                sandbox::check_root(search.files.root(), &self.environment)?;
                let (policy, command, resources) = Launch::new(self, search, &program, &variables)?.finish(&arguments);
                return Ok((backend.start(&policy, &command, streams)?, resources));
            }
            SandboxKind::Prefix { program: prefix, arguments } => {
                let mut command = self.command(&self.find_prefix(Path::new(prefix), search)?);
                command.args(arguments).arg("--");
                if !variables.is_empty() {
                    command.arg(ENV).args(variables.iter().map(|(name, value)| format!("{name}={value}")));
                }
                command.arg(program);
                command
            }
            SandboxKind::Unconfined => {
                let mut command = self.command(&program);
                command.envs(variables);
                command
            }
        };
        let path = self.programs_path.clone().or_else(|| env::join_paths(&search.folders).ok());
        command.args(arguments).current_dir(search.root).envs(path.map(|path| ("PATH", path)));
        Ok((Process::start(command, streams, || Ok(()))?, Resources::none()))
    }

    fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(self.environment.iter());
        command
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
