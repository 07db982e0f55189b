//! Every use of a symbol.

use crate::analysis::navigation::{self, with_lookup};
use crate::analysis::resolve::{self, Question};
use crate::analysis::uses::Search;
use crate::analysis::{Context, places};
use crate::api::{Page, Place, Target};
use crate::base::deadline::Outcome;
use crate::lsp::Feature;

pub(crate) fn references(cx: &Context<'_>, target: &Target) -> Outcome<Page<Place>> {
    let target = resolve::one(cx, target, Question::Any)?;
    let (mut search, mut found) = with_lookup(cx, &target.project, &target.symbol.path, |lookup| {
        navigation::require(lookup, Feature::References)?;
        let search = Search::of_target(cx, lookup, &target)?;
        let found = places::with_containers(cx, lookup, search.found.clone())?;
        Ok((search, found))
    })?;
    search.report_implicit_calls(cx);
    search.finish(cx, |lookup, uses| {
        found.extend(places::with_containers(cx, lookup, uses)?);
        Ok(())
    })?;
    places::page(cx, found)
}
