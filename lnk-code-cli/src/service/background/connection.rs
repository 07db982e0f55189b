//! Carries messages over a stream, each a line of JSON, within limits of size and time.

use std::io::{self, BufRead, BufReader, ErrorKind, Write};
use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant};

use lnk_code_core::Cancel;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::messages::Reply;
use crate::base::limits;

/// How soon a wait notices that it was cancelled. A message ends the wait at once.
const CANCEL_LATENCY: Duration = Duration::from_millis(100);

pub(super) struct Connection(BufReader<UnixStream>);

impl Connection {
    pub(super) fn new(stream: UnixStream) -> Connection {
        Connection(BufReader::new(stream))
    }

    pub(super) fn stream(&self) -> &UnixStream {
        self.0.get_ref()
    }

    pub(super) fn send(&self, message: &impl Serialize) -> io::Result<()> {
        send(self.stream(), message)
    }

    pub(super) fn receive<T: DeserializeOwned>(&mut self, max_bytes: usize, wait: &Wait) -> io::Result<T> {
        let mut line = Vec::new();
        while !line.ends_with(b"\n") {
            // macOS refuses this once the peer has closed, although its last message is still there to be read.
            let _ = self.stream().set_read_timeout(Some(wait.next_slice()?));
            let bytes = match self.0.fill_buf() {
                Ok([]) => return Err(io::Error::new(ErrorKind::UnexpectedEof, "it ended before it answered")),
                Ok(bytes) => bytes,
                Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => continue,
                Err(error) => return Err(error),
            };
            let length = bytes.iter().position(|byte| *byte == b'\n').map_or(bytes.len(), |end| end + 1);
            if line.len() + length > max_bytes {
                return Err(io::Error::other(format!("a message is longer than {max_bytes} bytes")));
            }
            line.extend_from_slice(&bytes[..length]);
            self.0.consume(length);
        }
        serde_json::from_slice(&line).map_err(|error| io::Error::other(format!("a message is malformed: {error}")))
    }

    /// A refusal is an error.
    pub(super) fn receive_reply(&mut self, wait: &Wait) -> io::Result<Reply> {
        match self.receive(limits::SERVICE_REPLY_BYTES, wait)? {
            Reply::Refused(reason) => Err(io::Error::other(format!("it refused: {reason}"))),
            reply => Ok(reply),
        }
    }

    /// For a connection on which nothing more is expected.
    pub(super) fn is_closed(&mut self) -> bool {
        let waiting = self.stream().set_nonblocking(true).and_then(|()| self.0.fill_buf().map(drop));
        !waiting.is_err_and(|error| error.kind() == ErrorKind::WouldBlock)
    }
}

pub(super) fn send(mut stream: &UnixStream, message: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    stream.set_write_timeout(Some(limits::SERVICE_PATIENCE))?;
    stream.write_all(&line)
}

pub(super) fn unexpected_reply() -> io::Error {
    io::Error::other("it sent a reply that does not fit the request")
}

/// How long to wait for a peer.
pub(super) struct Wait {
    began: Instant,
    timeout: Duration,
    cancel: Option<Cancel>,
}

impl Wait {
    pub(super) fn new(timeout: Duration, cancel: Option<&Cancel>) -> Wait {
        Wait { began: Instant::now(), timeout, cancel: cancel.cloned() }
    }

    /// For what a healthy peer does at once.
    pub(super) fn brief() -> Wait {
        Wait::new(limits::SERVICE_PATIENCE, None)
    }

    /// How long the next read may block.
    fn next_slice(&self) -> io::Result<Duration> {
        let left = self.timeout.saturating_sub(self.began.elapsed());
        match &self.cancel {
            _ if left.is_zero() => Err(io::Error::new(ErrorKind::TimedOut, "it did not answer in time")),
            Some(cancel) if cancel.is_cancelled() => Err(io::Error::other("the call was cancelled")),
            Some(_) => Ok(left.min(CANCEL_LATENCY)),
            None => Ok(left),
        }
    }
}
