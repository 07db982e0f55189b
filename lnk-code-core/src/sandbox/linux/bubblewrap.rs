//! Enforces a policy with namespaces: what is not granted does not exist.

use std::ffi::OsString;
use std::io::{self, PipeReader, PipeWriter, Write};
use std::os::fd::{AsFd, AsRawFd};
use std::path::{Path, PathBuf};
use std::process::Command;

use nix::fcntl::{FcntlArg, FdFlag, fcntl};

use super::backend::withhold_descriptors;
use super::seccomp::Filter;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::programs;
use crate::sandbox::policy::Policy;
use crate::sandbox::process::{Process, Streams, TRIAL_LIMIT_MS, is_readable, unread_bytes};

/// bwrap runs unconfined, so it is not looked for on `PATH`, which may lead into a project.
const FOLDERS: [&str; 5] =
    ["/usr/bin", "/usr/local/bin", "/bin", "/run/current-system/sw/bin", "/home/linuxbrew/.linuxbrew/bin"];

pub(super) fn find() -> Result<PathBuf, String> {
    programs::find("bwrap", &FOLDERS.map(PathBuf::from), Path::new("/")).ok_or_else(|| "it is not installed".into())
}

pub(super) fn start(bwrap: &Path, policy: &Policy, words: &[OsString], streams: Streams) -> Result<Process> {
    let failed =
        |error: io::Error| Error::new(ErrorKind::Sandbox, format!("cannot make a pipe to bubblewrap: {error}"));
    let (filter, _) = pipe_holding(&Filter::new()?.to_bytes()).map_err(failed)?;
    // bwrap takes this byte once the sandbox is set up, so a start can be its own trial.
    let (gate, gate_writer) = pipe_holding(&[0]).map_err(failed)?;

    let mut command = Command::new(bwrap);
    command.env_clear().current_dir("/");
    command.args(["--unshare-all", "--unshare-user", "--die-with-parent", "--new-session", "--cap-drop", "ALL"]);
    command.args(["--tmpfs", "/tmp"]);
    // A folder is mounted before what lies in it, and writable paths last, so that neither is covered.
    let is_inside_another = |path: &Path| path.parent().is_some_and(|parent| policy.can_read(parent));
    for path in policy.read.iter().filter(|path| !is_inside_another(path)) {
        command.arg("--ro-bind").args([path, path]);
    }
    for path in &policy.write {
        command.arg("--bind").args([path, path]);
    }
    for (link, target) in policy.links.iter().filter(|(link, _)| !is_inside_another(link)) {
        command.arg("--symlink").args([target, link]);
    }
    command.args(["--proc", "/proc", "--dev", "/dev", "--remount-ro", "/"]);
    // As flags, they do not reach bwrap itself, where one such as LD_PRELOAD would act outside the sandbox.
    for (name, value) in &policy.environment {
        command.arg("--setenv").args([name, value]);
    }
    command.arg("--chdir").arg(&policy.root).arg("--seccomp").arg(filter.as_raw_fd().to_string());
    command.arg("--block-fd").arg(gate.as_raw_fd().to_string()).arg("--").args(words);

    let process = Process::start(command, streams, move || {
        withhold_descriptors();
        fcntl(&filter, FcntlArg::F_SETFD(FdFlag::empty()))?;
        fcntl(&gate, FcntlArg::F_SETFD(FdFlag::empty()))?;
        Ok(())
    })?;
    // A pipe's writing end polls as ready to read only when no reader is left.
    if is_readable(gate_writer.as_fd(), TRIAL_LIMIT_MS.into()) && unread_bytes(gate_writer.as_fd()) == 0 {
        return Ok(process);
    }
    Err(Error::new(ErrorKind::Sandbox, "the sandbox could not be set up").quoting(process.into_stderr()))
}

/// The bytes are far fewer than a pipe holds.
fn pipe_holding(bytes: &[u8]) -> io::Result<(PipeReader, PipeWriter)> {
    let (reader, mut writer) = io::pipe()?;
    writer.write_all(bytes)?;
    Ok((reader, writer))
}
