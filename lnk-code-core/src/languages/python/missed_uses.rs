//! The uses that a server's references leave out: the other half of a module that has a stub, the entries of
//! `__all__`, and the calls of a constructor.

use std::path::Path;

use super::classes::Hierarchy;
use crate::base::deadline::Outcome;
use crate::base::path::extension;
use crate::base::text::{contains, occurrences, word_at};
use crate::extension::{FilePosition, Lookup, SymbolRef};
use crate::lsp::method;

pub(super) fn find(lookup: &Lookup<'_>, symbol: &SymbolRef, found: &[FilePosition]) -> Outcome<Vec<FilePosition>> {
    let mut uses = Vec::new();
    for declared in declarations(lookup, symbol)? {
        uses.extend(through_stub(lookup, &declared)?);
        if declared.name == "__init__" {
            uses.extend(constructor_calls(lookup, &declared)?);
        }
    }
    let mut all = [found, &uses].concat();
    FilePosition::sort_and_dedup(&mut all);
    for in_one_file in all.chunk_by(|a, b| a.path == b.path) {
        uses.extend(export_entries(lookup, &symbol.name, in_one_file)?);
    }
    Ok(uses)
}

fn declarations(lookup: &Lookup<'_>, symbol: &SymbolRef) -> Outcome<Vec<SymbolRef>> {
    if symbol.declaration.is_some() {
        return Ok(vec![symbol.clone()]);
    }
    let places = lookup.definitions(&symbol.path, symbol.offset)?;
    Ok(places
        .iter()
        .filter_map(|place| SymbolRef::at(lookup.files, place))
        .filter(|it| it.name == symbol.name)
        .collect())
}

/// A module's own code uses its source, and other modules use its stub.
fn through_stub(lookup: &Lookup<'_>, symbol: &SymbolRef) -> Outcome<Vec<FilePosition>> {
    let other = symbol.path.with_extension(if extension(&symbol.path) == "pyi" { "py" } else { "pyi" });
    if !lookup.files.has_file(&other) {
        return Ok(Vec::new());
    }
    let Some(path) = lookup.outline(&symbol.path)?.declared_at(symbol.offset).map(|own| own.path()) else {
        return Ok(Vec::new());
    };
    let mut uses = Vec::new();
    for twin in lookup.outline(&other)?.declarations.iter().filter(|it| it.path() == path) {
        uses.push(FilePosition::at(lookup.files, &other, twin.at)?);
        uses.extend(lookup.locations(method::REFERENCES, &other, twin.at)?);
    }
    Ok(uses)
}

/// The calls of its class, and of the subclasses that inherit it.
fn constructor_calls(lookup: &Lookup<'_>, constructor: &SymbolRef) -> Outcome<Vec<FilePosition>> {
    let hierarchy = Hierarchy::new(lookup);
    let Some(owner) = hierarchy.owner_of(&constructor.path, constructor.offset)? else { return Ok(Vec::new()) };
    let mut calls = Vec::new();
    for class in hierarchy.with_descendants(&owner)? {
        let mut nearest = None;
        for ancestor in hierarchy.with_ancestors(&class)? {
            if nearest.is_none() && hierarchy.member(&ancestor, &constructor.name)?.is_some() {
                nearest = Some(ancestor);
            }
        }
        if nearest.as_ref() != Some(&owner) {
            continue;
        }
        lookup.load_mentions(&class.declaration.name)?;
        for place in lookup.locations(method::REFERENCES, &class.file, class.declaration.at)? {
            let (Some(offset), Ok(source)) = (place.offset, lookup.files.read(&place.path)) else { continue };
            let is_called =
                word_at(source.text(), offset).is_some_and(|word| source.text()[word.end..].starts_with('('));
            if is_called && !place.is_at(&class.file, class.declaration.at) {
                calls.push(place);
            }
        }
    }
    Ok(calls)
}

/// Where a file's `__all__` lists the name, if one of the file's `uses` binds it at the top level.
fn export_entries(lookup: &Lookup<'_>, name: &str, uses: &[FilePosition]) -> Outcome<Vec<FilePosition>> {
    let file: &Path = &uses[0].path;
    let Some(source) = lookup.files.read(file).ok().filter(|source| contains(source.text(), "__all__")) else {
        return Ok(Vec::new());
    };
    let (text, outline, language) = (source.text(), lookup.outline(file)?, lookup.languages.of(file));
    let binds = |at: usize| {
        outline.is_at_top_level(at) && !text[..at].ends_with('.') && language.alias_after(text, at).is_none()
    };
    if !uses.iter().filter_map(|place| place.offset).any(binds) {
        return Ok(Vec::new());
    }
    let mut entries = Vec::new();
    for start in occurrences(text, "__all__").filter(|&at| !language.is_in_comment_or_string(&source, at)) {
        let list = text[start..].split([']', ')']).next().unwrap_or_default();
        for at in occurrences(list, name).filter(|&at| list[..at].ends_with(['"', '\''])) {
            entries.push(FilePosition::at(lookup.files, file, start + at)?);
        }
    }
    Ok(entries)
}
