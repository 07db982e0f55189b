//! Who uses this?

use serde_json::json;

use super::inquiry::Inquiry;
use super::misread::Rereader;
use super::sites::Site;
use super::target::Spot;
use super::visit::Visit;
use crate::call::Outcome;
use crate::findings::{Page, Place};
use crate::lsp::method;
use crate::question::Target;

pub(crate) fn ask(inquiry: &Inquiry<'_>, target: &Target) -> Outcome<Page<Place>> {
    let spot = inquiry.resolve(target)?;
    inquiry.visit(&spot.project, &spot.path, |visit| {
        visit.require("referencesProvider", "references")?;
        visit.places(visit.references(&spot)?)
    })
}

impl Visit<'_> {
    /// Every use, with a gap for whatever could not be searched.
    pub(super) fn references(&self, spot: &Spot) -> Outcome<Vec<Site>> {
        self.cover_uses(spot)?;
        let more = json!({"context": {"includeDeclaration": true}});
        let mut sites = self.unless_nameless(self.locate(method::REFERENCES, &spot.path, spot.offset, &more))?;
        if sites.is_empty() {
            self.require_symbol(spot)?;
        }
        if let Some(rereader) = Rereader::new(self, spot) {
            sites = rereader.references(&sites)?;
        }
        self.report_unlinked(spot, &sites)?;
        self.report_unseen(spot, &sites)?;
        Ok(sites)
    }
}
