//! Where a symbol is defined.

use crate::analysis::navigation::{self, with_lookup};
use crate::analysis::resolve::{self, Resolved};
use crate::analysis::{Context, coverage, places, suggest};
use crate::api::{Page, Place, Target};
use crate::base::deadline::Outcome;
use crate::extension::{Declaration, Definitions, FilePosition, Lookup, SymbolRef};
use crate::languages::LANGUAGES;
use crate::lsp::Feature;

pub(crate) fn definition(cx: &Context<'_>, target: &Target) -> Outcome<Page<Place>> {
    let mut found = Vec::new();
    for target in resolve::all(cx, target)? {
        let symbol = &target.symbol;
        found.extend(match &symbol.declaration {
            Some(declaration) => of_declaration(cx, &target, declaration)?,
            None => with_lookup(cx, &target.project, &symbol.path, |lookup| ask_server(cx, lookup, symbol))?,
        });
    }
    found.sort();
    found.dedup_by_key(|place| place.key());
    cx.options.page(found).try_map(|position| Ok(places::place(cx, position)))
}

/// A declaration is its own definition: from an interface's implementation, say, a server would lead away from it.
fn of_declaration(cx: &Context<'_>, target: &Resolved, declaration: &Declaration) -> Outcome<Vec<FilePosition>> {
    let symbol = &target.symbol;
    let language = LANGUAGES.of(&symbol.path);
    let container = declaration.container(language);
    let own = FilePosition { container: container.clone(), ..FilePosition::at(cx.files, &symbol.path, symbol.offset)? };
    let definitions = language.definitions_of(declaration, cx.files.read(&symbol.path)?.text());
    if definitions == Definitions::Itself {
        return Ok(vec![own]);
    }
    with_lookup(cx, &target.project, &symbol.path, |lookup| {
        if !lookup.supports(Feature::Definition) {
            return Ok(vec![own]);
        }
        let mut found = Vec::new();
        for place in ask_server(cx, lookup, symbol)? {
            let Some(offset) = place.offset else { continue };
            let is_same_symbol = if definitions == Definitions::Elsewhere {
                // A virtual method leads to its overrides.
                let outline = lookup.outline(&place.path)?;
                outline.declared_at(offset).is_some_and(|other| other.scope.last() == declaration.scope.last())
            } else {
                place.path == symbol.path && place.container == container
            };
            if is_same_symbol {
                found.push(FilePosition { container: container.clone(), ..place });
            }
        }
        if found.is_empty() || definitions == Definitions::WithOverloads {
            found.push(own);
        }
        Ok(found)
    })
}

fn ask_server(cx: &Context<'_>, lookup: &Lookup<'_>, symbol: &SymbolRef) -> Outcome<Vec<FilePosition>> {
    navigation::require(lookup, Feature::Definition)?;
    let found = lookup.navigator.definition(lookup, symbol)?;
    if found.is_empty() && symbol.declaration.is_none() {
        coverage::explain_emptiness(cx, lookup, symbol)?;
        cx.note(suggest::no_symbol(cx, lookup, symbol)?);
    }
    found.into_iter().map(|place| places::with_container(lookup, place)).collect()
}
