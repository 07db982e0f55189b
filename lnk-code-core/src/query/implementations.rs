//! What implements this?

use serde_json::json;

use super::inquiry::Inquiry;
use super::mentions::Needle;
use crate::call::Outcome;
use crate::findings::{Page, Place};
use crate::lsp::method;
use crate::question::Target;
use crate::text::word_at;

pub(crate) fn ask(inquiry: &Inquiry<'_>, target: &Target) -> Outcome<Page<Place>> {
    let spot = inquiry.resolve(target)?;
    inquiry.visit(&spot.project, &spot.path, |visit| {
        visit.require("implementationProvider", "implementations")?;
        visit.cover_linked_uses(&spot)?;
        let own = match spot.declared {
            Some(_) => vec![inquiry.site_at(&spot.path, spot.offset)?],
            None => visit.definitions(&spot.path, spot.offset)?,
        };
        let mut covered = vec![spot.name.clone()];
        loop {
            let mut sites =
                visit.unless_nameless(visit.locate(method::IMPLEMENTATION, &spot.path, spot.offset, &json!({})))?;
            if sites.is_empty() {
                visit.require_symbol(&spot)?;
            }
            // Some servers count a class among its own implementations.
            sites.retain(|site| !own.iter().any(|own| (&own.path, own.position) == (&site.path, site.position)));
            // A subclass of a subclass need not spell the target's name, only its parent's.
            let count = covered.len();
            for site in sites.iter().filter(|_| visit.session.known.needs_open) {
                let (Some(offset), Ok(source)) = (site.offset, inquiry.source(&site.path)) else { continue };
                let name = word_at(source.text(), offset).map(|word| source.text()[word].to_owned());
                if let Some(name) = name.filter(|name| !covered.contains(name)) {
                    visit.cover(&inquiry.mentions(visit.project, &Needle::Name(name.clone()))?)?;
                    covered.push(name);
                }
            }
            if covered.len() == count {
                return visit.places(sites);
            }
        }
    })
}
