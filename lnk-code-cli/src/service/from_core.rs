//! Converts the core's answers to a `Response`. The items' text is moved, not copied.

use std::path::{Path, PathBuf};

use lnk_code_core::{self as library, Answer, Severity};

use crate::base::limits;
use crate::protocol::{
    Checked, Completeness, ContextLine, Diagnostic, DiagnosticItem, Diagnostics, Findings, Fix, Gap, Location, Page,
    Place, Position, Response, Scope, Symbol,
};

pub(super) fn diagnostics(answer: Answer<library::Diagnostics>, scope: Scope, min_severity: Severity) -> Response {
    response(answer, |found| {
        Findings::Diagnostics(Diagnostics {
            page: page(found.page, diagnostic),
            errors: found.errors,
            new: found.new,
            fixed: found.fixed,
            existing: found.existing,
            checked: found.checked.into_iter().map(checked).collect(),
            files_by_language: found.files_by_language,
            scope,
            min_severity,
        })
    })
}

pub(super) fn places(answer: Answer<library::Page<library::Place>>, noun: &str) -> Response {
    response(answer, |found| Findings::Places { page: page(found, place), noun: noun.to_owned() })
}

pub(super) fn symbols(answer: Answer<library::Page<library::Symbol>>) -> Response {
    response(answer, |found| Findings::Symbols(page(found, symbol)))
}

pub(super) fn hover(answer: Answer<library::Hover>) -> Response {
    response(answer, |found| Findings::Hover(found.text))
}

pub(super) fn patch(answer: Answer<library::Patch>) -> Response {
    response(answer, |found| Findings::Diff { diff: found.diff, verified: found.verified })
}

pub(super) fn fixes(answer: Answer<library::Page<library::Fix>>) -> Response {
    response(answer, |found| Findings::Fixes(page(found, fix)))
}

fn response<T>(answer: Answer<T>, findings: impl FnOnce(T) -> Findings) -> Response {
    let notes = answer.notes().to_vec();
    let (completeness, found) = answer.into_parts();
    let completeness = match completeness {
        library::Completeness::Confirmed => Completeness::Confirmed,
        library::Completeness::Assumed => Completeness::Assumed,
        library::Completeness::Incomplete(gaps) => Completeness::Incomplete(gaps.iter().map(gap).collect()),
    };
    Response { findings: findings(found), completeness, notes }
}

fn gap(gap: &library::Gap) -> Gap {
    Gap {
        kind: gap.kind().as_str().to_owned(),
        message: gap.message().to_owned(),
        detail: gap.detail().map(str::to_owned),
        files: gap.files().iter().take(limits::GAP_FILES).map(|file| file.to_string_lossy().into_owned()).collect(),
        fix: gap.fix().map(str::to_owned),
    }
}

fn checked(checked: library::Checked) -> Checked {
    let root = if checked.root.as_os_str().is_empty() { Path::new(".") } else { &checked.root };
    let root = root.to_string_lossy().into_owned();
    Checked { tool: checked.tool, root, files: checked.files }
}

fn page<T, U>(page: library::Page<T>, convert: impl Fn(T) -> U) -> Page<U> {
    Page { items: page.items.into_iter().map(convert).collect(), offset: page.offset, total: page.total }
}

fn diagnostic(found: library::Diagnostic) -> DiagnosticItem {
    let diagnostic = Diagnostic {
        location: location(found.path, found.position),
        severity: found.severity,
        message: found.message,
        source: found.source,
        code: found.code,
        new: found.new,
    };
    DiagnosticItem { diagnostic, end: position(found.end), source_line: found.text }
}

fn place(place: library::Place) -> Place {
    Place {
        location: location(place.path, place.position),
        text: place.text,
        within: place.within,
        depth: place.depth,
        context: place.context.into_iter().map(|(line, text)| ContextLine { line, text }).collect(),
    }
}

fn symbol(symbol: library::Symbol) -> Symbol {
    Symbol {
        location: location(symbol.path, symbol.position),
        name: symbol.name,
        kind: symbol.kind.into(),
        within: symbol.within,
    }
}

fn fix(fix: library::Fix) -> Fix {
    Fix { title: fix.title, diff: fix.patch.diff }
}

fn location(path: PathBuf, start: library::Position) -> Location {
    let path = path.into_os_string().into_string().unwrap_or_else(|path| path.to_string_lossy().into_owned());
    Location { path, position: position(start) }
}

fn position(position: library::Position) -> Position {
    Position { line: position.line(), column: position.character() }
}
