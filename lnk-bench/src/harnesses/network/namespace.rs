//! A network namespace that holds only loopback. A thread enters it, and its sockets and children are then in it.

use std::fs::File;
use std::thread;

use anyhow::{Result, anyhow};

use super::http;

/// `None` where this process may not make one.
pub(crate) struct Namespace(Option<File>);

impl Namespace {
    pub(crate) fn create() -> Result<Namespace> {
        // The runtime's worker makes the proxy's connections, so it must start on the machine's network.
        http::runtime()?;
        Ok(Namespace(on_a_thread(system::create)?))
    }

    pub(crate) fn exists(&self) -> bool {
        self.0.is_some()
    }

    pub(crate) fn inside<T: Send>(&self, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
        on_a_thread(|| {
            if let Some(namespace) = &self.0 {
                system::enter(namespace)?;
            }
            work()
        })
    }
}

fn on_a_thread<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    thread::scope(|scope| scope.spawn(work).join()).map_err(|_| anyhow!("a thread of the bench failed"))?
}

#[cfg(target_os = "linux")]
mod system {
    use std::fs::File;
    use std::os::fd::AsRawFd;
    use std::os::unix::net::UnixDatagram;

    use anyhow::{Context, Result};
    use nix::errno::Errno;
    use nix::libc;
    use nix::sched::{CloneFlags, setns, unshare};

    pub(super) fn create() -> Result<Option<File>> {
        match unshare(CloneFlags::CLONE_NEWNET) {
            Err(Errno::EPERM) => return Ok(None),
            made => made.context("cannot make a network namespace")?,
        }
        let socket = UnixDatagram::unbound()?;
        let mut ifr_name = [0; libc::IFNAMSIZ];
        ifr_name[..2].copy_from_slice(&b"lo".map(|letter| letter as libc::c_char));
        // SAFETY: the union holds only integers and pointers, for which zero is a value.
        let mut request = libc::ifreq { ifr_name, ifr_ifru: unsafe { std::mem::zeroed() } };
        request.ifr_ifru.ifru_flags = libc::IFF_UP as libc::c_short;
        // SAFETY: the socket is open, and this request reads one `ifreq`, which outlives the call.
        let status = unsafe { libc::ioctl(socket.as_raw_fd(), libc::SIOCSIFFLAGS as _, &request) };
        Errno::result(status).context("cannot bring up loopback in the harnesses' network namespace")?;
        Ok(Some(File::open("/proc/thread-self/ns/net")?))
    }

    pub(super) fn enter(namespace: &File) -> Result<()> {
        setns(namespace, CloneFlags::CLONE_NEWNET).context("cannot enter the harnesses' network namespace")
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    use std::fs::File;

    use anyhow::Result;

    pub(super) fn create() -> Result<Option<File>> {
        Ok(None)
    }

    pub(super) fn enter(_: &File) -> Result<()> {
        Ok(())
    }
}
