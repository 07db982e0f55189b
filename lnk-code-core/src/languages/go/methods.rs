//! The methods that must keep one name so that types go on satisfying their interfaces.
//!
//! Asked at an interface's method, gopls renames only the implementations in packages that import the interface. Asked
//! at an implementation, it refuses if any package assigns the type to the interface.

use crate::base::deadline::{Outcome, unless_refused};
use crate::extension::{Lookup, SymbolRef};
use crate::lsp::{Feature, method};

pub(super) fn renamed_together(lookup: &Lookup<'_>, symbol: &SymbolRef, new_name: &str) -> Outcome<Vec<SymbolRef>> {
    let mut family = vec![symbol.clone()];
    let mut next = 0;
    while let Some(member) = family.get(next).cloned() {
        next += 1;
        if !is_tied(lookup, &member, new_name)? {
            continue;
        }
        let others = unless_refused(lookup.locations(method::IMPLEMENTATION, &member.path, member.offset))?;
        for place in others.iter().flatten().filter(|place| lookup.files.info(&place.path).is_some()) {
            if !family.iter().any(|known| place.is_at(&known.path, known.offset)) {
                family.extend(SymbolRef::at(lookup.files, place).filter(|other| other.name == symbol.name));
            }
        }
    }
    Ok(family.split_off(1))
}

/// Whether it is an interface's method, or one that cannot be renamed alone.
fn is_tied(lookup: &Lookup<'_>, symbol: &SymbolRef, new_name: &str) -> Outcome<bool> {
    let outline = lookup.outline(&symbol.path)?;
    let is_method = outline.declared_at(symbol.offset).is_some_and(|it| it.is_callable() && !it.scope.is_empty());
    if !is_method || !lookup.supports(Feature::Implementations) {
        return Ok(false);
    }
    if outline.within(symbol.offset).is_some_and(|owner| owner.kind == "interface") {
        return Ok(true);
    }
    Ok(unless_refused(lookup.server.rename(&symbol.path, symbol.offset, new_name))?.is_none())
}
