//! The life of a service's process: it detaches, takes its name, accepts clients, and ends when it has no more use.

use std::fs::{self, File};
use std::io::{self, PipeReader};
use std::os::fd::{AsFd, RawFd};
use std::os::unix::net::{UnixListener, UnixStream};
use std::sync::Mutex;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::{self, Scope};
use std::time::Duration;

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::unistd::{close, setsid};
use serde_json::json;

use super::clients::Clients;
use super::connection::Connection;
use super::fleet::Fleet;
use super::folder::Folder;
use super::identity::{FileId, Identity};
use super::messages::Launch;
use super::project::{Next, Project, refuse};
use crate::base::{Failure, limits, lock, output};
use crate::service::Settings;

/// How often it looks whether to end, and whether its servers have outgrown the budget.
const UPKEEP_INTERVAL: Duration = Duration::from_secs(1);

struct Daemon {
    project: Project,
    identity: Identity,
    idle_timeout: Duration,
    folder: Folder,
    listener: UnixListener,
    socket: FileId,
    /// While it is open, no new folder can get the root's inode.
    _root: File,
}

/// Runs the service that `name` stands for. It tells the client that started it how the start went, on stdout.
pub(crate) fn run(name: &str, settings: Settings) -> Result<(), Failure> {
    detach();
    let daemon = Daemon::start(name, settings);
    let report = match &daemon {
        Ok(Some(_)) => Launch::Listening,
        Ok(None) => Launch::AlreadyRunning,
        Err(failure) => Launch::Failed(failure.message.clone()),
    };
    // Other clients may be waiting, even if that one has gone.
    let _ = output::print(&format!("{}\n", json!(report)));
    let Some(daemon) = daemon? else { return Ok(()) };

    let (stop_tx, stop_rx) = mpsc::channel();
    let stopper = daemon.serve(&stop_tx, &stop_rx).map_err(|error| Failure::new(error.to_string()))?;
    // Whoever asked it to stop waits for their connection to close, which must come after the servers' end.
    drop(daemon);
    drop((stopper, stop_rx));
    Ok(())
}

/// Leaves the client's terminal and process group, and closes the descriptors that the client left inheritable.
fn detach() {
    let _ = setsid();
    let entries = fs::read_dir("/dev/fd").into_iter().flatten().flatten();
    let open: Vec<RawFd> = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
    // This process has opened nothing yet, so nothing in it owns these.
    for descriptor in open.into_iter().filter(|descriptor| *descriptor > 2) {
        let _ = close(descriptor);
    }
}

impl Daemon {
    /// `None` if another process has the name.
    fn start(name: &str, settings: Settings) -> Result<Option<Daemon>, Failure> {
        let failed = |error: io::Error| Failure::new(error.to_string());
        let config = settings.load_config()?;
        let Some(service) = config.service() else {
            return Err(Failure::new("a service needs the built-in sandbox, and `service = true`"));
        };
        let root = File::open(config.folder()).map_err(failed)?;
        let identity = Identity::new(config.folder(), service.fingerprint).map_err(failed)?;
        if identity.name() != name {
            return Err(Failure::new("the configuration has changed since its client read it"));
        }
        let pool = service.pool.build()?;
        let workspace = pool.workspace(config.folder())?;
        let folder = Folder::create(config.folder()).map_err(failed)?;
        let Some((listener, socket)) = folder.listen(name).map_err(failed)? else { return Ok(None) };
        let project = Project { name: name.to_owned(), config, pool, workspace, clients: Mutex::new(Clients::new()) };
        let idle_timeout = service.idle_timeout;
        Ok(Some(Daemon { project, identity, idle_timeout, folder, listener, socket, _root: root }))
    }

