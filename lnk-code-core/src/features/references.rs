//! Every use of a symbol.

use crate::analysis::{Context, coverage, navigation, places, resolve};
use crate::api::{Page, Place, Target};
use crate::base::deadline::Outcome;
use crate::lsp::Feature;

pub(crate) fn references(cx: &Context<'_>, target: &Target) -> Outcome<Page<Place>> {
    resolve::with_target(cx, target, |lookup, target| {
        navigation::require(lookup, Feature::References)?;
        let (found, _) = coverage::references(cx, lookup, target)?;
        places::page(cx, lookup, found)
    })
}
