//! Starts a server inside a sandbox, and makes sure that nothing of it outlives the tool.

mod process;
mod reaper;

#[cfg(target_os = "linux")]
#[path = "linux/mod.rs"]
mod os;
#[cfg(not(target_os = "linux"))]
#[path = "other.rs"]
mod os;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

pub(crate) use process::{Process, unread_bytes};

use crate::catalog::programs;
use crate::error::{Error, ErrorKind, Result};
use crate::spec::ServerSpec;

/// What confines the language servers.
#[derive(Clone, Debug)]
pub struct Sandbox {
    kind: Kind,
}

#[derive(Clone, Debug)]
enum Kind {
    Prefix { program: OsString, arguments: Vec<OsString> },
    BuiltIn,
    Unconfined,
}

impl Sandbox {
    /// A host's own sandbox: each server runs as `PREFIX... -- SERVER...`.
    pub fn command(prefix: impl IntoIterator<Item = impl Into<OsString>>) -> Result<Sandbox> {
        let mut words = prefix.into_iter().map(Into::into);
        let Some(program) = words.next().filter(|program| !program.is_empty()) else {
            let message = "the sandbox's command is empty: give one, such as `lnk-link-code sandbox run`";
            return Err(Error::new(ErrorKind::Sandbox, message));
        };
        Ok(Sandbox { kind: Kind::Prefix { program, arguments: words.collect() } })
    }

    /// This crate's sandbox: no network, a read-only project, and a private cache.
    pub fn built_in() -> Sandbox {
        Sandbox { kind: Kind::BuiltIn }
    }

    /// No sandbox. Servers, and the build scripts and macros that they run, can do all that the user can.
    pub fn unconfined() -> Sandbox {
        Sandbox { kind: Kind::Unconfined }
    }
}

/// All that is needed to start servers.
#[derive(Clone, Debug)]
pub(crate) struct Launcher {
    pub(crate) sandbox: Sandbox,
    /// Where programs are looked for, and the servers' `PATH`. By default, the tool's own.
    pub(crate) programs_path: Option<OsString>,
    pub(crate) variables: Vec<(String, String)>,
}

impl Launcher {
    /// The spec with the command that fits this project and machine.
    pub(crate) fn choose(&self, spec: &ServerSpec, _root: &Path, _files: &Path) -> Result<ServerSpec> {
        Ok(spec.clone())
    }

    /// Starts the server in `root`, a project in the canonical files folder.
    pub(crate) fn launch(
        &self,
        spec: &ServerSpec,
        extra_arguments: &[&str],
        root: &Path,
        _files: &Path,
    ) -> Result<Process> {
        let folders = programs::folders(self.programs_path.as_deref());
        let Some(program) = programs::find(spec.program(), &folders, root) else {
            let (language, program) = (&spec.language, spec.program());
            let message =
                format!("no language server for {language}: {program} is not on the programs path. Install it");
            return Err(Error::new(ErrorKind::NoServer, message));
        };
        let mut command = match &self.sandbox.kind {
            Kind::Prefix { program: prefix, arguments } => {
                let mut command = Command::new(find_prefix(Path::new(prefix), &folders)?);
                command.args(arguments).arg("--");
                if !self.variables.is_empty() {
                    let assignments = self.variables.iter().map(|(name, value)| format!("{name}={value}"));
                    command.arg("/usr/bin/env").args(assignments);
                }
                command.arg(program);
                command
            }
            Kind::Unconfined => {
                let mut command = Command::new(program);
                command.envs(self.variables.iter().cloned());
                command
            }
            Kind::BuiltIn => return Err(Error::new(ErrorKind::Sandbox, "this build has no built-in sandbox")),
        };
        command.args(spec.command.iter().skip(1)).args(extra_arguments).current_dir(root);
        command.envs(self.programs_path.iter().map(|path| ("PATH", path)));
        Process::piped(command)
    }
}

/// The prefix runs unconfined, so its name is never resolved against the project that it starts in.
fn find_prefix(name: &Path, programs_path: &[PathBuf]) -> Result<PathBuf> {
    let here = std::env::current_dir().unwrap_or_else(|_| "/".into());
    let folders = [&programs::folders(None), programs_path].concat();
    programs::find(name, &folders, &here).ok_or_else(|| {
        let message =
            format!("the sandbox's program {} was not found: install it, or give its full path", name.display());
        Error::new(ErrorKind::Sandbox, message)
    })
}
