//! A symbol's signature and docs.

use crate::analysis::resolve::{self, Question};
use crate::analysis::{Context, coverage, navigation};
use crate::api::{Hover, Target};
use crate::base::deadline::Outcome;
use crate::base::limits;
use crate::base::text::clip;
use crate::lsp::Feature;

pub(crate) fn hover(cx: &Context<'_>, target: &Target) -> Outcome<Hover> {
    let target = resolve::one(cx, target, Question::Any)?;
    navigation::with_lookup(cx, &target.project, &target.symbol.path, |lookup| {
        navigation::require(lookup, Feature::Hover)?;
        let symbol = &target.symbol;
        let text = lookup.unless_no_symbol(lookup.server.hover(&symbol.path, symbol.offset))?;
        if text.trim().is_empty() {
            coverage::require_symbol(cx, lookup, symbol)?;
        }
        Ok(Hover { text: clip(text.trim(), limits::HOVER_CHARS) })
    })
}
