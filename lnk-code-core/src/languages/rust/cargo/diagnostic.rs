//! rustc's diagnostics in JSON, as problems. A problem's `data` holds rustc's suggestions, which are its quick fixes.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Value, json};

use crate::api::Severity;
use crate::base::limits;
use crate::base::line_index::Utf16Position;
use crate::base::text::clip;
use crate::lsp::json::{items, string};
use crate::lsp::proto::{self, QuickFix, WorkspaceEdit};
use crate::lsp::{Problem, uri};

#[derive(Deserialize)]
pub(super) struct Diagnostic {
    message: String,
    level: String,
    code: Option<Code>,
    spans: Vec<Span>,
    children: Vec<Diagnostic>,
}

#[derive(Deserialize)]
struct Code {
    code: String,
}

#[derive(Deserialize)]
struct Span {
    file_name: PathBuf,
    line_start: u32,
    line_end: u32,
    /// In characters, from 1.
    column_start: usize,
    column_end: usize,
    is_primary: bool,
    label: Option<String>,
    text: Vec<Line>,
    suggested_replacement: Option<String>,
    suggestion_applicability: Option<String>,
    expansion: Option<Box<Expansion>>,
}

#[derive(Deserialize)]
struct Line {
    text: String,
}

#[derive(Deserialize)]
struct Expansion {
    /// The macro's call.
    span: Span,
}

impl Diagnostic {
    /// The problem and its file. `locate` gives the full path of a file of the project, and `None` for any other. What
    /// has no place in the project is put at the start of `crate_root`. `None` for a mere summary.
    pub(super) fn problem(
        &self,
        crate_root: &Path,
        locate: &impl Fn(&Path) -> Option<PathBuf>,
    ) -> Option<(PathBuf, Problem)> {
        let severity = match self.level.as_str() {
            "warning" => Severity::Warning,
            level if level.starts_with("error") => Severity::Error,
            _ => return None,
        };
        if self.spans.is_empty() && (self.message.starts_with("aborting due to") || self.message.ends_with(" emitted"))
        {
            return None;
        }
        let primary = self.spans.iter().filter(|span| span.is_primary);
        let primary = primary.min_by_key(|span| (span.line_start, span.column_start));
        let mut calls = std::iter::successors(primary, |span| span.expansion.as_ref().map(|it| &it.span));
        let place = calls.find_map(|span| Some((locate(&span.file_name)?, span.range())));

        let notes = self.children.iter().filter(|child| child.spans.is_empty());
        let mut lines: Vec<&str> = notes.map(|note| note.message.as_str()).collect();
        if lines.is_empty() {
            lines.extend(primary.and_then(|span| span.label.as_deref()));
        }
        lines.insert(0, &self.message);
        let mut message = lines.join("\n");
        if let (None, Some(span)) = (&place, primary) {
            if severity != Severity::Error {
                return None;
            }
            message = format!("{message}\nin {}:{}", span.file_name.display(), span.line_start);
        }

        let code = self.code.as_ref().map(|code| code.code.as_str());
        let lint = code.and_then(|code| code.strip_prefix("clippy::"));
        let suggestions: Vec<Value> = self.children.iter().filter_map(|child| child.suggestion(locate)).collect();
        let start = Utf16Position::new(0, 0);
        let (file, span) = place.unwrap_or_else(|| (crate_root.to_owned(), proto::Span { start, end: start }));
        let problem = Problem {
            span,
            severity,
            message: clip(&message, limits::MESSAGE_CHARS),
            source: Some(if lint.is_some() { "clippy" } else { "rustc" }.to_owned()),
            code: json!(lint.or(code).map(|code| clip(code, limits::LINE_CHARS))),
            data: Some(json!({"suggestions": suggestions}).to_string())
                .filter(|data| !suggestions.is_empty() && data.len() <= limits::DIAGNOSTIC_DATA_BYTES),
        };
        Some((file, problem))
    }

    /// Whether the crate itself refuses to be built this way.
    pub(super) fn is_compile_error_macro(&self) -> bool {
        let mut first_lines = self.spans.iter().filter_map(|span| span.text.first());
        self.code.is_none() && first_lines.any(|line| line.text.contains("compile_error!"))
    }

    /// Its fixes, each with a title and an edit. Replacements of the same text are alternatives.
    fn suggestion(&self, locate: &impl Fn(&Path) -> Option<PathBuf>) -> Option<Value> {
        let is_usable = |span: &&Span| {
            matches!(span.suggestion_applicability.as_deref(), Some("MachineApplicable" | "MaybeIncorrect"))
        };
        let spans: Vec<&Span> = self.spans.iter().filter(is_usable).collect();
        let first = spans.first()?;
        let file = locate(&first.file_name).filter(|_| spans.iter().all(|span| span.file_name == first.file_name))?;
        let are_alternatives = spans.iter().all(|span| span.range() == first.range());
        let mut fixes = Vec::new();
        for spans in spans.chunks(if are_alternatives { 1 } else { spans.len() }) {
            let texts = || spans.iter().map(|span| span.suggested_replacement.as_deref().unwrap_or_default());
            let edit = |(span, text): (&&Span, &str)| json!({"range": span.range().write(), "newText": text});
            let edits: Vec<Value> = spans.iter().zip(texts()).map(edit).collect();
            let shown: Vec<&str> = texts().map(str::trim).filter(|text| !text.is_empty()).collect();
            let title = match shown[..] {
                [] => self.message.clone(),
                _ => format!("{}: `{}`", self.message, shown.join("`, `")),
            };
            fixes.push(json!({"title": title, "edit": {"changes": {uri::from_path(&file): edits}}}));
        }
        Some(Value::Array(fixes))
    }
}

impl Span {
    fn range(&self) -> proto::Span {
        let position = |line: u32, column: usize, text: Option<&Line>| {
            let before = column.saturating_sub(1);
            let wide = text.map_or(0, |it| it.text.chars().take(before).filter(|c| c.len_utf16() > 1).count());
            Utf16Position::new(line.saturating_sub(1), (before + wide) as u32)
        };
        proto::Span {
            start: position(self.line_start, self.column_start, self.text.first()),
            end: position(self.line_end, self.column_end, self.text.last()),
        }
    }
}

/// What rustc suggested for a problem.
pub(crate) fn suggested_fixes(problem: &Problem) -> Vec<QuickFix> {
    let data: Value = problem.data.as_deref().and_then(|data| serde_json::from_str(data).ok()).unwrap_or_default();
    let read = |fix: &Value| QuickFix {
        title: clip(string(&fix["title"]), limits::LINE_CHARS),
        edit: WorkspaceEdit::read(&fix["edit"]),
    };
    items(&data["suggestions"]).iter().flat_map(items).map(read).collect()
}
