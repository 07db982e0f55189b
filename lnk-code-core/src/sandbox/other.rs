//! Systems other than Linux: a server's process group dies with the tool, and there is no built-in sandbox.

use std::ffi::OsString;
use std::fmt;

use nix::sys::signal::Signal;
use nix::unistd::{Pid, alarm};

use super::policy::Policy;
use super::process::{Process, Streams, Usage};
pub(super) use super::reaper::close_each_from as close_from;
use super::{OPT_OUT, Wanted};
use crate::base::error::{Error, ErrorKind, Result};

/// There is no parent-death signal here, so the reaper looks at its parent once a second.
pub(super) const PARENT_SIGNAL: Signal = Signal::SIGALRM;

pub(super) fn arm_parent_signal() {
    alarm::set(1);
}

pub(super) fn become_reaper() -> nix::Result<()> {
    Ok(())
}

pub(super) fn die_with(_parent: Pid) -> nix::Result<()> {
    Ok(())
}

/// A process that left the server's group cannot be found.
pub(super) fn kill_descendants() {}

pub(super) fn usage(_reaper: Pid) -> Option<Usage> {
    None
}

pub(crate) fn memory_limit() -> Option<u64> {
    None
}

#[derive(Debug)]
pub(super) enum Backend {}

impl Backend {
    pub(super) fn choose(_wanted: Wanted) -> Result<Backend> {
        Err(Error::new(ErrorKind::Sandbox, format!("the built-in sandbox needs Linux. {OPT_OUT}")))
    }

    pub(super) fn start_untried(_: Wanted, _: &Policy, _: &[OsString], _: Streams) -> Option<(Backend, Process)> {
        None
    }

    pub(super) fn start(&self, _policy: &Policy, _command: &[OsString], _streams: Streams) -> Result<Process> {
        match *self {}
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, _f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {}
    }
}
