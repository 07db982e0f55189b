//! A server as one call sees it: `request`, `notify` and `wait_until`, each within the call's deadline.

use std::path::Path;
use std::time::{Duration, Instant};

use crossbeam_channel::Receiver;
use lsp_server::{ErrorCode, Notification, Request};
use serde_json::{Value, json};

use super::json::string;
use super::proto::has_valid_shape;
use super::{Client, Exit, PositionMap, State, method};
use crate::base::deadline::{Deadline, Interrupt, Outcome, unless_refused};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::limits;
use crate::base::text::clip;
use crate::vfs::Snapshot;

/// The protocol's ways to say that a change made a request stale, so that it should be sent again.
const CONTENT_MODIFIED: [i64; 3] =
    [ErrorCode::ContentModified as i64, ErrorCode::ServerCancelled as i64, ErrorCode::RequestCanceled as i64];

/// How often such a request is sent again at once. After that each try waits for the server to say something, or
/// for [`RESEND_PAUSE`], since nothing in the protocol announces that it is ready.
const QUICK_RESENDS: usize = 10;
const RESEND_PAUSE: Duration = Duration::from_millis(100);

#[derive(Clone, Copy)]
pub(crate) struct Connection<'a> {
    pub(crate) client: &'a Client,
    pub(crate) files: &'a Snapshot,
    pub(crate) deadline: &'a Deadline,
}

/// What a look at the state found.
#[derive(Debug, PartialEq)]
pub(crate) enum Wait<T> {
    Done(T),
    /// Look again at the next message.
    More,
    /// Look again at the next message, or at this time.
    Until(Instant),
}

/// A request in flight. Dropping it unanswered cancels it.
pub(crate) struct Pending<'a> {
    connection: Connection<'a>,
    method: &'static str,
    params: Value,
    id: i32,
    reply: Receiver<Value>,
}

impl<'a> Connection<'a> {
    pub(crate) fn notify(&self, method: &str, params: Value) {
        self.client.state().note_sent_notification();
        self.client.transport.send(&Notification { method: method.to_owned(), params }.into());
    }

    pub(crate) fn send(&self, method: &'static str, params: Value) -> Pending<'a> {
        let (id, reply) = self.client.state().expect_reply();
        self.client
            .transport
            .send(&Request { id: id.into(), method: method.to_owned(), params: params.clone() }.into());
        Pending { connection: *self, method, params, id, reply }
    }

    pub(crate) fn request(&self, method: &'static str, params: Value) -> Outcome<Value> {
        self.send(method, params).wait()
    }

    pub(crate) fn send_command(&self, command: &str, arguments: Value) -> Pending<'a> {
        self.send(method::EXECUTE, json!({"command": command, "arguments": arguments}))
    }

    /// Returns once the server's main loop has handled all that was sent before.
    pub(crate) fn barrier(&self) -> Outcome<()> {
        unless_refused(self.request("lnk-code/barrier", json!({}))).map(drop)
    }

    pub(crate) fn wait_until<T>(&self, mut look: impl FnMut(&State) -> Option<T>) -> Outcome<T> {
        self.wait(|state| look(state).map_or(Wait::More, Wait::Done))
    }

    pub(crate) fn wait<T>(&self, mut look: impl FnMut(&State) -> Wait<T>) -> Outcome<T> {
        loop {
            let mut state = self.client.state();
            if state.exit.is_some() {
                drop(state);
                return Err(self.client.exit_reason());
            }
            let alarm = match look(&state) {
                Wait::Done(value) => return Ok(value),
                Wait::More => None,
                Wait::Until(alarm) => Some(alarm),
            };
            let change = state.next_change();
            drop(state);
            self.receive(&change, alarm)?;
        }
    }

    /// Reads the state of a server that is still alive. What a dead one left behind proves nothing.
    pub(crate) fn read_state<T>(&self, mut read: impl FnMut(&State) -> T) -> Outcome<T> {
        self.wait_until(|state| Some(read(state)))
    }

    /// Changes the settings, and returns once the server has taken them. `change` runs under the state's lock, so
    /// the server never gets older settings after newer ones.
    pub(crate) fn reconfigure(&self, change: impl FnOnce(&mut Value)) -> Outcome<()> {
        let before = {
            let mut state = self.client.state();
            change(&mut state.settings);
            state.tick
        };
        // A server that is told this asks for its settings, and is given the newest.
        let settings = self.client.state().settings.clone();
        self.notify(method::CONFIGURE, json!({"settings": settings}));
        self.wait_until(|state| (state.configured > before).then_some(()))?;
        self.barrier()
    }

    /// Positions depend on whether the file is open, so a map serves only for the request at hand.
    pub(crate) fn positions(&self, file: &Path) -> Result<PositionMap> {
        Ok(PositionMap::new(self.files.read(file)?, self.client.encoding(file)))
    }

    /// Stops a server that can no longer be trusted. The `fault` is a phrase, such as "lost its worker".
    pub(crate) fn kill(&self, fault: impl Into<String>) -> Interrupt {
        self.client.stop(Exit::Killed(fault.into()));
        self.client.exit_reason()
    }

    fn receive<T>(&self, from: &Receiver<T>, alarm: Option<Instant>) -> Outcome<Option<T>> {
        self.deadline.receive(from, alarm, || self.client.activity())
    }
}

impl Pending<'_> {
    pub(crate) fn wait(mut self) -> Outcome<Value> {
        let mut resends = 0;
        loop {
            let mut reply =
                self.connection.receive(&self.reply, None)?.ok_or_else(|| self.connection.client.exit_reason())?;
            let (name, method, error) = (&self.connection.client.name, self.method, &reply["error"]);
            if error.is_null() && !has_valid_shape(method, &reply["result"]) {
                let message = format!("{name} answered {method} with something that the protocol does not allow");
                let sample = clip(&reply["result"].to_string(), limits::LINE_CHARS);
                return Err(Interrupt::Refused(Error::new(ErrorKind::Server, message).quoting(sample)));
            }
            if error.is_null() {
                return Ok(reply.get_mut("result").map(Value::take).unwrap_or_default());
            }
            let code = error["code"].as_i64().unwrap_or_default();
            if CONTENT_MODIFIED.contains(&code) && error["data"]["retriggerRequest"] != false {
                resends += 1;
                if resends > QUICK_RESENDS {
                    let change = self.connection.client.state().next_change();
                    self.connection.receive(&change, Some(Instant::now() + RESEND_PAUSE))?;
                }
                self = self.connection.send(self.method, self.params.take());
                continue;
            }
            let refusal = if code == ErrorCode::MethodNotFound as i64 {
                Error::new(ErrorKind::Unsupported, format!("{name} does not offer {method}"))
            } else {
                Error::new(ErrorKind::Server, format!("{name} refused {method}"))
            };
            return Err(Interrupt::Refused(refusal.quoting(clip(string(&error["message"]), limits::MESSAGE_CHARS))));
        }
    }
}

impl Drop for Pending<'_> {
    fn drop(&mut self) {
        if self.connection.client.state().give_up_on(self.id) {
            let cancel = Notification { method: method::CANCEL.to_owned(), params: json!({"id": self.id}) };
            self.connection.client.transport.send(&cancel.into());
        }
    }
}