    /// Returns when every connection has ended, with that of the client that asked it to stop.
    fn serve(&self, stop_tx: &Sender<Connection>, stop_rx: &Receiver<Connection>) -> io::Result<Option<Connection>> {
        self.listener.set_nonblocking(true)?;
        let (end_rx, end_tx) = io::pipe()?;
        thread::scope(|threads| {
            let accept = move || self.accept_until(&end_rx, threads, stop_tx);
            let acceptor = thread::Builder::new().spawn_scoped(threads, accept)?;
            let stopper = loop {
                let stopper = stop_rx.recv_timeout(UPKEEP_INTERVAL).ok();
                // The lock is held to the end, so that a client is either served or finds no socket when it tries again.
                let mut clients = lock(&self.project.clients);
                if stopper.is_some() || acceptor.is_finished() || self.has_no_more_use(&mut clients) {
                    self.folder.remove_socket(&self.project.name, self.socket);
                    clients.close();
                    break stopper;
                }
                drop(clients);
                self.keep_to_budget();
            };
            drop(end_tx);
            Ok(stopper)
        })
    }

    /// Also returns if it can accept no more, as when it is out of descriptors.
    fn accept_until<'scope>(
        &'scope self,
        end: &PipeReader,
        threads: &'scope Scope<'scope, '_>,
        stop_tx: &'scope Sender<Connection>,
    ) -> io::Result<()> {
        loop {
            let mut watched = [end.as_fd(), self.listener.as_fd()].map(|fd| PollFd::new(fd, PollFlags::POLLIN));
            match poll(&mut watched, PollTimeout::NONE) {
                Err(Errno::EINTR) => continue,
                other => other?,
            };
            if watched[0].any() == Some(true) {
                return Ok(());
            }
            match self.listener.accept() {
                // A client that cannot be taken on sees its connection close.
                Ok((stream, _)) => drop(self.take_on(stream, threads, stop_tx)),
                Err(error) if matches!(error.kind(), io::ErrorKind::WouldBlock | io::ErrorKind::ConnectionAborted) => {}
                Err(error) => return Err(error),
            }
        }
    }

    fn take_on<'scope>(
        &'scope self,
        stream: UnixStream,
        threads: &'scope Scope<'scope, '_>,
        stop_tx: &'scope Sender<Connection>,
    ) -> io::Result<()> {
        // On macOS it has the listener's mode.
        stream.set_nonblocking(false)?;
        let clients = &self.project.clients;
        let (id, cancel) = lock(clients).admit(&stream)?;
        let serve = move || {
            let mut connection = Connection::new(stream);
            let next = self.project.serve(&mut connection, id, &cancel);
            lock(clients).remove(id);
            match next {
                Ok(Next::Continue) => {}
                Ok(Next::Stop) => drop(stop_tx.send(connection)),
                Err(reason) => refuse(&connection, &reason),
            }
        };
        let spawned = thread::Builder::new().name("connection".to_owned()).spawn_scoped(threads, serve);
        spawned.map(drop).inspect_err(|_| lock(clients).remove(id))
    }

    fn has_no_more_use(&self, clients: &mut Clients) -> bool {
        if self.identity.is_root_gone() || !self.folder.has_socket(&self.project.name, self.socket) {
            return true;
        }
        clients.forget_sessions_unused_for(self.idle_timeout.saturating_mul(limits::SESSION_IDLE_FACTOR));
        if clients.has_connections() {
            return false;
        }
        let is_idle = clients.session_count() == 0 && clients.idle_time().is_some_and(|idle| idle >= self.idle_timeout);
        is_idle || self.identity.is_program_replaced()
    }

    /// Servers grow when they are used, so the service that has just used one makes room.
    fn keep_to_budget(&self) {
        let pool = &self.project.pool;
        let is_recent = |idle: Duration| idle < 2 * UPKEEP_INTERVAL;
        if let Some(budget) = pool.memory_budget()
            && pool.running_servers().iter().any(|server| server.idle.is_none_or(is_recent))
            && let Ok(fleet) = Fleet::open()
        {
            fleet.keep_to_budget(budget);
        }
    }
}
