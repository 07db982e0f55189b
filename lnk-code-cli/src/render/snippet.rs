//! A diagnostic as a compiler shows it, with its source line underlined.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Level, Origin, Renderer, Snippet};
use lnk_code_core::Severity;

use super::lines;
use crate::base::escape;
use crate::protocol::{DiagnosticItem, Position};

/// Always in colour: the stream strips it where it is not wanted.
pub(super) fn render(item: &DiagnosticItem) -> String {
    let diagnostic = &item.diagnostic;
    let level = match diagnostic.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Information => Level::INFO,
        _ => Level::HELP.with_name("hint"),
    };
    let mut title = level.primary_title(escape::text(&diagnostic.message));
    if let Some(origin) = lines::origin(diagnostic) {
        title = title.id(origin);
    }
    let path = escape::path(&diagnostic.location.path);
    let start = diagnostic.location.position;
    let source = escape::aligned(item.source_line.as_deref().unwrap_or_default());
    let group = match underlined_bytes(&source, start, item.end) {
        Some(range) => {
            let snippet = Snippet::source(&source).line_start(start.line as usize).path(&path);
            title.element(snippet.annotation(AnnotationKind::Primary.span(range)))
        }
        None => title.element(Origin::path(&path).line(start.line as usize).char_column(start.column as usize)),
    };
    Renderer::styled().render(&[group]) + "\n\n"
}

/// `None` if the source line is missing, or was cut before the diagnostic starts.
fn underlined_bytes(source: &str, start: Position, end: Position) -> Option<Range<usize>> {
    if source.is_empty() {
        return None;
    }
    let from = byte_offset(source, start.column)?;
    let to = match byte_offset(source, end.column) {
        Some(to) if end.line == start.line => to,
        _ => source.len(),
    };
    Some(from..to.max(from))
}

fn byte_offset(source: &str, column: u32) -> Option<usize> {
    let mut boundaries = source.char_indices().map(|(offset, _)| offset).chain([source.len()]);
    boundaries.nth(column.checked_sub(1)? as usize)
}
