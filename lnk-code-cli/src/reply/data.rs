//! The data that a program reads. Its keys are a promise.

use std::path::Path;

use lnk_code_core::{Diagnostic, Fix, Place, Position, Symbol};
use serde_json::{Map, Value, json};

use super::{Found, Reply};

/// A list is cut to its first `shown` items, so that the data and the text page alike.
pub(crate) fn of_reply(reply: &Reply, shown: usize) -> Value {
    fn list<T>(items: &[T], shown: usize, convert: fn(&T) -> Value) -> Value {
        items.iter().take(shown).map(convert).collect()
    }
    let found = match &reply.found {
        Found::Diagnostics { problems, .. } => {
            vec![("diagnostics", list(&problems.page.items, shown, diagnostic)), ("fixed", problems.fixed.into())]
        }
        Found::Places { page, .. } => vec![("places", list(&page.items, shown, place))],
        Found::Symbols(page) => vec![("symbols", list(&page.items, shown, symbol))],
        Found::Hover(hover) => vec![("text", hover.text.as_str().into())],
        Found::Patch(patch) => vec![("diff", patch.diff.as_str().into())],
        Found::Fixes(page) => vec![("fixes", list(&page.items, shown, fix))],
    };
    let completeness = &reply.completeness;
    object(found.into_iter().chain([
        ("total", reply.found.extent().map(|list| list.total).into()),
        ("complete", completeness.is_complete().into()),
        ("confirmed", completeness.is_confirmed().into()),
        ("gaps", completeness.gaps().iter().map(ToString::to_string).collect()),
        ("notes", Some(reply.notes.clone()).filter(|notes| !notes.is_empty()).into()),
    ]))
}

fn diagnostic(found: &Diagnostic) -> Value {
    object(at(&found.path, found.position).chain([
        ("severity", found.severity.as_str().into()),
        ("message", found.message.as_str().into()),
        ("source", found.source.as_deref().into()),
        ("code", found.code.as_deref().into()),
        ("new", found.new.then_some(true).into()),
    ]))
}

fn place(place: &Place) -> Value {
    let context: Vec<_> = place.context.iter().map(|(line, text)| json!({"line": line, "text": text})).collect();
    object(at(&place.path, place.position).chain([
        ("text", place.text.as_deref().into()),
        ("within", place.within.as_deref().into()),
        ("depth", place.depth.into()),
        ("context", Some(context).filter(|lines| !lines.is_empty()).into()),
    ]))
}

fn symbol(symbol: &Symbol) -> Value {
    object(at(&symbol.path, symbol.position).chain([
        ("name", symbol.name.as_str().into()),
        ("kind", symbol.kind.into()),
        ("within", symbol.within.as_deref().into()),
    ]))
}

fn fix(fix: &Fix) -> Value {
    json!({"title": fix.title, "diff": fix.patch.diff})
}

fn at(path: &Path, position: Position) -> impl Iterator<Item = (&'static str, Value)> {
    let (line, column) = (position.line().into(), position.character().into());
    [("path", path.to_string_lossy().into()), ("line", line), ("column", column)].into_iter()
}

/// A key with nothing to say is left out.
fn object(fields: impl Iterator<Item = (&'static str, Value)>) -> Value {
    let present = fields.filter(|(_, value)| !value.is_null());
    present.map(|(key, value)| (key.to_owned(), value)).collect::<Map<_, _>>().into()
}
