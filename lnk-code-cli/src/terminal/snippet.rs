//! A diagnostic as a compiler shows it.

use annotate_snippets::{AnnotationKind, Level, Origin, Renderer, Snippet};
use lnk_code_core::{Diagnostic, Severity};

use crate::plain;
use crate::reply::lines;

/// Always in colour: the stream strips it where it is not wanted.
pub(super) fn render(found: &Diagnostic) -> String {
    let level = match found.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Information => Level::INFO,
        _ => Level::HELP.with_name("hint"),
    };
    let mut title = level.primary_title(plain::text(&found.message));
    if let Some(origin) = lines::origin(found) {
        title = title.id(origin);
    }
    let (path, line) = (plain::path(&found.path), found.position.line() as usize);
    let source = found.text.as_deref().map(plain::aligned).unwrap_or_default();
    let offset = |character: u32| {
        source.char_indices().map(|(offset, _)| offset).chain([source.len()]).nth(character as usize - 1)
    };
    // The line may be missing, or cut short of the column.
    let group = match offset(found.position.character()).filter(|_| !source.is_empty()) {
        Some(start) => {
            let ends_here = found.end.line() == found.position.line();
            let end = offset(found.end.character()).filter(|_| ends_here).unwrap_or(source.len());
            let caret = AnnotationKind::Primary.span(start..end.max(start));
            title.element(Snippet::source(&source).line_start(line).path(&path).annotation(caret))
        }
        None => title.element(Origin::path(&path).line(line).char_column(found.position.character() as usize)),
    };
    Renderer::styled().render(&[group]) + "\n\n"
}
