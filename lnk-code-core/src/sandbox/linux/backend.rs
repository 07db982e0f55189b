//! Chooses what enforces the policy, by trying it.

use std::ffi::OsString;
use std::fmt;
use std::path::PathBuf;

use nix::libc;

use super::{bubblewrap, landlock};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::text::inline_path;
use crate::sandbox::policy::Policy;
use crate::sandbox::process::{Process, Streams};
use crate::sandbox::{OPT_OUT, Wanted};

#[derive(Debug)]
pub(crate) enum Backend {
    Bubblewrap(PathBuf),
    Landlock { abi: i32 },
}

impl Backend {
    pub(in crate::sandbox) fn choose(wanted: Wanted) -> Result<Backend> {
        let mut failures = Vec::new();
        if wanted != Wanted::Landlock {
            match bubblewrap::find().and_then(|program| Backend::Bubblewrap(program).tried()) {
                Ok(backend) => return Ok(backend),
                Err(why) => failures.push(format!("bubblewrap: {why}")),
            }
        }
        if wanted != Wanted::Bubblewrap {
            match landlock::abi().and_then(|abi| Backend::Landlock { abi }.tried()) {
                Ok(backend) => return Ok(backend),
                Err(why) => failures.push(format!("Landlock: {why}")),
            }
        }
        let message = format!(
            "no sandbox works here. Install bubblewrap (`apt install bubblewrap`) and let it make user namespaces, \
             or use Linux 6.2 or later with Landlock on. {OPT_OUT}"
        );
        Err(Error::new(ErrorKind::Sandbox, message).quoting(failures.join("\n")))
    }

    /// Spares the trial where bubblewrap works, as a trial costs as much as a start. If this fails, nothing has run.
    pub(in crate::sandbox) fn start_untried(
        wanted: Wanted,
        policy: &Policy,
        command: &[OsString],
        streams: Streams,
    ) -> Option<(Backend, Process)> {
        let backend = Backend::Bubblewrap(bubblewrap::find().ok().filter(|_| wanted != Wanted::Landlock)?);
        let process = backend.confine(policy, command, streams).ok()?;
        Some((backend, process))
    }

    /// A back end can be installed and still be refused what it needs, as under Docker or AppArmor.
    fn tried(self) -> Result<Backend, String> {
        let command = ["/bin/sh", "-c", ":"].map(OsString::from);
        let process = self.confine(&Policy::system(), &command, Streams::Piped).map_err(|error| error.to_string())?;
        process.succeed().map(|()| self)
    }

    pub(in crate::sandbox) fn start(&self, policy: &Policy, command: &[OsString], streams: Streams) -> Result<Process> {
        if let Backend::Landlock { .. } = self {
            self.check_landlock(policy)?;
        }
        self.confine(policy, command, streams)
    }

    fn confine(&self, policy: &Policy, command: &[OsString], streams: Streams) -> Result<Process> {
        match self {
            Backend::Bubblewrap(program) => bubblewrap::start(program, policy, command, streams),
            Backend::Landlock { .. } => landlock::start(policy, command, streams),
        }
    }

    /// Refuses what would leave a server blind, and so quietly clean.
    fn check_landlock(&self, policy: &Policy) -> Result<()> {
        if let Some(refusal) = &policy.needs_hiding {
            return Err(refusal.clone());
        }
        // Rules have no effect on some shared file systems, such as WSL's /mnt/c, so all there is denied.
        let command = ["/bin/sh", "-c", r#": < . && : > "$TMPDIR/.trial""#].map(OsString::from);
        self.confine(policy, &command, Streams::Piped)?.succeed().map_err(|why| {
            let message = format!(
                "under Landlock, {} cannot be read or its cache written: check their owner, move them to a local \
                 file system, or install bubblewrap. {OPT_OUT}",
                inline_path(&policy.root)
            );
            Error::new(ErrorKind::Sandbox, message).quoting(why)
        })
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Backend::Bubblewrap(program) => write!(f, "bubblewrap ({}) with seccomp", program.display()),
            Backend::Landlock { abi } => write!(f, "Landlock (ABI {abi}) with seccomp"),
        }
    }
}

/// Keeps from the server whatever descriptors the embedding program left inheritable. Safe after a fork.
pub(super) fn withhold_descriptors() {
    // SAFETY: these calls only set a flag on descriptors, and fail harmlessly on numbers that are not open.
    unsafe {
        if libc::syscall(libc::SYS_close_range, 3, libc::c_uint::MAX, libc::CLOSE_RANGE_CLOEXEC) != 0 {
            for descriptor in 3..1024 {
                libc::fcntl(descriptor, libc::F_SETFD, libc::FD_CLOEXEC);
            }
        }
    }
}
