//! The service that `mcp` and the terminal commands use: the background one where it can be reached, else this process.

use std::io;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use lnk_code_core::{Cancel, Config};

use super::background::{RemoteService, Session};
use super::{CallOptions, LocalService, Service, Settings};
use crate::base::{Failure, escape, output};
use crate::protocol::{Request, Response};

pub(crate) struct Client {
    config: Config,
    timeout: Duration,
    session: Option<Session>,
    /// `None` if it is turned off.
    remote: Option<RemoteService>,
    /// Once it is set, it answers every call, so that one client never keeps two sets of servers warm.
    local: OnceLock<LocalService>,
}

impl Client {
    /// Starts nothing yet. `default_timeout` holds unless the configuration sets one.
    pub(crate) fn new(settings: Settings, default_timeout: Duration) -> Result<Client, Failure> {
        let may_use_service = settings.may_use_service();
        let session = settings.session.as_deref().map(Session::named);
        let config = settings.load_config()?;
        let timeout = config.given_deadline().unwrap_or(default_timeout);
        let remote = if may_use_service { RemoteService::new(&config) } else { None };
        Ok(Client { config, timeout, session, remote, local: OnceLock::new() })
    }

    /// Marks the diagnostics that are new since this session's earlier calls, and counts those that were fixed.
    pub(crate) fn in_session(self, session: Session) -> Client {
        Client { session: Some(session), ..self }
    }

    /// Tells the user on stderr if a service has to be started.
    pub(crate) fn announcing_a_start(self) -> Client {
        Client { remote: self.remote.map(RemoteService::announcing_a_start), ..self }
    }

    pub(crate) fn config(&self) -> &Config {
        &self.config
    }

    /// Has the background service warm its servers, and take the baseline of a new named session. It waits for neither.
    /// The error says why there is no service.
    pub(crate) fn start_in_background(&self) -> Result<(), Failure> {
        let Some(remote) = &self.remote else {
            return Err(Failure::new(
                "the background service is off, as it is with --no-service, `service = false`, no sandbox, CI or LNK_CODE_LOG",
            ));
        };
        let started = remote.start(self.session.as_ref(), self.timeout);
        started.map_err(|error| Failure::new(format!("the background service cannot be used: {error}")))
    }

    pub(crate) fn has_background_service(&self) -> bool {
        self.remote().is_some()
    }

    /// Begins the session's baseline, wherever it is kept. A failure is left for a call to report.
    pub(crate) fn begin(&self) {
        let unreachable = match self.remote().map(|it| it.start(self.session.as_ref(), self.timeout)) {
            Some(Ok(())) => return,
            Some(Err(error)) => Some(error),
            None => None,
        };
        if let Ok(local) = self.local(unreachable) {
            local.begin();
        }
    }

    /// Has the servers load, if [`begin`](Self::begin) left them to this process. A service warms its own.
    pub(crate) fn warm(&self, cancel: &Cancel) {
        if let Some(local) = self.local.get() {
            local.warm(cancel);
        }
    }

    fn remote(&self) -> Option<&RemoteService> {
        self.remote.as_ref().filter(|_| self.local.get().is_none())
    }

    /// `unreachable` is why the background service did not answer, if it was asked.
    fn local(&self, unreachable: Option<io::Error>) -> Result<&LocalService, Failure> {
        if let Some(local) = self.local.get() {
            return Ok(local);
        }
        let mut local = LocalService::from_config(self.config.clone(), self.timeout)?;
        if let Some(session) = &self.session {
            local = local.with_baseline(&session.new_baseline());
        }
        Ok(self.local.get_or_init(|| {
            if let Some(error) = unreachable {
                let cause = escape::line(&error.to_string());
                output::eprint(&format!("note: answering in this process, without the background service: {cause}\n"));
            }
            local
        }))
    }
}

impl Service for Client {
    fn call(&self, request: &Request, options: &CallOptions) -> Result<Response, Failure> {
        let Some(remote) = self.remote() else { return self.local(None)?.call(request, options) };
        let began = Instant::now();
        let timeout = options.timeout.unwrap_or(self.timeout);
        let error = match remote.call(request, self.session.as_ref(), timeout, options) {
            Ok(answer) => return answer,
            Err(error) => error,
        };
        if options.cancel.as_ref().is_some_and(Cancel::is_cancelled) {
            return Err(Failure::new("the call was cancelled"));
        }
        // In whole seconds, since a gap quotes it.
        let left = timeout.saturating_sub(Duration::from_secs(began.elapsed().as_secs()));
        let left = left.max(timeout.min(Duration::from_secs(1)));
        self.local(Some(error))?.call(request, &CallOptions { timeout: Some(left), ..options.clone() })
    }
}
