//! The way from edits to a diff, for fuzz/.

use std::path::Path;
use std::sync::Arc;

use serde_json::Value;

use super::diff::{FileChange, unified};
use super::edits::edited;
use super::view::View;
use crate::files::Source;
use crate::position::Breaks;

/// The edited text and its diff, or `None` if edits overlap. `way` picks how the server counts lines and a BOM.
pub fn edit(old: &str, edits: &[Value], way: u8) -> Option<(String, String)> {
    let breaks = [Breaks::Protocol, Breaks::LineFeed, Breaks::EcmaScript][usize::from(way % 3)];
    let new = edited(&View::new(Arc::new(Source::new(old.to_owned())), breaks, way % 2 == 1), edits)?;
    let change = FileChange { before: Some(("a".into(), old.to_owned())), after: Some(("a".into(), new.clone())) };
    Some((new, unified(&[change], Path::new(""))))
}
