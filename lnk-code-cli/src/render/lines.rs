//! The lines that the text for a model and the text for a person share. Each string ends in a newline.

use std::collections::BTreeMap;
use std::fmt::Write;

use lnk_code_core::Severity;

use crate::base::{counted, escape};
use crate::protocol::{Diagnostic, Diagnostics, Findings, Fix, Gap, Location, Page, Place, Response, Scope, Symbol};

pub(super) const NOT_CONFIRMED: &str = "Not confirmed: the server went quiet without saying that it had finished.\n";

/// One string for each item of a list. A hover or a diff is one item.
pub(super) fn items(findings: &Findings) -> Vec<String> {
    match findings {
        Findings::Diagnostics(found) => found.page.items.iter().map(|item| diagnostic(&item.diagnostic)).collect(),
        Findings::Places { page, .. } => page.items.iter().map(place).collect(),
        Findings::Symbols(page) => page.items.iter().map(symbol).collect(),
        Findings::Hover(text) | Findings::Diff { diff: text, .. } if text.is_empty() => Vec::new(),
        Findings::Hover(text) => vec![format!("{}\n", escape::text(text).trim_end())],
        Findings::Diff { diff, .. } => vec![diff.clone()],
        Findings::Fixes(page) => fixes(page),
    }
}

pub(super) fn diagnostic(diagnostic: &Diagnostic) -> String {
    let mut message = escape::indented(&diagnostic.message);
    if let Some(origin) = origin(diagnostic) {
        let _ = write!(message, " ({origin})");
    }
    if diagnostic.new {
        let first_line_end = message.find('\n').unwrap_or(message.len());
        message.insert_str(first_line_end, " [new]");
    }
    format!("{}: {}: {message}\n", location(&diagnostic.location), diagnostic.severity)
}

/// The checker and its code, such as `rustc E0502`.
pub(super) fn origin(diagnostic: &Diagnostic) -> Option<String> {
    match (&diagnostic.source, &diagnostic.code) {
        (Some(source), Some(code)) => Some(format!("{} {}", escape::label(source), escape::label(code))),
        (Some(only), None) | (None, Some(only)) => Some(escape::label(only)),
        (None, None) => None,
    }
}

fn place(place: &Place) -> String {
    let mut lines = location(&place.location);
    if let Some(text) = &place.text {
        let _ = write!(lines, ": {}", escape::line(text));
    }
    let mut tags = Vec::new();
    if let Some(name) = &place.within {
        tags.push(format!("in {}", escape::line(name)));
    }
    if let Some(depth @ 2..) = place.depth {
        tags.push(format!("depth {depth}"));
    }
    if !tags.is_empty() {
        let _ = write!(lines, "  [{}]", tags.join(", "));
    }
    for context in &place.context {
        let _ = write!(lines, "\n  {:>3} | {}", context.line, escape::line(&context.text));
    }
    lines + "\n"
}

fn symbol(symbol: &Symbol) -> String {
    let mut line = format!("{}: {} {}", location(&symbol.location), symbol.kind, escape::line(&symbol.name));
    if let Some(name) = &symbol.within {
        let _ = write!(line, "  [in {}]", escape::line(name));
    }
    line + "\n"
}

fn fixes(page: &Page<Fix>) -> Vec<String> {
    let mut items = Vec::new();
    for (index, fix) in page.items.iter().enumerate() {
        items.push(format!("Fix {}: {}\n{}", page.offset + index + 1, escape::line(&fix.title), fix.diff));
    }
    items
}

fn location(location: &Location) -> String {
    format!("{}:{}", escape::path(&location.path), location.position)
}

pub(super) fn gap(gap: &Gap) -> String {
    format!("Incomplete: {}\n", escape::line(&gap.message))
}

pub(super) fn note(note: &str) -> String {
    escape::line(note) + "\n"
}

/// What follows the `shown` items: that there are none, or that there are more, and the counts.
pub(super) fn summary(response: &Response, shown: usize) -> String {
    let mut lines = match response.findings.offset_and_total() {
        Some((offset, total)) if shown == 0 && total > 0 => {
            format!("Nothing is left at offset {offset}: the total is {total}.\n")
        }
        Some((offset, total)) if shown > 0 && offset + shown < total => {
            let next = offset + shown;
            format!("…and {} more. Ask again with offset {next}.\n", total - next)
        }
        _ if shown == 0 => nothing_found(response),
        _ => String::new(),
    };
    match &response.findings {
        Findings::Diagnostics(diagnostics) => lines += &counts(diagnostics),
        Findings::Diff { verified: true, .. } => lines += "Verified: this diff adds no error.\n",
        _ => {}
    }
    lines
}

fn nothing_found(response: &Response) -> String {
    if !response.completeness.is_complete() {
        return "Nothing was found so far, which does not mean that there is nothing.\n".to_owned();
    }
    match &response.findings {
        Findings::Diagnostics(diagnostics) => no_diagnostics(diagnostics),
        Findings::Places { noun, .. } => format!("No {noun} found.\n"),
        Findings::Symbols(_) => "No symbols found.\n".to_owned(),
        Findings::Hover(_) => "The server has nothing to say about this symbol.\n".to_owned(),
        Findings::Diff { .. } => "The rename changes nothing.\n".to_owned(),
        Findings::Fixes(_) => "No fixes found.\n".to_owned(),
    }
}

fn no_diagnostics(diagnostics: &Diagnostics) -> String {
    let noun = if diagnostics.min_severity == Severity::Error { "errors" } else { "problems" };
    let noun = if diagnostics.existing.is_some() { format!("new {noun}") } else { noun.to_owned() };
    let covered = covered_files(&diagnostics.files_by_language);
    match &diagnostics.scope {
        Scope::File(file) => format!("No {noun} found in {}.\n", escape::label(file)),
        Scope::Folder(folder) => format!("No {noun} in {covered} under {}.\n", escape::label(folder)),
        Scope::Workspace => format!("No {noun} in {covered}.\n"),
    }
}

/// "212 Python files and 1 Go file".
fn covered_files(by_language: &BTreeMap<String, usize>) -> String {
    let mut parts = Vec::new();
    for (language, files) in by_language {
        parts.push(counted(*files, &format!("{} file", escape::label(language))));
    }
    match parts.split_last() {
        Some((last, others)) if !others.is_empty() => format!("{} and {last}", others.join(", ")),
        _ => parts.concat(),
    }
}

fn counts(diagnostics: &Diagnostics) -> String {
    let total = diagnostics.page.total;
    let mut lines = String::new();
    if total > 0 {
        let _ = writeln!(lines, "{}: {}.", counted(total, "problem"), counted(diagnostics.errors, "error"));
    }
    if let Some(existing) = diagnostics.existing {
        if existing > 0 {
            let _ = writeln!(lines, "Not shown: {} that the revision had too.", counted(existing, "problem"));
        }
    } else if let Some(fixed) = diagnostics.fixed
        && total + fixed > 0
    {
        let _ = writeln!(lines, "Since the last check: {} new, {fixed} fixed.", diagnostics.new);
    }
    lines
}
