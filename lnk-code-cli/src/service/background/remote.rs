//! A client's side of the background service. An `io::Error` from here means that it must answer by itself.

use std::io::{self, ErrorKind};
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, SystemTime};

use lnk_code_core::{Baseline, Cancel, Config, ServiceConfig};

use super::connection::{Connection, Wait, unexpected_reply};
use super::folder::Folder;
use super::identity::Identity;
use super::launch::launch;
use super::messages::{Order, Reply, SessionKey};
use super::peer;
use crate::base::{Failure, NAME, limits, lock, output};
use crate::protocol::{Request, Response};
use crate::service::CallOptions;

/// The calls that share one baseline.
pub(crate) struct Session {
    name: String,
    /// Set once a service may have had its baseline.
    began: OnceLock<SystemTime>,
    /// `Some` for a session that ends with this process. It holds the connection whose end tells the service so.
    hold: Option<Mutex<Option<Connection>>>,
    is_stored: bool,
}

impl Session {
    /// A session of this process alone. `began` is set if it takes the place of an earlier one.
    pub(crate) fn private(began: Option<SystemTime>) -> Session {
        let name = format!("process {} at {:?}", std::process::id(), SystemTime::now());
        let began = began.map_or_else(OnceLock::new, OnceLock::from);
        Session { name, began, hold: Some(Mutex::default()), is_stored: false }
    }

    /// A session of all the processes that give this name. The service keeps it between them.
    pub(crate) fn named(name: &str) -> Session {
        Session { name: format!("named {name}"), began: OnceLock::new(), hold: None, is_stored: false }
    }

    /// A named session that keeps its start on disk, and so needs no service and outlives one.
    pub(crate) fn stored(name: &str) -> Session {
        Session { name: name.to_owned(), began: OnceLock::new(), hold: None, is_stored: true }
    }

    pub(crate) fn new_baseline(&self) -> Baseline {
        self.key().new_baseline()
    }

    fn key(&self) -> SessionKey {
        SessionKey { name: self.name.clone(), began: self.began.get().copied(), is_stored: self.is_stored }
    }
}

pub(crate) struct RemoteService {
    config: Config,
    service: ServiceConfig,
    announces_a_start: bool,
}

impl RemoteService {
    /// `None` if the configuration allows no service.
    pub(crate) fn new(config: &Config) -> Option<RemoteService> {
        Some(RemoteService { service: config.service()?, config: config.clone(), announces_a_start: false })
    }

    pub(crate) fn announcing_a_start(self) -> RemoteService {
        RemoteService { announces_a_start: true, ..self }
    }

    /// Returns once the service has begun to warm its servers, and to take the baseline of a new named session.
    pub(crate) fn start(&self, session: Option<&Session>, timeout: Duration) -> io::Result<()> {
        let wait = wait_to_connect(timeout, None);
        if let Some(session) = session.filter(|session| session.hold.is_some()) {
            return self.hold(session, &wait);
        }
        self.order(&Order::Start { session: session.map(Session::key), exclude: self.exclude() }, &wait).map(drop)
    }

    pub(crate) fn call(
        &self,
        request: &Request,
        session: Option<&Session>,
        timeout: Duration,
        options: &CallOptions,
    ) -> io::Result<Result<Response, Failure>> {
        let wait = wait_to_connect(timeout, options.cancel.as_ref());
        if let Some(session) = session {
            self.hold(session, &wait)?;
        }
        let mut connection = self.connect(&wait)?;
        connection.send(&Order::Call {
            request: request.clone(),
            session: session.map(Session::key),
            timeout,
            max_items: options.max_items,
            exclude: self.exclude(),
        })?;
        // The service keeps the deadline. This one is for a service that hangs.
        let wait = Wait::new(timeout.saturating_add(limits::SERVICE_PATIENCE), options.cancel.as_ref());
        loop {
            match connection.receive_reply(&wait)? {
                Reply::Answer(answer) => return Ok(*answer),
                Reply::Progress(progress) => {
                    if let Some(on_progress) = &options.on_progress {
                        on_progress(&progress);
                    }
                }
                _ => return Err(unexpected_reply()),
            }
        }
    }

    /// Makes sure that a running service holds the session, if that is a private one.
    fn hold(&self, session: &Session, wait: &Wait) -> io::Result<()> {
        let Some(hold) = &session.hold else { return Ok(()) };
        let mut hold = lock(hold);
        if hold.as_mut().is_none_or(Connection::is_closed) {
            *hold = Some(self.order(&Order::HoldSession { session: session.key(), exclude: self.exclude() }, wait)?);
            session.began.get_or_init(SystemTime::now);
        }
        Ok(())
    }

    fn order(&self, order: &Order, wait: &Wait) -> io::Result<Connection> {
        let mut connection = self.connect(wait)?;
        connection.send(order)?;
        match connection.receive_reply(wait)? {
            Reply::Done => Ok(connection),
            _ => Err(unexpected_reply()),
        }
    }

    /// Starts the service if none is running.
    fn connect(&self, wait: &Wait) -> io::Result<Connection> {
        let identity = Identity::new(self.config.folder(), self.service.fingerprint)?;
        let folder = Folder::create(self.config.folder())?;
        let running = match folder.connect(&identity.name(), wait) {
            // It ended just as this process connected.
            Err(error) if matches!(error.kind(), ErrorKind::UnexpectedEof | ErrorKind::ConnectionReset) => None,
            other => other?,
        };
        let connection = match running {
            Some(connection) => connection,
            None => {
                if launch(&folder, &identity, &self.config, &self.service, wait)? && self.announces_a_start {
                    output::eprint(&format!(
                        "note: started a background service, which keeps this project's servers warm until it is \
                         idle. `{NAME} service stop` ends it, and --no-service does without.\n"
                    ));
                }
                folder.connect(&identity.name(), wait)?.ok_or_else(|| io::Error::other("it ended at its start"))?
            }
        };
        peer::check_program(connection.stream())?;
        Ok(connection)
    }

    fn exclude(&self) -> Vec<String> {
        self.config.excluded().to_vec()
    }
}

/// Leaves a call time to be answered in this process.
fn wait_to_connect(timeout: Duration, cancel: Option<&Cancel>) -> Wait {
    Wait::new((timeout / 2).clamp(limits::SERVICE_LEAST_PATIENCE, limits::SERVICE_PATIENCE), cancel)
}
