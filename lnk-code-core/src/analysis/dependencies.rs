//! Finds a dependency's method by its qualified name, though no use writes that: `Vec::push` is called as `items.push`.

use std::collections::HashSet;
use std::path::PathBuf;

use super::qualified_name::QualifiedName;
use crate::base::deadline::{Outcome, unless_refused};
use crate::base::limits;
use crate::base::text::occurrences;
use crate::extension::{FilePosition, Lookup, SymbolRef};
use crate::languages::LANGUAGES;

/// One use in `files` for each such member. Only the server reads the dependency's source, so it cannot be opened.
pub(super) fn members(lookup: &Lookup<'_>, wanted: &QualifiedName, files: &[PathBuf]) -> Outcome<Vec<SymbolRef>> {
    let mut members = Vec::new();
    let mut seen = HashSet::new();
    let mut probes = 0;
    for file in files.iter().filter(|_| lookup.navigator.reads_closed_files()) {
        let Ok(source) = lookup.files.read(file) else { continue };
        for offset in occurrences(source.text(), &wanted.name) {
            if !source.text()[..offset].ends_with('.') || LANGUAGES.of(file).is_in_comment_or_string(&source, offset) {
                continue;
            }
            probes += 1;
            if probes > limits::LOOKED_UP_USES {
                return Ok(members);
            }
            let Some(definition) = lookup.definitions(file, offset)?.into_iter().next() else { continue };
            let is_ours = lookup.files.info(&definition.path).is_some();
            if !is_ours && seen.insert(definition.key()) && is_member_of(lookup, &definition, wanted)? {
                members.push(SymbolRef::used_at(file, offset, &wanted.name));
            }
        }
    }
    Ok(members)
}

fn is_member_of(lookup: &Lookup<'_>, definition: &FilePosition, wanted: &QualifiedName) -> Outcome<bool> {
    let outline = unless_refused(lookup.server.document_symbols(&definition.path))?.unwrap_or_default();
    let line = definition.position.line() - 1;
    let mut path = Vec::new();
    let mut level = &outline;
    while let Some(symbol) = level.iter().find(|it| (it.span.start.line()..=it.span.end.line()).contains(&line)) {
        path.extend(LANGUAGES.of(&definition.path).read_label(&symbol.name).path);
        level = &symbol.children;
    }
    Ok(path.iter().rfind(|name| **name != wanted.name) == wanted.qualifiers.last())
}
