//! Where is this defined?

use serde_json::json;

use super::inquiry::Inquiry;
use super::mentions::Needle;
use super::outline::Declared;
use super::sites::Site;
use super::target::Spot;
use super::visit::Visit;
use crate::call::Outcome;
use crate::findings::{Page, Place};
use crate::language::known_language;
use crate::lsp::method;
use crate::question::Target;

pub(crate) fn ask(inquiry: &Inquiry<'_>, target: &Target) -> Outcome<Page<Place>> {
    let mut sites = Vec::new();
    for spot in inquiry.resolve_all(target)? {
        sites.extend(match &spot.declared {
            Some(declared) => of_declaration(inquiry, &spot, declared)?,
            None => inquiry.visit(&spot.project, &spot.path, |visit| follow(visit, &spot))?,
        });
    }
    sites.sort();
    sites.dedup_by(|a, b| (&a.path, a.position) == (&b.path, b.position));
    inquiry.options.page(sites).try_map(|site| Ok(inquiry.place(site)))
}

/// A declaration is its own definition: from a trait's implementation, say, a server would lead away from it.
fn of_declaration(inquiry: &Inquiry<'_>, spot: &Spot, declared: &Declared) -> Outcome<Vec<Site>> {
    let own = Site { within: declared.container(&spot.path), ..inquiry.site_at(&spot.path, spot.offset)? };
    let is_prototype = declared.is_prototype(&spot.path, inquiry.source(&spot.path)?.text());
    // Of a getter and its setter, or of overloads, a Python outline may list only the last.
    let may_have_twins = known_language(&spot.path) == Some("python") && declared.is_callable();
    if !is_prototype && !may_have_twins {
        return Ok(vec![own]);
    }
    inquiry.visit(&spot.project, &spot.path, |visit| {
        let mut sites = Vec::new();
        for site in if visit.offers("definitionProvider") { follow(visit, spot)? } else { Vec::new() } {
            let Some(offset) = site.offset else { continue };
            let is_wanted = if is_prototype {
                // A virtual method leads to its overrides.
                let outline = visit.outline(&site.path)?;
                outline.declared_at(offset).is_some_and(|other| other.scope.last() == declared.scope.last())
            } else {
                site.path == spot.path && site.within == own.within
            };
            sites.extend(is_wanted.then(|| Site { within: own.within.clone(), ..site }));
        }
        sites.extend((sites.is_empty() || !is_prototype).then_some(own));
        Ok(sites)
    })
}

fn follow(visit: &Visit<'_>, spot: &Spot) -> Outcome<Vec<Site>> {
    visit.require("definitionProvider", "definitions")?;
    if visit.session.known.indexes_on_open {
        visit.cover(&visit.inquiry.mentions(visit.project, &Needle::Name(spot.name.clone()))?)?;
    }
    let sites = visit.unless_nameless(visit.locate(method::DEFINITION, &spot.path, spot.offset, &json!({})))?;
    if sites.is_empty() && spot.declared.is_none() {
        visit.doubt_emptiness(spot)?;
        visit.inquiry.note(visit.no_symbol(spot)?);
    }
    sites.into_iter().map(|site| visit.placed_within(site)).collect()
}
