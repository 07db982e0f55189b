//! Reads a peer's user from the socket, and its confinement from `/proc`.

use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::{fs, io};

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::socket::{getsockopt, sockopt};
use nix::unistd::geteuid;

use crate::service::background::identity::FileId;

const NAMESPACES: [&str; 3] = ["ns/mnt", "ns/pid", "ns/user"];
/// Lines of `status`.
const RESTRICTIONS: [&str; 3] = ["NoNewPrivs:", "Seccomp:", "Seccomp_filters:"];

/// What shows from outside of a process's sandbox.
#[derive(Hash, PartialEq)]
pub(crate) struct Confinement {
    namespaces: Vec<PathBuf>,
    restrictions: Vec<String>,
}

impl Confinement {
    pub(crate) fn own() -> io::Result<Confinement> {
        Confinement::of(Path::new("/proc/self"))
    }

    fn of(process: &Path) -> io::Result<Confinement> {
        let namespaces = NAMESPACES.iter().map(|name| process.join(name).read_link()).collect::<io::Result<_>>()?;
        // A process chooses its own name, which is in there too.
        let status = String::from_utf8_lossy(&fs::read(process.join("status"))?).into_owned();
        let lines = status.lines().filter(|line| RESTRICTIONS.iter().any(|key| line.starts_with(key)));
        Ok(Confinement { namespaces, restrictions: lines.map(str::to_owned).collect() })
    }
}

/// Fails unless the peer is this user's, and is known to be confined as this process is.
pub(crate) fn check(stream: &UnixStream) -> io::Result<()> {
    if getsockopt(stream, sockopt::PeerCredentials)?.uid() != geteuid().as_raw() {
        return Err(io::Error::other("the client and the service belong to different users"));
    }
    let is_alike = Confinement::of(&process(stream)?).ok() == Some(Confinement::own()?);
    if !is_alike || has_ended(stream)? {
        return Err(io::Error::other("the client and the service are not in the same sandbox"));
    }
    Ok(())
}

/// Fails unless the peer runs the same binary as this process.
pub(crate) fn check_program(stream: &UnixStream) -> io::Result<()> {
    if FileId::of(&process(stream)?.join("exe"))? != FileId::of(Path::new("/proc/self/exe"))? {
        return Err(io::Error::other("another program listens on its socket"));
    }
    Ok(())
}

/// A peer outside this PID namespace has the id 0, and so no folder.
fn process(stream: &UnixStream) -> io::Result<PathBuf> {
    Ok(format!("/proc/{}", getsockopt(stream, sockopt::PeerCredentials)?.pid()).into())
}

/// If it has, its id may have passed to another process. Linux can tell from 6.5 on.
fn has_ended(stream: &UnixStream) -> io::Result<bool> {
    match getsockopt(stream, sockopt::PeerPidfd) {
        Ok(process) => Ok(poll(&mut [PollFd::new(process.as_fd(), PollFlags::POLLIN)], PollTimeout::ZERO)? > 0),
        Err(Errno::ENOPROTOOPT) => Ok(false),
        Err(error) => Err(error.into()),
    }
}
