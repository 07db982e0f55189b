//! Ways in for the targets in fuzz/. No ordinary build has this module.

use std::io::BufRead;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;

use crate::analysis::diff::{FileChange, unified};
use crate::analysis::edit::apply_edits;
use crate::base::line_index::LineBreaks;
use crate::lsp::json::string;
use crate::lsp::proto::{Location, TextEdit};
use crate::lsp::{Encoding, PositionMap, Problems, State, frame, uri};
use crate::vfs::Source;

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

/// The edited text and its diff, or `None` if edits overlap. `way` picks how the server counts lines and a BOM.
pub fn edit(old: &str, edits: &[Value], way: u8) -> Option<(String, String)> {
    let line_breaks = [LineBreaks::Protocol, LineBreaks::LineFeed, LineBreaks::WithSeparators][usize::from(way % 3)];
    let map =
        PositionMap::new(Arc::new(Source::new(old.to_owned())), Encoding { line_breaks, counts_bom: way % 2 == 1 });
    let new = apply_edits(&map, &TextEdit::read_all(&edits.into()))?;
    let change = FileChange { before: Some(("a".into(), old.to_owned())), after: Some(("a".into(), new.clone())) };
    Some((new, unified(&[change], Path::new(""))))
}
