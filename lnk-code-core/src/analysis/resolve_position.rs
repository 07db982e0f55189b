//! Finds the name that a position means. A caller's column is often a little short of it.

use std::ops::Range;
use std::path::Path;

use super::Context;
use super::navigation::{in_file, named_file, with_lookup};
use super::resolve::Resolved;
use crate::base::deadline::Outcome;
use crate::base::line_index::Position;
use crate::base::text::{inline, word_at};
use crate::extension::{Declaration, Language, Lookup, SymbolRef};
use crate::languages::LANGUAGES;

pub(super) fn at_position(cx: &Context<'_>, file: &Path, position: Position) -> Outcome<Resolved> {
    let (file, project) = named_file(cx, file)?;
    let (language, source) = (LANGUAGES.of(&file), cx.files.read(&file)?);
    let text = source.text();
    let offset = source.lines.offset(position).map_err(|error| in_file(cx, &file, &error))?;
    let line = source.lines.line_range(position.line())?;
    // An operator or a quoted path may have a definition too.
    let word = name_at(language, text, offset).unwrap_or(offset..offset);
    let is_on_keyword =
        is_keywords(language, &text[line.start..word.end]) && text[word.end..].starts_with([' ', '\t', '(']);
    let is_in_indent = word.is_empty() && text[line.start..offset].trim().is_empty();
    if (is_on_keyword || is_in_indent)
        && let Some(symbol) =
            with_lookup(cx, &project, &file, |lookup| declared_after(lookup, &file, word.end..line.end))?
    {
        let (file, name) = (cx.files.name(&file), inline(&symbol.name));
        cx.note(format!("No name is at {file}:{position}, so this is about `{name}`, which that line declares."));
        return Ok(Resolved { project, symbol });
    }
    Ok(Resolved { project, symbol: SymbolRef::used_at(&file, word.start, &text[word]) })
}

/// The word at an offset, or the one after it if the offset is on a name's prefix.
fn name_at(language: &dyn Language, text: &str, offset: usize) -> Option<Range<usize>> {
    let word = word_at(text, offset)?;
    match language.entry().syntax.name_prefixes.iter().find(|prefix| text[word.start..].starts_with(prefix.as_str())) {
        Some(prefix) => word_at(text, word.start + prefix.len()),
        None => Some(word),
    }
}

/// Whether the text has only words that lead up to a declaration's name.
fn is_keywords(language: &dyn Language, text: &str) -> bool {
    let mut words = text.split([' ', '\t', '(', ')']).filter(|word| !word.is_empty());
    let has = |language: &dyn Language, word: &str| language.entry().syntax.keywords.iter().any(|it| it == word);
    if language.entry().syntax.keywords.is_empty() {
        // Languages borrow from each other, and the server's outline must still bear the guess out.
        return words.all(|word| LANGUAGES.all().any(|other| has(other, word)));
    }
    words.all(|word| has(language, word))
}

/// The first declaration that is named in the `rest` of a line. A column that falls just short of it can mean no other.
fn declared_after(lookup: &Lookup<'_>, file: &Path, rest: Range<usize>) -> Outcome<Option<SymbolRef>> {
    let (outline, source) = (lookup.outline(file)?, lookup.files.read(file)?);
    let first = outline.declarations.iter().find(|it| rest.contains(&it.at) && !it.is_group && !it.is_local);
    let is_meant =
        |it: &&Declaration| it.is_callable() || is_keywords(LANGUAGES.of(file), &source.text()[rest.start..it.at]);
    Ok(first.filter(is_meant).map(|declaration| SymbolRef::declared_in(file, declaration)))
}
