//! What goes out: whole lines, and nothing for a call that is over.

use std::collections::HashMap;
use std::io::Write;
use std::os::fd::AsFd;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use lnk_code_core::{Cancel, Progress};
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use serde_json::{Value, json};

use crate::{limits, plain};

/// The calls in flight, and the way to the client.
#[derive(Default)]
pub(super) struct Outbox {
    /// By the id as JSON, since `1` and `"1"` differ.
    calls: Mutex<HashMap<String, Cancel>>,
}

pub(super) enum NoRoom {
    IdInUse,
    TooMany,
}

impl Outbox {
    pub(super) fn admit(&self, id: &Value) -> Result<Cancel, NoRoom> {
        let (mut calls, id) = (lock(&self.calls), id.to_string());
        if calls.contains_key(&id) {
            return Err(NoRoom::IdInUse);
        }
        if calls.len() >= limits::CALLS_IN_FLIGHT {
            return Err(NoRoom::TooMany);
        }
        Ok(calls.entry(id).or_default().clone())
    }

    pub(super) fn release(&self, id: &Value) {
        lock(&self.calls).remove(&id.to_string());
    }

    pub(super) fn cancel(&self, id: &Value) {
        lock(&self.calls).get(&id.to_string()).into_iter().for_each(Cancel::cancel);
    }

    /// If the client no longer reads, no call is worth finishing.
    pub(super) fn send(&self, message: &Value) {
        let mut line = serde_json::to_vec(message).unwrap_or_default();
        line.push(b'\n');
        let mut stdout = std::io::stdout().lock();
        if stdout.write_all(&line).and_then(|()| stdout.flush()).is_err() {
            self.cancel_all();
        }
    }

    /// A client that was killed looks like one that closed its end and waits, except that nobody reads our output.
    pub(super) fn cancel_once_unread(self: &Arc<Self>) {
        let outbox = self.clone();
        // The thread ends with the process. If it cannot be started, the calls run to their deadlines.
        let _ = std::thread::Builder::new().spawn(move || {
            let stdout = std::io::stdout();
            let mut watched = [PollFd::new(stdout.as_fd(), PollFlags::empty())];
            let is_closed = |events: PollFlags| events.intersects(PollFlags::POLLERR | PollFlags::POLLHUP);
            if poll(&mut watched, PollTimeout::NONE).is_ok() && watched[0].revents().is_some_and(is_closed) {
                outbox.cancel_all();
            }
        });
    }

    fn cancel_all(&self) {
        lock(&self.calls).values().for_each(Cancel::cancel);
    }

    /// Reports a call's progress. The core reports only while the call runs, so none follows the response.
    pub(super) fn reporter(self: &Arc<Self>, token: Value, cancel: Cancel) -> impl Fn(&Progress) + use<> {
        let (outbox, reports) = (self.clone(), Mutex::new(0_u64));
        move |progress| {
            // Held while sending, so that the numbers rise whichever thread reports.
            let mut reports = lock(&reports);
            *reports += 1;
            let params =
                json!({"progressToken": token, "progress": *reports, "message": plain::line(&progress.message)});
            if !cancel.is_cancelled() {
                outbox.send(&json!({"jsonrpc": "2.0", "method": "notifications/progress", "params": params}));
            }
        }
    }
}

/// The responses owed for one line. They go out when the last call of that line lets go.
pub(super) struct Envelope<'a> {
    outbox: &'a Outbox,
    is_batch: bool,
    responses: Mutex<Vec<Value>>,
}

impl Envelope<'_> {
    pub(super) fn new(outbox: &Outbox, is_batch: bool) -> Envelope<'_> {
        Envelope { outbox, is_batch, responses: Mutex::default() }
    }

    pub(super) fn put(&self, response: Value) {
        lock(&self.responses).push(response);
    }
}

impl Drop for Envelope<'_> {
    fn drop(&mut self) {
        let responses = std::mem::take(&mut *lock(&self.responses));
        match &responses[..] {
            [] => {}
            [only] if !self.is_batch => self.outbox.send(only),
            _ => self.outbox.send(&Value::Array(responses)),
        }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
