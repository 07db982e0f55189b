//! Where a function is called, and where its callers are.

use std::collections::HashSet;

use crate::analysis::resolve::{self, Resolved};
use crate::analysis::{Context, coverage, navigation, places};
use crate::api::{Page, Place, Target};
use crate::base::deadline::{Outcome, unless_refused};
use crate::base::error::{Error, ErrorKind};
use crate::base::gap::{Gap, GapKind};
use crate::base::limits;
use crate::base::text::inline;
use crate::extension::{FilePosition, Lookup};
use crate::languages::LANGUAGES;
use crate::lsp::Feature;
use crate::lsp::proto::{CallItem, IncomingCall, Location};

pub(crate) fn callers(cx: &Context<'_>, target: &Target) -> Outcome<Page<Place>> {
    resolve::with_target(cx, target, |lookup, target| {
        navigation::require(lookup, Feature::Callers)?;
        coverage::cover_uses(cx, lookup, target)?;
        let mut calls = all_calls(cx, lookup, target)?;
        calls.sort();
        let mut listed = HashSet::new();
        calls.retain(|(_, call)| listed.insert(call.key()));
        cx.options.page(calls).try_map(|(depth, call)| {
            Ok(Place { depth: Some(depth), ..places::place(cx, places::with_container(lookup, call)?) })
        })
    })
}

/// Each call with its depth, level by level.
fn all_calls(cx: &Context<'_>, lookup: &Lookup<'_>, target: &Resolved) -> Outcome<Vec<(usize, FilePosition)>> {
    let symbol = &target.symbol;
    let mut level =
        unless_refused(lookup.server.prepare_call_hierarchy(&symbol.path, symbol.offset))?.unwrap_or_default();
    if level.is_empty() {
        coverage::require_symbol(cx, lookup, symbol)?;
        let message =
            format!("{} knows no function `{}` there: use references", lookup.server_name(), inline(&symbol.name));
        return Err(Error::new(ErrorKind::InvalidArgument, message).into());
    }
    let key = |item: &CallItem| (item.location.path.clone(), item.location.span.start);
    let mut seen: HashSet<_> = level.iter().map(key).collect();
    let mut calls = Vec::new();
    for depth in 1..=cx.options.depth {
        for callee in std::mem::take(&mut level) {
            if depth > 1 {
                let name = LANGUAGES.of(&symbol.path).split_name(&callee.name).pop().unwrap_or_default();
                coverage::report_gaps(
                    cx,
                    &name,
                    &coverage::load_uses(cx, lookup, &target.project, &symbol.path, &name)?,
                );
            }
            for call in incoming_calls(lookup, &callee)? {
                let positions = positions_of(lookup, &call);
                // A caller whose file is gone has none.
                if !positions.is_empty() && seen.insert(key(&call.from)) {
                    level.push(call.from);
                }
                calls.extend(positions.into_iter().map(|position| (depth, position)));
            }
        }
        if seen.len() > limits::CALLERS && depth < cx.options.depth {
            let most = limits::CALLERS;
            let reason =
                format!("more than {most} callers by depth {depth}, so none deeper were sought: ask about one of them");
            cx.gap(Gap::new(GapKind::Limit, reason));
            break;
        }
    }
    Ok(calls)
}

fn incoming_calls(lookup: &Lookup<'_>, callee: &CallItem) -> Outcome<Vec<IncomingCall>> {
    let file = &callee.location.path;
    let ask = || match lookup.files.read(file) {
        Ok(_) => lookup.with_document(file, || lookup.server.incoming_calls(callee)),
        Err(_) => lookup.server.incoming_calls(callee),
    };
    let calls = ask()?;
    if lookup.reload_outdated(calls.iter().map(|call| &call.from.location.path))? { ask() } else { Ok(calls) }
}

fn positions_of(lookup: &Lookup<'_>, call: &IncomingCall) -> Vec<FilePosition> {
    let caller = &call.from.location;
    let mut locations: Vec<Location> = call.spans.iter().map(|&span| Location { span, ..caller.clone() }).collect();
    if locations.is_empty() {
        locations.push(caller.clone());
    }
    let mut positions = lookup.convert(locations);
    for position in &mut positions {
        // Where the file can be read, its outline gives a fuller name.
        position.container = position.offset.is_none().then(|| call.from.name.clone());
    }
    positions
}
