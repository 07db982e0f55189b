//! A file's text as one server counts in it.

use std::ops::Range;
use std::sync::Arc;

use serde_json::Value;

use crate::files::Source;
use crate::lsp::types::{Span, write_position};
use crate::position::{Breaks, LineIndex, Utf16Position};
use crate::text::word_at;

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
        self.shifted(Span { start: position, end: position }, self.bom).start
    }

    pub(super) fn range(&self, span: Span) -> Range<usize> {
        let range = self.shifted(span, self.bom);
        if !self.source.has_bom || span.start.line() > 0 || self.is_word(&range) {
            return range;
        }
        // One server may hold a file twice, as a document and as a header from disk, and count in either.
        Some(self.shifted(span, 1 - self.bom)).filter(|other| self.is_word(other)).unwrap_or(range)
    }

    pub(super) fn position(&self, offset: usize) -> Value {
        let position = self.lines().utf16_at(offset);
        let shift = if position.line() == 0 { self.bom } else { 0 };
        write_position(Utf16Position::new(position.line(), position.unit() + shift))
    }

    fn shifted(&self, span: Span, bom: u32) -> Range<usize> {
        let offset = |position: Utf16Position| {
            let shift = if position.line() == 0 { bom } else { 0 };
            self.lines().utf16_offset(Utf16Position::new(position.line(), position.unit().saturating_sub(shift)))
        };
        let start = offset(span.start);
        start..offset(span.end).max(start)
    }

    fn is_word(&self, range: &Range<usize>) -> bool {
        word_at(self.source.text(), range.start).as_ref() == Some(range)
    }

    fn lines(&self) -> &LineIndex {
        self.recounted.as_ref().unwrap_or(&self.source.lines)
    }
}
