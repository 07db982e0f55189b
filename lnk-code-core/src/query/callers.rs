//! Who calls this, and who calls them?

use std::collections::HashSet;

use serde_json::{Value, json};

use super::inquiry::Inquiry;
use super::mentions::Needle;
use super::names;
use super::sites::Site;
use super::visit::Visit;
use crate::answer::Gap;
use crate::call::{Outcome, unless_refused};
use crate::error::{Error, ErrorKind};
use crate::findings::{Page, Place};
use crate::limits;
use crate::lsp::method;
use crate::lsp::types::{Location, Span, items, string};
use crate::question::Target;
use crate::text::inline;

pub(crate) fn ask(inquiry: &Inquiry<'_>, target: &Target) -> Outcome<Page<Place>> {
    let spot = inquiry.resolve(target)?;
    inquiry.visit(&spot.project, &spot.path, |visit| {
        visit.require("callHierarchyProvider", "callers")?;
        visit.cover_linked_uses(&spot)?;
        let prepared = unless_refused(visit.ask_at(method::PREPARE_CALLS, &spot.path, spot.offset, json!({})))?;
        let mut level = items(&prepared.unwrap_or_default()).to_vec();
        if level.is_empty() {
            visit.require_symbol(&spot)?;
            let message =
                format!("{} knows no function `{}` there: use references", visit.link.server.name, inline(&spot.name));
            return Err(Error::new(ErrorKind::InvalidArgument, message).into());
        }
        let identity = |item: &Value| Location::read(item).map(|location| (location.path, location.span.start));
        let mut seen: HashSet<_> = level.iter().map(identity).collect();
        let mut sites = Vec::new();
        for depth in 1..=inquiry.options.depth {
            let mut next = Vec::new();
            for callee in &level {
                let (calls, callers) = incoming(visit, callee, depth)?;
                sites.extend(calls);
                next.extend(callers.into_iter().filter(|caller| seen.insert(identity(caller))));
            }
            if seen.len() > limits::CALLERS && depth < inquiry.options.depth {
                inquiry.gap(Gap::new(format!(
                    "more than {} callers by depth {depth}, so none deeper were sought: ask about one of them",
                    limits::CALLERS
                )));
                break;
            }
            level = next;
        }
        sites.sort();
        let mut listed = HashSet::new();
        sites.retain(|site| listed.insert((site.path.clone(), site.position)));
        visit.places(sites)
    })
}

/// The calls of one function, and the functions that make them.
fn incoming(visit: &Visit<'_>, callee: &Value, depth: usize) -> Outcome<(Vec<Site>, Vec<Value>)> {
    let name = names::split(string(&callee["name"])).pop().unwrap_or_default();
    if depth > 1 {
        visit.report(&name, visit.cover(&visit.inquiry.mentions(visit.project, &Needle::Name(name.clone()))?)?);
    }
    let request = || visit.link.request(method::INCOMING_CALLS, json!({"item": callee}));
    let ask = || match Location::read(callee).filter(|location| visit.inquiry.source(&location.path).is_ok()) {
        Some(location) => visit.with_document(&location.path, request),
        None => request(),
    };
    let mut reply = ask()?;
    if visit.cover_doubted(items(&reply).iter().filter_map(|call| Some(Location::read(&call["from"])?.path)))? {
        reply = ask()?;
    }
    let (mut sites, mut callers) = (Vec::new(), Vec::new());
    for call in items(&reply) {
        let Some(caller) = Location::read(&call["from"]) else { continue };
        let mut spans: Vec<Span> = items(&call["fromRanges"]).iter().map(Span::read).collect();
        if spans.is_empty() {
            spans.push(caller.span);
        }
        let calls = visit.sites(spans.into_iter().map(|span| Location { span, ..caller.clone() }).collect());
        // A caller whose file is gone has no sites.
        callers.extend((!calls.is_empty()).then(|| call["from"].clone()));
        for site in calls {
            let within = site.offset.is_none().then(|| string(&call["from"]["name"]).to_owned());
            sites.push(Site { depth: Some(depth), within, ..site });
        }
    }
    Ok((sites, callers))
}
