//! Finds all that implements a symbol, on a server that searches only the files that it has loaded.
//!
//! A subclass of a subclass need not contain the symbol's name, only its parent's, so its file may not be loaded yet.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::{FilePosition, Loaded, Lookup, SymbolRef};
use crate::base::deadline::Outcome;
use crate::lsp::method;

/// What the server gives for `textDocument/implementation`.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Reply {
    AllLoaded,
    DirectSubtypes,
}

pub(crate) fn all(lookup: &Lookup<'_>, symbol: &SymbolRef, reply: Reply) -> Outcome<Vec<FilePosition>> {
    let of_symbol = || lookup.locations(method::IMPLEMENTATION, &symbol.path, symbol.offset);
    let mut all = [of_symbol()?, in_other_programs(lookup, symbol)?].concat();
    let mut known: HashSet<_> = all.iter().map(FilePosition::key).collect();
    let mut loaded_names = HashSet::from([symbol.name.clone()]);
    let mut level = all.clone();
    while !level.is_empty() {
        let mut found = Vec::new();
        let mut has_new_name = false;
        for subtype in level {
            let Some(subtype) = SymbolRef::at(lookup.files, &subtype) else { continue };
            if loaded_names.insert(subtype.name.clone()) {
                lookup.load_mentions(&subtype.name)?;
                found.extend(in_other_programs(lookup, &subtype)?);
                has_new_name = true;
            }
            if reply == Reply::DirectSubtypes {
                found.extend(lookup.locations(method::IMPLEMENTATION, &subtype.path, subtype.offset)?);
            }
        }
        if has_new_name {
            found.extend(of_symbol()?);
        }
        found.retain(|subtype| known.insert(subtype.key()));
        all.extend_from_slice(&found);
        level = found;
    }
    Ok(all)
}

/// A server that loads several programs, each while one of its files is open, may search only the one that it is asked
/// in. So this asks at one use in each of the others.
fn in_other_programs(lookup: &Lookup<'_>, symbol: &SymbolRef) -> Outcome<Vec<FilePosition>> {
    let anchor = |file: &Path| -> Outcome<Option<PathBuf>> {
        Ok(if let Loaded::WhileOpen(anchor) = lookup.loaded(file)? { Some(anchor) } else { None })
    };
    let mut unasked = HashSet::new();
    for file in lookup.mentions(&symbol.name)? {
        unasked.extend(anchor(&file)?);
    }
    if let Some(own) = anchor(&symbol.path)? {
        unasked.remove(&own);
    }
    let mut found = Vec::new();
    if !unasked.is_empty() {
        for place in lookup.locations(method::REFERENCES, &symbol.path, symbol.offset)? {
            if let Some(offset) = place.offset
                && anchor(&place.path)?.is_some_and(|anchor| unasked.remove(&anchor))
            {
                found.extend(lookup.locations(method::IMPLEMENTATION, &place.path, offset)?);
            }
        }
    }
    Ok(found)
}
