//! What implements an interface, or one of its methods.

use crate::analysis::{Context, coverage, navigation, places, resolve};
use crate::api::{Page, Place, Target};
use crate::base::deadline::Outcome;
use crate::extension::FilePosition;
use crate::lsp::Feature;

pub(crate) fn implementations(cx: &Context<'_>, target: &Target) -> Outcome<Page<Place>> {
    resolve::with_target(cx, target, |lookup, target| {
        navigation::require(lookup, Feature::Implementations)?;
        coverage::cover_uses(cx, lookup, target)?;
        let symbol = &target.symbol;
        let own = match symbol.declaration {
            Some(_) => vec![FilePosition::at(cx.files, &symbol.path, symbol.offset)?],
            None => lookup.definitions(&symbol.path, symbol.offset)?,
        };
        let mut found = lookup.navigator.implementations(lookup, symbol)?;
        if found.is_empty() {
            coverage::require_symbol(cx, lookup, symbol)?;
        }
        // Some servers count a class among its own implementations.
        found.retain(|place| !place.is_among(&own));
        found.sort();
        places::page(cx, lookup, found)
    })
}
