//! A server as one call sees it: `request`, `notify` and `wait_until`, each within the call's patience.

use std::time::Instant;

use crossbeam_channel::Receiver;
use lsp_server::{ErrorCode, Notification, Request};
use serde_json::{Value, json};

use super::{Ending, Server, State};
use crate::call::{Call, Outcome, Stop, unless_refused};
use crate::error::{Error, ErrorKind};
use crate::limits;
use crate::lsp::method;
use crate::lsp::types::{is_fit_result, string};
use crate::text::clip;

/// The protocol's ways to say that a change overtook a request, which should be sent again.
const OVERTAKEN: [i64; 3] =
    [ErrorCode::ContentModified as i64, ErrorCode::ServerCancelled as i64, ErrorCode::RequestCanceled as i64];

/// How often a request is sent again, so that a server that always says so cannot keep us spinning.
const RESENDS: usize = 100;

#[derive(Clone, Copy)]
pub(crate) struct Link<'a> {
    pub(crate) server: &'a Server,
    pub(crate) call: &'a Call,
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
    link: Link<'a>,
    method: &'static str,
    params: Value,
    id: i32,
    reply: Receiver<Value>,
}

impl<'a> Link<'a> {
    pub(crate) fn notify(&self, method: &str, params: Value) {
        self.server.state().note_told();
        self.server.pipes.send(&Notification { method: method.to_owned(), params }.into());
    }

    pub(crate) fn send(&self, method: &'static str, params: Value) -> Pending<'a> {
        let (id, reply) = self.server.state().expect_reply();
        self.server.pipes.send(&Request { id: id.into(), method: method.to_owned(), params: params.clone() }.into());
        Pending { link: *self, method, params, id, reply }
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
            let mut state = self.server.state();
            if state.ending.is_some() {
                drop(state);
                return Err(self.server.last_words());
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
    pub(crate) fn look<T>(&self, mut read: impl FnMut(&State) -> T) -> Outcome<T> {
        self.wait_until(|state| Some(read(state)))
    }

    /// Replaces the settings, and returns once the server has taken them.
    pub(crate) fn reconfigure(&self, settings: Value) -> Outcome<()> {
        let before = {
            let mut state = self.server.state();
            state.settings = settings.clone();
            state.tick
        };
        self.notify(method::CONFIGURE, json!({"settings": settings}));
        self.wait_until(|state| (state.configured > before).then_some(()))?;
        self.barrier()
    }

    /// Stops a server that can no longer be trusted. The `fault` is a phrase, such as "lost its worker".
    pub(crate) fn condemn(&self, fault: impl Into<String>) -> Stop {
        self.server.end(Ending::Faulty(fault.into()));
        self.server.last_words()
    }

    fn receive<T>(&self, from: &Receiver<T>, alarm: Option<Instant>) -> Outcome<Option<T>> {
        self.call.receive(from, alarm, || self.server.doing()).map_err(|stop| self.server.diagnose(stop, self.call))
    }
}

impl Pending<'_> {
    pub(crate) fn wait(mut self) -> Outcome<Value> {
        let mut resends = 0..RESENDS;
        loop {
            let mut reply = self.link.receive(&self.reply, None)?.ok_or_else(|| self.link.server.last_words())?;
            let (name, method, error) = (&self.link.server.name, self.method, &reply["error"]);
            if error.is_null() && !is_fit_result(method, &reply["result"]) {
                let message = format!("{name} answered {method} with something that the protocol does not allow");
                let sample = clip(&reply["result"].to_string(), limits::LINE_CHARS);
                return Err(Stop::Refused(Error::new(ErrorKind::Server, message).quoting(sample)));
            }
            if error.is_null() {
                return Ok(reply.get_mut("result").map(Value::take).unwrap_or_default());
            }
            let code = error["code"].as_i64().unwrap_or_default();
            if OVERTAKEN.contains(&code) && error["data"]["retriggerRequest"] != false && resends.next().is_some() {
                self = self.link.send(self.method, self.params.take());
                continue;
            }
            let refusal = if code == ErrorCode::MethodNotFound as i64 {
                Error::new(ErrorKind::Unsupported, format!("{name} does not offer {method}"))
            } else {
                Error::new(ErrorKind::Server, format!("{name} refused {method}"))
            };
            return Err(Stop::Refused(refusal.quoting(clip(string(&error["message"]), limits::MESSAGE_CHARS))));
        }
    }
}

impl Drop for Pending<'_> {
    fn drop(&mut self) {
        if self.link.server.state().give_up_on(self.id) {
            let cancel = Notification { method: method::CANCEL.to_owned(), params: json!({"id": self.id}) };
            self.link.server.pipes.send(&cancel.into());
        }
    }
}
