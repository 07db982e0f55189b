//! The lines that a model and a person both read. Each piece ends in a newline.

use std::fmt::Write;

use lnk_code_core::{Completeness, Diagnostic, Diagnostics, Gap, Place, Severity, Symbol};

use super::{Found, Reply};
use crate::plain;

pub(crate) const ASSUMED: &str = "Not confirmed: the server went quiet without saying that it had finished.\n";

/// One piece for each item of a list. A hover or a diff is one piece.
pub(crate) fn items(found: &Found) -> Vec<String> {
    match found {
        Found::Diagnostics { problems, .. } => problems.page.items.iter().map(diagnostic).collect(),
        Found::Places { page, .. } => page.items.iter().map(place).collect(),
        Found::Symbols(page) => page.items.iter().map(symbol).collect(),
        Found::Hover(hover) if hover.text.is_empty() => Vec::new(),
        Found::Hover(hover) => vec![format!("{}\n", plain::text(&hover.text).trim_end())],
        Found::Patch(patch) if patch.diff.is_empty() => Vec::new(),
        Found::Patch(patch) => vec![patch.diff.clone()],
        Found::Fixes(page) => {
            let numbered = page.items.iter().zip(page.offset + 1..);
            numbered
                .map(|(fix, number)| format!("Fix {number}: {}\n{}", plain::line(&fix.title), fix.patch.diff))
                .collect()
        }
    }
}

fn diagnostic(found: &Diagnostic) -> String {
    let mut message = plain::indented(&found.message);
    if let Some(origin) = origin(found) {
        let _ = write!(message, " ({origin})");
    }
    if found.new {
        message.insert_str(message.find('\n').unwrap_or(message.len()), " [new]");
    }
    format!("{}:{}: {}: {message}\n", plain::path(&found.path), found.position, found.severity)
}

/// The checker and its code, such as `rustc E0502`.
pub(crate) fn origin(found: &Diagnostic) -> Option<String> {
    let parts: Vec<_> = found.source.iter().chain(&found.code).map(|part| plain::label(part)).collect();
    (!parts.is_empty()).then(|| parts.join(" "))
}

fn place(place: &Place) -> String {
    let mut lines = format!("{}:{}", plain::path(&place.path), place.position);
    if let Some(text) = &place.text {
        let _ = write!(lines, ": {}", plain::line(text));
    }
    let within = place.within.iter().map(|name| format!("in {}", plain::line(name)));
    let about: Vec<_> =
        within.chain(place.depth.filter(|&depth| depth > 1).map(|depth| format!("depth {depth}"))).collect();
    if !about.is_empty() {
        let _ = write!(lines, "  [{}]", about.join(", "));
    }
    for (number, text) in &place.context {
        let _ = write!(lines, "\n  {number:>3} | {}", plain::line(text));
    }
    lines + "\n"
}

fn symbol(symbol: &Symbol) -> String {
    let within = symbol.within.as_ref().map(|name| format!("  [in {}]", plain::line(name))).unwrap_or_default();
    let (path, name) = (plain::path(&symbol.path), plain::line(&symbol.name));
    format!("{path}:{}: {} {name}{within}\n", symbol.position, symbol.kind)
}

pub(crate) fn gap(gap: &Gap) -> String {
    format!("Incomplete: {}\n", plain::line(gap.message()))
}

/// What follows the `shown` items: that there are none, or more, and the counts.
pub(crate) fn ending(reply: &Reply, shown: usize) -> String {
    let mut lines = match reply.found.extent() {
        Some(list) if shown == 0 && list.total > 0 => {
            format!("Nothing is left at offset {}: the total is {}.\n", list.offset, list.total)
        }
        Some(list) if shown > 0 && list.offset + shown < list.total => {
            let next = list.offset + shown;
            format!("…and {} more. Ask again with offset {next}.\n", list.total - next)
        }
        _ if shown == 0 => nothing(&reply.found, &reply.completeness),
        _ => String::new(),
    };
    if let Found::Diagnostics { problems, .. } = &reply.found {
        lines += &counts(problems);
    }
    lines
}

fn nothing(found: &Found, completeness: &Completeness) -> String {
    if !completeness.is_complete() {
        return "Nothing was found so far, which does not mean that there is nothing.\n".to_owned();
    }
    match found {
        Found::Diagnostics { scope, least, .. } => {
            let sought = if *least == Some(Severity::Error) { "errors" } else { "problems" };
            let scope = scope.as_ref().map(|scope| format!(" in {}", plain::label(scope))).unwrap_or_default();
            format!("No {sought} found{scope}.\n")
        }
        Found::Places { sought, .. } => format!("No {sought} found.\n"),
        Found::Symbols(_) => "No symbols found.\n".to_owned(),
        Found::Hover(_) => "The server has nothing to say about this symbol.\n".to_owned(),
        Found::Patch(_) => "The rename changes nothing.\n".to_owned(),
        Found::Fixes(_) => "No fixes found.\n".to_owned(),
    }
}

fn counts(problems: &Diagnostics) -> String {
    let total = problems.page.total;
    let mut lines = String::new();
    if total > 0 {
        let _ = writeln!(lines, "{}: {}.", plain::counted(total, "problem"), plain::counted(problems.errors, "error"));
    }
    match problems.fixed {
        Some(fixed) if total + fixed > 0 => {
            lines + &format!("Since the last check: {} new, {fixed} fixed.\n", problems.new)
        }
        _ => lines,
    }
}
