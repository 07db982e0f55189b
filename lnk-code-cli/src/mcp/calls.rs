//! Tracks the calls in flight, and writes their progress and responses to stdout, one whole line at a time.

use std::collections::HashMap;
use std::io::Write;
use std::os::fd::AsFd;
use std::sync::{Arc, Mutex};

use lnk_code_core::Cancel;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use serde_json::{Value, json};

use crate::base::{escape, limits, lock};
use crate::service::OnProgress;

#[derive(Default)]
pub(super) struct Calls {
    /// By the id as JSON, since `1` and `"1"` differ.
    in_flight: Mutex<HashMap<String, Cancel>>,
}

pub(super) enum BeginError {
    IdInUse,
    TooMany,
}

impl Calls {
    pub(super) fn begin(&self, id: &Value) -> Result<Cancel, BeginError> {
        let id = id.to_string();
        let mut in_flight = lock(&self.in_flight);
        if in_flight.contains_key(&id) {
            return Err(BeginError::IdInUse);
        }
        if in_flight.len() >= limits::CALLS_IN_FLIGHT {
            return Err(BeginError::TooMany);
        }
        let cancel = Cancel::new();
        in_flight.insert(id, cancel.clone());
        Ok(cancel)
    }

    pub(super) fn end(&self, id: &Value) {
        lock(&self.in_flight).remove(&id.to_string());
    }

    pub(super) fn cancel(&self, id: &Value) {
        if let Some(cancel) = lock(&self.in_flight).get(&id.to_string()) {
            cancel.cancel();
        }
    }

    fn cancel_all(&self) {
        for cancel in lock(&self.in_flight).values() {
            cancel.cancel();
        }
    }

    /// A client that was killed looks like one that closed our stdin and waits, except that nobody reads our stdout.
    pub(super) fn cancel_all_when_stdout_closes(self: &Arc<Self>) {
        let calls = self.clone();
        // The thread ends with the process. If it cannot be started, the calls run to their deadlines.
        let _ = std::thread::Builder::new().spawn(move || {
            let stdout = std::io::stdout();
            let mut watched = [PollFd::new(stdout.as_fd(), PollFlags::empty())];
            let is_closed = |events: PollFlags| events.intersects(PollFlags::POLLERR | PollFlags::POLLHUP);
            if poll(&mut watched, PollTimeout::NONE).is_ok() && watched[0].revents().is_some_and(is_closed) {
                calls.cancel_all();
            }
        });
    }

    /// Sends `notifications/progress`. A service reports only while the call runs, so none follows the response.
    pub(super) fn progress_sender(self: &Arc<Self>, token: Value, cancel: Cancel) -> OnProgress {
        let calls = self.clone();
        let count = Mutex::new(0_u64);
        Arc::new(move |progress| {
            // Held while sending, so that the numbers rise whichever thread reports.
            let mut count = lock(&count);
            *count += 1;
            let params =
                json!({"progressToken": token, "progress": *count, "message": escape::line(&progress.message)});
            if !cancel.is_cancelled() {
                calls.send(&json!({"jsonrpc": "2.0", "method": "notifications/progress", "params": params}));
            }
        })
    }

    /// If the client no longer reads, no call is worth finishing.
    fn send(&self, message: &Value) {
        let mut line = serde_json::to_vec(message).unwrap_or_default();
        line.push(b'\n');
        let mut stdout = std::io::stdout().lock();
        if stdout.write_all(&line).and_then(|()| stdout.flush()).is_err() {
            self.cancel_all();
        }
    }
}

/// Collects the responses to one line of input, and sends them when it is dropped.
/// Each call of that line holds it in an `Arc`, so a batch is answered when its last call ends.
pub(super) struct Responder<'a> {
    calls: &'a Calls,
    is_batch: bool,
    responses: Mutex<Vec<Value>>,
}

impl Responder<'_> {
    pub(super) fn new(calls: &Calls, is_batch: bool) -> Responder<'_> {
        Responder { calls, is_batch, responses: Mutex::default() }
    }

    pub(super) fn push(&self, response: Value) {
        lock(&self.responses).push(response);
    }
}

impl Drop for Responder<'_> {
    fn drop(&mut self) {
        let responses = std::mem::take(&mut *lock(&self.responses));
        match &responses[..] {
            [] => {}
            [only] if !self.is_batch => self.calls.send(only),
            _ => self.calls.send(&Value::Array(responses)),
        }
    }
}
