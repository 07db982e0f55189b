//! Finds all that implements a symbol, on a server that searches only the files that it has loaded.
//!
//! A subclass of a subclass need not contain the symbol's name, only its parent's, so its file may not be loaded yet.

use std::collections::HashSet;

use super::{FilePosition, Lookup, SymbolRef};
use crate::base::deadline::Outcome;
use crate::base::text::word_at;
use crate::lsp::method;

/// What the server gives for `textDocument/implementation`.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Reply {
    AllLoaded,
    DirectSubtypes,
}

pub(crate) fn all(lookup: &Lookup<'_>, symbol: &SymbolRef, reply: Reply) -> Outcome<Vec<FilePosition>> {
    let of_symbol = || lookup.locations(method::IMPLEMENTATION, &symbol.path, symbol.offset);
    let mut all = of_symbol()?;
    let mut known: HashSet<_> = all.iter().map(FilePosition::key).collect();
    let mut loaded_names = HashSet::from([symbol.name.clone()]);
    let mut level = all.clone();
    while !level.is_empty() {
        let mut found = Vec::new();
        let mut has_new_name = false;
        for subtype in level {
            let (Some(offset), Ok(source)) = (subtype.offset, lookup.files.read(&subtype.path)) else { continue };
            let name = word_at(source.text(), offset).map(|word| &source.text()[word]);
            if let Some(name) = name.filter(|name| loaded_names.insert((*name).to_owned())) {
                lookup.load_mentions(name)?;
                has_new_name = true;
            }
            if reply == Reply::DirectSubtypes {
                found.extend(lookup.locations(method::IMPLEMENTATION, &subtype.path, offset)?);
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
