//! Turns a spec into a running process, by whichever sandbox was asked for.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};

use super::plan::Plan;
use super::process::{Process, Streams};
use super::{Kind, Sandbox};
use crate::catalog::{Search, programs};
use crate::error::{Error, ErrorKind, Result};
use crate::files::Folder;
use crate::spec::ServerSpec;

/// The one way to hand variables through a host's sandbox, which clears the environment.
const ENV: &str = "/usr/bin/env";

/// All that is needed to start servers.
#[derive(Clone, Debug)]
pub(crate) struct Launcher {
    pub(crate) sandbox: Sandbox,
    /// Where programs are looked for, and the servers' `PATH`. By default, the tool's own and the usual folders.
    pub(crate) programs_path: Option<OsString>,
    pub(crate) variables: Vec<(String, String)>,
}

impl Launcher {
    /// The spec with the command that fits this project and machine.
    pub(crate) fn choose(&self, spec: &ServerSpec, root: &Path, files: &Path) -> Result<ServerSpec> {
        let is_confined = !matches!(self.sandbox.kind, Kind::Unconfined);
        self.search(spec, root, &Folder::open(files)?).choose(spec, is_confined)
    }

    /// Starts the server in `root`, a project in the canonical files folder.
    pub(crate) fn launch(&self, spec: &ServerSpec, extra: &[&str], root: &Path, files: &Path) -> Result<Process> {
        self.start(spec, extra, &self.search(spec, root, &Folder::open(files)?), Streams::Piped)
    }

    fn search<'a>(&self, spec: &ServerSpec, root: &'a Path, files: &'a Folder) -> Search<'a> {
        Search::new(spec, root, files, self.programs_path.as_deref(), &self.variables)
    }

    fn start(&self, spec: &ServerSpec, extra: &[&str], search: &Search, streams: Streams) -> Result<Process> {
        let program = search.program(spec)?;
        let arguments = spec.command.iter().skip(1).map(String::as_str).chain(extra.iter().copied());
        let variables: Vec<_> = self.variables.iter().chain(&spec.variables).cloned().collect();
        let mut command = match &self.sandbox.kind {
            Kind::BuiltIn(choice) => {
                Sandbox::check_folder(search.files.root())?;
                let plan = Plan::new(&self.sandbox, search, &program, arguments.map(OsString::from), &variables)?;
                return Ok(choice.start(&plan.policy, &plan.command, streams)?.holding(plan.held));
            }
            Kind::Prefix { program: prefix, arguments } => {
                let mut command = Command::new(find_prefix(Path::new(prefix), search)?);
                command.args(arguments).arg("--");
                if !variables.is_empty() {
                    command.arg(ENV).args(variables.iter().map(|(name, value)| format!("{name}={value}")));
                }
                command.arg(program);
                command
            }
            Kind::Unconfined => {
                let mut command = Command::new(program);
                command.envs(variables);
                command
            }
        };
        let path = self.programs_path.clone().or_else(|| env::join_paths(&search.folders).ok());
        command.args(arguments).current_dir(search.root).envs(path.map(|path| ("PATH", path)));
        Process::start(command, streams, || Ok(()))
    }
}

/// The prefix runs unconfined, so its name is never looked up in the project.
fn find_prefix(name: &Path, search: &Search) -> Result<PathBuf> {
    let here = env::current_dir().unwrap_or_else(|_| "/".into());
    let mut folders = [programs::folders(None), search.folders.clone()].concat();
    // A host may serve the whole home folder, and keep its own programs in it.
    if !super::policy::holds_home(search.files.root()) {
        folders.retain(|folder| !folder.starts_with(search.files.root()));
    }
    programs::find(name, &folders, &here).ok_or_else(|| {
        let message =
            format!("the sandbox's program {} was not found: install it, or give its full path", name.display());
        Error::new(ErrorKind::Sandbox, message)
    })
}

/// See [`Sandbox::run`].
pub(super) fn run(sandbox: &Sandbox, command: &[String], folder: &Path) -> Result<ExitStatus> {
    let (variables, command) = split_variables(command);
    let Some(name) = command.first() else {
        return Err(Error::new(ErrorKind::InvalidArgument, "there is no command to run: give one after `--`"));
    };
    let spec = ServerSpec::new("command").command(command);
    let launcher = Launcher { sandbox: sandbox.clone(), programs_path: None, variables };
    let files = Folder::open(folder)?;
    let process = launcher.start(&spec, &[], &launcher.search(&spec, files.root(), &files), Streams::Inherited);
    let process = process.map_err(|error| match error.kind() {
        ErrorKind::NoServer => Error::new(ErrorKind::NoServer, format!("{name} was not found: give its full path")),
        _ => error,
    })?;
    process.wait().ok_or_else(|| Error::new(ErrorKind::Server, format!("{name} was stopped from outside")))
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
