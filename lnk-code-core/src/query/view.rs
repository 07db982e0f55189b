//! A file's text as one server counts in it.

use std::ops::Range;
use std::sync::Arc;

use serde_json::Value;

use crate::files::Source;
use crate::lsp::types::{Span, write_position};
use crate::position::{Breaks, LineIndex, Utf16Position};

pub(super) struct View {
    pub(super) source: Arc<Source>,
    recounted: Option<LineIndex>,
    /// The columns that a byte order mark takes on the first line.
    bom: u32,
}

impl View {
    pub(super) fn new(source: Arc<Source>, breaks: Breaks, counts_bom: bool) -> View {
        View { recounted: source.lines.recounted(breaks), bom: u32::from(counts_bom && source.has_bom), source }
    }

    pub(super) fn offset(&self, position: Utf16Position) -> usize {
        let shift = if position.line() == 0 { self.bom } else { 0 };
        self.lines().utf16_offset(Utf16Position::new(position.line(), position.unit().saturating_sub(shift)))
    }

    pub(super) fn range(&self, span: Span) -> Range<usize> {
        let start = self.offset(span.start);
        start..self.offset(span.end).max(start)
    }

    pub(super) fn position(&self, offset: usize) -> Value {
        let position = self.lines().utf16_at(offset);
        let shift = if position.line() == 0 { self.bom } else { 0 };
        write_position(Utf16Position::new(position.line(), position.unit() + shift))
    }

    fn lines(&self) -> &LineIndex {
        self.recounted.as_ref().unwrap_or(&self.source.lines)
    }
}
