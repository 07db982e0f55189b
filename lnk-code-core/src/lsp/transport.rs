//! The three threads on a server's pipes. No lock is held across a read or a write.

use std::collections::VecDeque;
use std::io::{self, BufReader, Read, Write};
use std::os::fd::AsFd;
use std::process::{ChildStderr, ChildStdin, ChildStdout};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use crossbeam_channel::{Receiver, Sender, bounded, unbounded};
use lsp_server::Message;
use serde_json::{Value, json};

use super::state::{Exit, State};
use super::{frame, server_requests};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::limits;
use crate::base::sync::lock;
use crate::sandbox::{Process, unread_bytes};

const TRACE: &str = "lnk_code_core::lsp";

/// How long to wait for a dead server's stderr to close. Only a process that escaped its reaper could hold it open.
const STDERR_CLOSE: Duration = Duration::from_secs(1);

pub(super) struct Transport {
    name: String,
    state: Mutex<State>,
    stdin: ChildStdin,
    /// `None` once the server has ended, which ends the writer.
    outbox: Mutex<Option<Sender<Vec<u8>>>>,
    unsent: AtomicUsize,
    stderr: Mutex<VecDeque<u8>>,
    stderr_closed: Receiver<()>,
}

impl Transport {
    pub(super) fn connect(process: &mut Process, name: &str, state: State) -> Result<Arc<Transport>> {
        let failed =
            |why: &dyn std::fmt::Display| Error::new(ErrorKind::Server, format!("cannot talk to {name}: {why}"));
        let (stdin, stdout, stderr) = process.take_pipes().ok_or_else(|| failed(&"it has no pipes"))?;
        let (outbox, frames) = unbounded();
        let (stderr_open, stderr_closed) = bounded(0);
        let transport = Arc::new(Transport {
            name: name.to_owned(),
            state: Mutex::new(state),
            stdin,
            outbox: Mutex::new(Some(outbox)),
            unsent: AtomicUsize::new(0),
            stderr: Mutex::default(),
            stderr_closed,
        });
        let started = transport
            .spawn("lsp-writer", move |transport| transport.write(&frames))
            .and_then(|()| transport.spawn("lsp-reader", move |transport| transport.read(stdout)))
            .and_then(|()| transport.spawn("lsp-stderr", move |transport| transport.keep_tail(stderr, stderr_open)));
        started.inspect_err(|_| transport.end(Exit::ShutDown)).map_err(|error| failed(&error))?;
        Ok(transport)
    }

    fn spawn(self: &Arc<Self>, name: &str, work: impl FnOnce(&Transport) + Send + 'static) -> io::Result<()> {
        let transport = self.clone();
        std::thread::Builder::new().name(name.to_owned()).spawn(move || work(&transport)).map(drop)
    }

    pub(super) fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    pub(super) fn send(&self, message: &Message) {
        let mut frame = Vec::new();
        if message.write(&mut frame).is_ok() {
            self.enqueue(frame);
        }
    }

    fn enqueue(&self, frame: Vec<u8>) {
        log::trace!(target: TRACE, "{} <- {}", self.name, String::from_utf8_lossy(&frame).lines().last().unwrap_or_default());
        if self.unsent.fetch_add(frame.len(), Ordering::SeqCst) > limits::UNSENT_BYTES {
            return self.end(Exit::Killed("stopped reading its input".to_owned()));
        }
        if let Some(outbox) = &*lock(&self.outbox) {
            let _ = outbox.send(frame);
        }
    }

    pub(super) fn has_unread_input(&self) -> bool {
        self.unsent.load(Ordering::SeqCst) > 0 || unread_bytes(self.stdin.as_fd()) > 0
    }

    pub(super) fn end(&self, exit: Exit) {
        self.state().end(exit);
        lock(&self.outbox).take();
    }

    pub(super) fn stderr(&self) -> String {
        String::from_utf8_lossy(lock(&self.stderr).make_contiguous()).into_owned()
    }

    /// The end of a dead server's stderr, all of it read.
    pub(super) fn last_stderr(&self) -> String {
        let _ = self.stderr_closed.recv_timeout(STDERR_CLOSE);
        self.stderr()
    }

    fn write(&self, frames: &Receiver<Vec<u8>>) {
        for frame in frames {
            if (&self.stdin).write_all(&frame).is_err() {
                return self.end(Exit::Died);
            }
            self.unsent.fetch_sub(frame.len(), Ordering::SeqCst);
        }
    }

    fn read(&self, stdout: ChildStdout) {
        let mut input = BufReader::with_capacity(64 * 1024, stdout);
        let exit = loop {
            match frame::read(&mut input) {
                Ok(Some(message)) => self.receive(message),
                Ok(None) => break Exit::Died,
                Err(error) => break Exit::Killed(format!("sent {error}")),
            }
        };
        self.end(exit);
    }

    fn receive(&self, message: Value) {
        log::trace!(target: TRACE, "{} -> {message}", self.name);
        match (message["method"].as_str(), &message["id"]) {
            (None, _) => self.state().take_reply(message),
            (Some(method), Value::Null) => self.state().take_notification(method, &message["params"]),
            (Some(method), id) => {
                let result = server_requests::answer(&mut self.state(), method, &message["params"]);
                // `lsp_server` cannot echo an id that is wider than 32 bits.
                let body = match result {
                    Ok(result) => json!({"jsonrpc": "2.0", "id": id, "result": result}),
                    Err(error) => json!({"jsonrpc": "2.0", "id": id, "error": error}),
                };
                let body = body.to_string();
                self.enqueue(format!("Content-Length: {}\r\n\r\n{body}", body.len()).into_bytes());
                self.state().note_answered(method);
            }
        }
    }

    fn keep_tail(&self, mut stderr: ChildStderr, _open: Sender<()>) {
        let mut buffer = [0; limits::STDERR_BYTES];
        loop {
            let length = match stderr.read(&mut buffer) {
                Ok(length @ 1..) => length,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                _ => return,
            };
            log::trace!(target: TRACE, "{} stderr {:?}", self.name, String::from_utf8_lossy(&buffer[..length]));
            let mut tail = lock(&self.stderr);
            tail.extend(&buffer[..length]);
            let excess = tail.len().saturating_sub(limits::STDERR_BYTES);
            tail.drain(..excess);
        }
    }
}
