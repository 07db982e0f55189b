//! What a client and a service say to each other. A connection has a greeting, one `Order`, and its replies.
//!
//! `service status` and `service stop` also reach the services of other versions, so their messages may only grow.

use std::time::{Duration, SystemTime};

use lnk_code_core::{Baseline, StoredSession};
use serde::{Deserialize, Serialize};

use crate::base::Failure;
use crate::protocol::{Progress, Request, Response};

/// Nothing here may name a command, a variable, a root, a configuration or a grant.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(super) enum Order {
    /// Closing the connection cancels it.
    Call {
        request: Request,
        session: Option<SessionKey>,
        timeout: Duration,
        max_items: Option<usize>,
        exclude: Vec<String>,
    },
    /// Warms the servers, and keeps the session until the connection closes.
    HoldSession {
        session: SessionKey,
        exclude: Vec<String>,
    },
    /// Warms the servers, and takes the session's baseline unless it has one. The reply comes before either is done.
    Start {
        session: Option<SessionKey>,
        exclude: Vec<String>,
    },
    Status,
    /// Stops the idle server that was used least recently.
    Retire,
    /// The connection closes when the service and its servers have ended.
    Stop,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct SessionKey {
    pub(super) name: String,
    /// When it began, if another service may have had it before.
    pub(super) began: Option<SystemTime>,
    /// Whether its start is kept on disk, under its name.
    #[serde(default)]
    pub(super) is_stored: bool,
}

impl SessionKey {
    /// For a process that does not have this session yet.
    pub(super) fn new_baseline(&self) -> Baseline {
        match self.is_stored.then(|| StoredSession::named(&self.name)) {
            Some(Ok(session)) => Baseline::stored(session),
            _ => self.began.map_or_else(Baseline::new, Baseline::since),
        }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Reply {
    /// The first message, with the service's name.
    Greeting(String),
    Progress(Progress),
    Answer(Box<Result<Response, Failure>>),
    Status(Status),
    Done,
    /// The last message, to a peer or an order that is not accepted.
    Refused(String),
}

/// Public JSON.
#[derive(Serialize, Deserialize)]
pub(crate) struct Status {
    pub(crate) project: String,
    pub(crate) pid: u32,
    pub(crate) sessions: usize,
    /// `None` while a client is connected.
    pub(crate) idle_seconds: Option<f64>,
    pub(crate) memory_budget_bytes: Option<u64>,
    pub(crate) servers: Vec<ServerStatus>,
}

/// Public JSON.
#[derive(Serialize, Deserialize)]
pub(crate) struct ServerStatus {
    pub(crate) language: String,
    pub(crate) program: String,
    pub(crate) root: String,
    pub(crate) memory_bytes: u64,
    /// `None` while it is in use.
    pub(crate) idle_seconds: Option<f64>,
}

/// What a new process writes to its stdout, for the client that started it.
#[derive(Serialize, Deserialize)]
pub(super) enum Launch {
    Listening,
    /// Another process was first.
    AlreadyRunning,
    Failed(String),
}
