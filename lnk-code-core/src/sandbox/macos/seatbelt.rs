//! Enforces a policy with Seatbelt, through `sandbox-exec`: what is not granted is denied.

use std::ffi::OsString;
use std::fmt;
use std::path::{Path, PathBuf};
use std::process::Command;

use nix::libc;
use nix::sys::resource::{Resource, getrlimit};

use super::profile::Profile;
use super::trial;
use crate::base::error::{Error, ErrorKind, Result};
use crate::sandbox::policy::Policy;
use crate::sandbox::process::{Process, Streams};
use crate::sandbox::{OPT_OUT, Wanted};

/// It runs unconfined, so it is not looked for on `PATH`. The system keeps `DYLD_` variables from acting on it.
const SANDBOX_EXEC: &str = "/usr/bin/sandbox-exec";

/// The kernel's own bound on a process's descriptors, for when the limit is given as none.
const MAX_DESCRIPTORS: libc::rlim_t = 245_760;

#[derive(Debug)]
pub(crate) struct Backend {
    program: PathBuf,
}

impl Backend {
    pub(in crate::sandbox) fn choose(wanted: Wanted) -> Result<Backend> {
        if wanted != Wanted::Best {
            let message = "bubblewrap and Landlock need Linux: choose the sandbox `auto`";
            return Err(Error::new(ErrorKind::Sandbox, message));
        }
        Backend::tried(Path::new(SANDBOX_EXEC))
    }

    pub(super) fn tried(program: &Path) -> Result<Backend> {
        let backend = Backend { program: program.to_owned() };
        trial::prove(|policy, command| backend.start(policy, command, Streams::Piped)).map_err(|why| {
            let message = format!(
                "Seatbelt did not pass its trial, so no server is started. It cannot be used inside another \
                 sandbox, such as an agent's. {OPT_OUT}"
            );
            Error::new(ErrorKind::Sandbox, message).quoting(why)
        })?;
        Ok(backend)
    }

    /// Nothing of a project runs before the trial has passed.
    pub(in crate::sandbox) fn start_untried(
        _: Wanted,
        _: &Policy,
        _: &[OsString],
        _: Streams,
    ) -> Option<(Backend, Process)> {
        None
    }

    pub(in crate::sandbox) fn start(&self, policy: &Policy, words: &[OsString], streams: Streams) -> Result<Process> {
        if let Some(refusal) = &policy.needs_hiding {
            return Err(refusal.clone());
        }
        let mut command = Command::new(&self.program);
        command.args(Profile::new(policy).into_arguments()).arg("--").args(words);
        command.env_clear().envs(&policy.environment).current_dir(&policy.root);
        let limit = getrlimit(Resource::RLIMIT_NOFILE).map_or(MAX_DESCRIPTORS, |(soft, _)| soft.min(MAX_DESCRIPTORS));
        Process::start(command, streams, move || {
            // A descriptor that the embedding program left inheritable would be usable whatever the profile says.
            for descriptor in 3..limit as libc::c_int {
                // SAFETY: the call only sets a flag, and fails harmlessly on a number that is not open.
                unsafe { libc::fcntl(descriptor, libc::F_SETFD, libc::FD_CLOEXEC) };
            }
            Ok(())
        })
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Seatbelt ({})", self.program.display())
    }
}
