//! Who a service is serving: its open connections and its sessions, and so whether it is idle.

use std::collections::HashMap;
use std::io;
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant};

use lnk_code_core::{Baseline, Cancel};

use super::messages::SessionKey;
use crate::base::limits;

pub(super) struct Clients {
    connections: HashMap<ConnectionId, Open>,
    next_id: ConnectionId,
    sessions: HashMap<String, Session>,
    last_use: Instant,
    is_closed: bool,
}

pub(super) type ConnectionId = u64;

struct Open {
    stream: UnixStream,
    cancel: Cancel,
    /// Asking for the status is no use of the service.
    is_use: bool,
}

struct Session {
    baseline: Baseline,
    last_use: Instant,
    /// The connection with which it ends, if any.
    holder: Option<ConnectionId>,
}

impl Clients {
    pub(super) fn new() -> Clients {
        let (connections, sessions) = Default::default();
        Clients { connections, next_id: 0, sessions, last_use: Instant::now(), is_closed: false }
    }

    /// The `Cancel` ends the connection's work when the service ends.
    pub(super) fn admit(&mut self, stream: &UnixStream) -> io::Result<(ConnectionId, Cancel)> {
        if self.is_closed || self.connections.len() >= limits::SERVICE_CONNECTIONS {
            return Err(io::ErrorKind::ConnectionRefused.into());
        }
        let cancel = Cancel::new();
        self.next_id += 1;
        let open = Open { stream: stream.try_clone()?, cancel: cancel.clone(), is_use: false };
        self.connections.insert(self.next_id, open);
        Ok((self.next_id, cancel))
    }

    pub(super) fn count_as_use(&mut self, id: ConnectionId) {
        if let Some(open) = self.connections.get_mut(&id) {
            open.is_use = true;
        }
    }

    pub(super) fn remove(&mut self, id: ConnectionId) {
        if self.connections.remove(&id).is_some_and(|open| open.is_use) {
            self.last_use = Instant::now();
        }
        self.sessions.retain(|_, session| session.holder != Some(id));
    }

    /// Ends every connection, and admits no more.
    pub(super) fn close(&mut self) {
        self.is_closed = true;
        for open in self.connections.values() {
            // In this order, so that a client hears that the service has ended, and not that its call was cancelled.
            let _ = open.stream.shutdown(Shutdown::Both);
            open.cancel.cancel();
        }
    }

    pub(super) fn baseline_if_new(&mut self, key: SessionKey) -> Option<Baseline> {
        let is_new = !self.sessions.contains_key(&key.name);
        let baseline = self.baseline(key, None);
        is_new.then_some(baseline)
    }

    /// The session's baseline. A session that is not known begins now.
    pub(super) fn baseline(&mut self, key: SessionKey, holder: Option<ConnectionId>) -> Baseline {
        if !self.sessions.contains_key(&key.name) && self.sessions.len() >= limits::SERVICE_SESSIONS {
            self.forget_oldest_session();
        }
        let session = self.sessions.entry(key.name.clone()).or_insert_with(|| Session {
            baseline: key.new_baseline(),
            last_use: Instant::now(),
            holder: None,
        });
        session.last_use = Instant::now();
        session.holder = holder.or(session.holder);
        session.baseline.clone()
    }

    fn forget_oldest_session(&mut self) {
        let unheld = self.sessions.iter().filter(|(_, session)| session.holder.is_none());
        if let Some(name) = unheld.min_by_key(|(_, session)| session.last_use).map(|(name, _)| name.clone()) {
            self.sessions.remove(&name);
        }
    }

    pub(super) fn forget_sessions_unused_for(&mut self, time: Duration) {
        self.sessions.retain(|_, session| session.holder.is_some() || session.last_use.elapsed() < time);
    }

    pub(super) fn session_count(&self) -> usize {
        self.sessions.len()
    }

    pub(super) fn has_connections(&self) -> bool {
        !self.connections.is_empty()
    }

    /// `None` while a client uses the service.
    pub(super) fn idle_time(&self) -> Option<Duration> {
        let is_in_use = self.connections.values().any(|open| open.is_use);
        (!is_in_use).then(|| self.last_use.elapsed())
    }
}
