//! A symbol's signature and docs.

use crate::analysis::{Context, coverage, navigation, resolve};
use crate::api::{Hover, Target};
use crate::base::deadline::Outcome;
use crate::base::limits;
use crate::base::text::clip;
use crate::lsp::Feature;

pub(crate) fn hover(cx: &Context<'_>, target: &Target) -> Outcome<Hover> {
    resolve::with_target(cx, target, |lookup, target| {
        navigation::require(lookup, Feature::Hover)?;
        let symbol = &target.symbol;
        let text = lookup.unless_no_symbol(lookup.server.hover(&symbol.path, symbol.offset))?;
        if text.trim().is_empty() {
            coverage::require_symbol(cx, lookup, symbol)?;
        }
        Ok(Hover { text: clip(text.trim(), limits::HOVER_CHARS) })
    })
}
