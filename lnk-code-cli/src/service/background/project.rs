//! What a service holds for its one project, and how it carries out the order of one connection.

use std::io::{self, Read};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, Mutex};
use std::thread;

use lnk_code_core::{Cancel, Config, RunningServer, ServerPool, Workspace};

use super::clients::{Clients, ConnectionId};
use super::connection::{Connection, Wait, send};
use super::messages::{Order, Reply, ServerStatus, Status};
use super::peer;
use crate::base::{escape, limits, lock};
use crate::service::{CallOptions, LocalService, OnProgress, Service};

pub(super) struct Project {
    /// The service's own.
    pub(super) name: String,
    pub(super) config: Config,
    pub(super) pool: ServerPool,
    pub(super) workspace: Workspace,
    pub(super) clients: Mutex<Clients>,
}

/// What the service does once a connection has been served.
pub(super) enum Next {
    Continue,
    Stop,
}

impl Project {
    /// `cancel` ends this connection's work. An error is a reason to refuse the peer.
    pub(super) fn serve(&self, connection: &mut Connection, id: ConnectionId, cancel: &Cancel) -> io::Result<Next> {
        peer::check(connection.stream())?;
        connection.send(&Reply::Greeting(self.name.clone()))?;
        let order = connection.receive(limits::SERVICE_ORDER_BYTES, &Wait::brief())?;
        let stream = connection.stream();
        match order {
            Order::Call { request, session, timeout, max_items, exclude } => {
                let mut service = self.service_for(id, exclude);
                if let Some(session) = session {
                    service = service.with_baseline(&lock(&self.clients).baseline(session, None));
                }
                let on_progress = Some(progress_sender(stream, cancel)?);
                let options =
                    CallOptions { cancel: Some(cancel.clone()), on_progress, max_items, timeout: Some(timeout) };
                cancelling_on_close(stream, cancel, || {
                    let answer = service.call(&request, &options);
                    // Nobody is left to tell if this fails.
                    let _ = send(stream, &Reply::Answer(Box::new(answer)));
                    let _ = stream.shutdown(Shutdown::Read);
                })?;
            }
            Order::HoldSession { session, exclude } => {
                let service = self.service_for(id, exclude);
                let service = service.with_baseline(&lock(&self.clients).baseline(session, Some(id)));
                service.begin();
                connection.send(&Reply::Done)?;
                cancelling_on_close(stream, cancel, || service.warm(cancel))?;
            }
            Order::Start { session, exclude } => {
                let service = self.service_for(id, exclude);
                // Taking a baseline again would swallow the problems that its session has not been told of.
                let baseline = session.and_then(|session| lock(&self.clients).baseline_if_new(session));
                let Some(baseline) = baseline else {
                    connection.send(&Reply::Done)?;
                    service.warm(cancel);
                    return Ok(Next::Continue);
                };
                // The client may edit a file as soon as it has the reply.
                let service = service.with_baseline(&baseline);
                service.begin();
                connection.send(&Reply::Done)?;
                service.take_baseline(cancel);
            }
            Order::Status => connection.send(&Reply::Status(self.status()))?,
            Order::Retire => {
                self.pool.retire_least_recently_used();
                connection.send(&Reply::Done)?;
            }
            Order::Stop => return Ok(Next::Stop),
        }
        Ok(Next::Continue)
    }

    /// The shared servers, with what one client leaves out.
    fn service_for(&self, id: ConnectionId, exclude: Vec<String>) -> LocalService {
        lock(&self.clients).count_as_use(id);
        let config = self.config.clone().exclude_only(exclude).deadline(limits::COMMAND_TIMEOUT);
        LocalService::new(self.workspace.clone(), limits::COMMAND_TIMEOUT).with_config(config)
    }

    fn status(&self) -> Status {
        let servers = self.pool.running_servers().into_iter().map(server_status).collect();
        let clients = lock(&self.clients);
        Status {
            project: self.config.folder().to_string_lossy().into_owned(),
            pid: std::process::id(),
            sessions: clients.session_count(),
            idle_seconds: clients.idle_time().map(|idle| idle.as_secs_f64()),
            memory_budget_bytes: self.pool.memory_budget(),
            servers,
        }
    }
}

/// The reason may quote what the peer sent.
pub(super) fn refuse(connection: &Connection, reason: &io::Error) {
    let _ = connection.send(&Reply::Refused(escape::label(&reason.to_string())));
}

fn server_status(server: RunningServer) -> ServerStatus {
    ServerStatus {
        language: server.language,
        program: server.program,
        root: server.root.to_string_lossy().into_owned(),
        memory_bytes: server.memory_bytes,
        idle_seconds: server.idle.map(|idle| idle.as_secs_f64()),
    }
}

/// A client that no longer reads loses its connection, since half a message may have been written.
fn progress_sender(stream: &UnixStream, cancel: &Cancel) -> io::Result<OnProgress> {
    let (stream, cancel) = (Mutex::new(stream.try_clone()?), cancel.clone());
    Ok(Arc::new(move |progress| {
        let stream = lock(&stream);
        if send(&stream, &Reply::Progress(progress.clone())).is_err() {
            let _ = stream.shutdown(Shutdown::Both);
            cancel.cancel();
        }
    }))
}

/// Returns when `work` is done and the connection has closed.
fn cancelling_on_close(mut stream: &UnixStream, cancel: &Cancel, work: impl FnOnce() + Send) -> io::Result<()> {
    let _ = stream.set_read_timeout(None);
    // A bug must not keep the client waiting. It meets the bug again in its own process, where it can be seen.
    let work = move || {
        if panic::catch_unwind(AssertUnwindSafe(work)).is_err() {
            let _ = stream.shutdown(Shutdown::Both);
        }
    };
    thread::scope(|threads| {
        thread::Builder::new().name("call".to_owned()).spawn_scoped(threads, work)?;
        // A client has nothing to say after its order, so a byte counts as the end too.
        let _ = stream.read_exact(&mut [0]);
        cancel.cancel();
        Ok(())
    })
}
