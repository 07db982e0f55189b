//! Where is this defined?

use serde_json::json;

use super::inquiry::Inquiry;
use super::mentions::Needle;
use super::sites::Site;
use super::target::Spot;
use super::visit::Visit;
use crate::call::Outcome;
use crate::findings::{Page, Place};
use crate::lsp::method;
use crate::question::Target;

pub(crate) fn ask(inquiry: &Inquiry<'_>, target: &Target) -> Outcome<Page<Place>> {
    let mut sites = Vec::new();
    for spot in inquiry.resolve_all(target)? {
        match &spot.declared {
            Some(declared) => {
                sites.push(Site { within: declared.container(&spot.path), ..inquiry.site_at(&spot.path, spot.offset)? })
            }
            None => sites.extend(inquiry.visit(&spot.project, &spot.path, |visit| follow(visit, &spot))?),
        }
    }
    sites.sort();
    sites.dedup();
    inquiry.options.page(sites).try_map(|site| Ok(inquiry.place(site)))
}

fn follow(visit: &Visit<'_>, spot: &Spot) -> Outcome<Vec<Site>> {
    visit.require("definitionProvider", "definitions")?;
    if visit.session.known.indexes_on_open {
        visit.cover(&visit.inquiry.mentions(visit.project, &Needle::Name(spot.name.clone()))?)?;
    }
    let sites = visit.locate(method::DEFINITION, &spot.path, spot.offset, &json!({}))?;
    if sites.is_empty() {
        visit.doubt_emptiness(spot)?;
    }
    sites.into_iter().map(|site| visit.placed_within(site)).collect()
}
