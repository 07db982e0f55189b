//! Converts between byte offsets in a text and the positions that one server uses for it.

use std::ops::Range;
use std::sync::Arc;

use super::proto::Span;
use crate::base::line_index::{LineBreaks, LineIndex, Utf16Position};
use crate::base::text::word_at;
use crate::vfs::Source;

/// How a tool counts in a text, where tools differ.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Encoding {
    pub(crate) line_breaks: LineBreaks,
    /// Whether a byte order mark takes a column. It never does in an open document, which is sent without one.
    pub(crate) counts_bom: bool,
}

impl Encoding {
    pub(crate) const PROTOCOL: Encoding = Encoding { line_breaks: LineBreaks::Protocol, counts_bom: false };
}

pub(crate) struct PositionMap {
    pub(crate) source: Arc<Source>,
    recounted: Option<LineIndex>,
    /// The columns that a byte order mark takes on the first line.
    bom: u32,
}

impl PositionMap {
    pub(crate) fn new(source: Arc<Source>, encoding: Encoding) -> PositionMap {
        PositionMap {
            recounted: source.lines.recounted(encoding.line_breaks),
            bom: u32::from(encoding.counts_bom && source.has_bom),
            source,
        }
    }

    pub(crate) fn offset(&self, position: Utf16Position) -> usize {
        self.shifted(Span { start: position, end: position }, self.bom).start
    }

    pub(crate) fn range(&self, span: Span) -> Range<usize> {
        let range = self.shifted(span, self.bom);
        if !self.source.has_bom || span.start.line() > 0 || self.is_word(&range) {
            return range;
        }
        // One server may hold a file twice, as a document and as a header from disk, and count in either.
        Some(self.shifted(span, 1 - self.bom)).filter(|other| self.is_word(other)).unwrap_or(range)
    }

    pub(crate) fn position(&self, offset: usize) -> Utf16Position {
        let position = self.lines().utf16_at(offset);
        let shift = if position.line() == 0 { self.bom } else { 0 };
        Utf16Position::new(position.line(), position.unit() + shift)
    }

    pub(crate) fn span(&self, range: Range<usize>) -> Span {
        Span { start: self.position(range.start), end: self.position(range.end) }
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
