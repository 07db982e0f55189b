//! Ways in for the targets in fuzz/. No ordinary build has this module.

use std::io::BufRead;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::lsp::types::{Location, Problems, string};
use crate::lsp::{frame, uri};
pub use crate::query::fuzzing::edit;
use crate::server::State;

/// The messages before the end of the stream, or before its first fault.
pub fn read_frames(mut input: impl BufRead) -> Vec<Value> {
    std::iter::from_fn(|| frame::read(&mut input).ok()?).collect()
}

/// Reads each message as a notification, and as a result of each kind.
pub fn take_in(messages: &[Value]) {
    let mut state = State::new(Path::new("/").into(), Value::Null);
    for message in messages {
        state.take_notification(string(&message["method"]), &message["params"]);
        std::hint::black_box((Location::read_all(&message["result"]), Problems::read_report(&message["result"])));
    }
}

/// The path that a server's URI names.
pub fn path_of(uri: &str) -> Option<PathBuf> {
    uri::to_path(uri)
}

/// The URI that a server is given.
pub fn uri_of(path: &Path) -> String {
    uri::from_path(path)
}
