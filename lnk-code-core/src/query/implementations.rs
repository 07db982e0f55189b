//! What implements this?

use std::collections::HashSet;
use std::path::Path;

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
        let mut sites = visit.implementations(&spot.path, spot.offset)?;
        if sites.is_empty() {
            visit.require_symbol(&spot)?;
        }
        if visit.session.known.needs_open {
            visit.add_descendants(&spot, &mut sites)?;
        }
        // Some servers count a class among its own implementations.
        sites.retain(|site| !own.iter().any(|own| (&own.path, own.position) == (&site.path, site.position)));
        sites.sort_by(|a, b| (&a.path, a.position).cmp(&(&b.path, b.position)));
        visit.places(sites)
    })
}

impl Visit<'_> {
    fn implementations(&self, file: &Path, offset: usize) -> Outcome<Vec<Site>> {
        self.unless_nameless(self.locate(method::IMPLEMENTATION, file, offset, &json!({})))
    }

    /// A subclass of a subclass need not spell the target's name, only its parent's, so its file may not be loaded yet.
    fn add_descendants(&self, spot: &Spot, sites: &mut Vec<Site>) -> Outcome<()> {
        let mut known: HashSet<_> = sites.iter().map(|site| (site.path.clone(), site.position)).collect();
        let (mut covered, mut level) = (HashSet::from([spot.name.clone()]), sites.clone());
        while !level.is_empty() {
            let (mut found, mut has_new_name) = (Vec::new(), false);
            for site in level {
                let (Some(offset), Ok(source)) = (site.offset, self.inquiry.source(&site.path)) else { continue };
                let name = word_at(source.text(), offset).map(|word| source.text()[word].to_owned());
                if let Some(name) = name.filter(|name| covered.insert(name.clone())) {
                    self.cover(&self.inquiry.mentions(self.project, &Needle::Name(name))?)?;
                    has_new_name = true;
                }
                // A server that indexes what is opened knows only each class's direct subclasses.
                if self.session.known.indexes_on_open {
                    found.extend(self.implementations(&site.path, offset)?);
                }
            }
            if has_new_name {
                found.extend(self.implementations(&spot.path, spot.offset)?);
            }
            found.retain(|site| known.insert((site.path.clone(), site.position)));
            sites.extend_from_slice(&found);
            level = found;
        }
        Ok(())
    }
}
