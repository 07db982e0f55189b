//! Where a function is called, and where its callers are.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

use crate::analysis::navigation::{self, with_lookup};
use crate::analysis::resolve::{self, Question, Resolved};
use crate::analysis::uses::Search;
use crate::analysis::{Context, coverage, mentions, places};
use crate::api::{Page, Place, Target};
use crate::base::deadline::{Outcome, unless_refused};
use crate::base::error::{Error, ErrorKind};
use crate::base::gap::{Gap, GapKind};
use crate::base::limits;
use crate::base::text::{inline, word_at};
use crate::extension::{Declaration, FilePosition, Lookup, SymbolRef};
use crate::languages::LANGUAGES;
use crate::lsp::Feature;
use crate::lsp::proto::{CallItem, IncomingCall, Location};
use crate::pool::Project;

/// A function whose callers are sought.
struct Callee {
    /// `None` if the server points at no name, as it does for the top level of a file.
    symbol: Option<SymbolRef>,
    /// `None` unless a server has named it as a caller.
    item: Option<CallItem>,
}

/// The calls at one depth, and the functions that make them.
#[derive(Default)]
struct Level {
    calls: Vec<FilePosition>,
    callers: Vec<(FilePosition, Callee)>,
}

pub(crate) fn callers(cx: &Context<'_>, target: &Target) -> Outcome<Page<Place>> {
    let Resolved { project, symbol } = resolve::one(cx, target, Question::Callers)?;
    let mut visited = HashSet::from([FilePosition::at(cx.files, &symbol.path, symbol.offset)?.key()]);
    let mut callees = BTreeMap::from([(project, vec![Callee { symbol: Some(symbol), item: None }])]);
    let (mut calls, mut listed) = (Vec::new(), HashSet::new());
    for depth in 1..=cx.options.depth {
        let mut level = Level::default();
        for (project, callees) in std::mem::take(&mut callees) {
            level.add_project(cx, &project, &callees, depth == 1)?;
        }
        FilePosition::sort_and_dedup(&mut level.calls);
        calls.extend(level.calls.into_iter().filter(|call| listed.insert(call.key())).map(|call| (depth, call)));
        for (place, caller) in level.callers.into_iter().filter(|(place, _)| visited.insert(place.key())) {
            if let Some(project) = mentions::navigating_project(cx, &place.path) {
                callees.entry(project).or_default().push(caller);
            }
        }
        if visited.len() > limits::CALLERS && depth < cx.options.depth {
            let most = limits::CALLERS;
            let reason =
                format!("more than {most} callers by depth {depth}, so none deeper were sought: ask about one of them");
            cx.gap(Gap::new(GapKind::Limit, reason));
            break;
        }
    }
    cx.options.page(calls).try_map(|(depth, call)| Ok(Place { depth: Some(depth), ..places::place(cx, call) }))
}

impl Level {
    /// Adds the calls of some functions of one project, wherever they are.
    fn add_project(&mut self, cx: &Context<'_>, project: &Project, callees: &[Callee], is_first: bool) -> Outcome<()> {
        let Some(first) = callees.iter().find_map(|callee| callee.symbol.as_ref()) else { return Ok(()) };
        let searches = with_lookup(cx, project, &first.path, |lookup| {
            navigation::require(lookup, Feature::Callers)?;
            let mut searches = Vec::new();
            for callee in callees {
                let Some(symbol) = callee.symbol.clone() else { continue };
                let target = Resolved { project: project.clone(), symbol };
                let search = if is_first { Search::of_target } else { Search::run }(cx, lookup, &target)?;
                let items = call_items(lookup, &target.symbol, callee.item.as_ref())?;
                if is_first {
                    require_function(cx, lookup, &target.symbol, &items)?;
                    search.report_implicit_calls(cx);
                }
                self.add_calls(cx, lookup, &items, &search.found)?;
                searches.push(search);
            }
            Ok(searches)
        })?;
        for mut search in searches {
            search.finish(cx, |lookup, uses| self.add_calls(cx, lookup, &[], &uses))?;
        }
        Ok(())
    }

    /// A call hierarchy leaves out calls through an alias and in inactive code, so the `uses` make up for it.
    fn add_calls(
        &mut self,
        cx: &Context<'_>,
        lookup: &Lookup<'_>,
        items: &[CallItem],
        uses: &[FilePosition],
    ) -> Outcome<()> {
        let mut calls = Vec::new();
        let mut spans = BTreeMap::<_, Vec<Range<usize>>>::new();
        for item in items {
            for call in incoming_calls(lookup, item)? {
                let file = &call.from.location.path;
                if let Ok(map) = lookup.server.positions(file) {
                    spans.entry(file.clone()).or_default().extend(call.spans.iter().map(|&span| map.range(span)));
                }
                calls.extend(positions_of(lookup, &call));
                // A caller whose file is gone has no position.
                for place in lookup.convert(vec![call.from.location.clone()]) {
                    let name = LANGUAGES.of(file).split_name(&call.from.name).pop();
                    let symbol =
                        SymbolRef::at(cx.files, &place).map(|it| SymbolRef { name: name.unwrap_or(it.name), ..it });
                    let symbol = symbol.filter(|_| !call.from.is_file());
                    self.callers.push((place, Callee { symbol, item: Some(call.from.clone()) }));
                }
            }
        }
        for place in uses {
            let Some(offset) = place.offset else { continue };
            let is_listed = spans.get(&place.path).is_some_and(|spans| spans.iter().any(|it| it.contains(&offset)));
            if is_listed || !is_call(lookup, place, offset)? {
                continue;
            }
            calls.push(FilePosition { container: None, ..place.clone() });
            if let Some(caller) = lookup.outline(&place.path)?.within(offset).filter(|it| it.is_callable()) {
                let callee = Callee { symbol: Some(SymbolRef::declared_in(&place.path, caller)), item: None };
                self.callers.push((FilePosition::at(cx.files, &place.path, caller.at)?, callee));
            }
        }
        for call in calls {
            self.calls.push(places::with_container(lookup, call)?);
        }
        Ok(())
    }
}

fn call_items(lookup: &Lookup<'_>, symbol: &SymbolRef, known: Option<&CallItem>) -> Outcome<Vec<CallItem>> {
    if let Some(item) = known {
        return Ok(vec![item.clone()]);
    }
    let prepare = || lookup.server.prepare_call_hierarchy(&symbol.path, symbol.offset);
    Ok(unless_refused(lookup.with_document(&symbol.path, prepare))?.unwrap_or_default())
}

fn require_function(cx: &Context<'_>, lookup: &Lookup<'_>, symbol: &SymbolRef, items: &[CallItem]) -> Outcome<()> {
    if !items.is_empty() || symbol.declaration.as_ref().is_some_and(Declaration::is_callable) {
        return Ok(());
    }
    coverage::require_symbol(cx, lookup, symbol)?;
    let message =
        format!("{} knows no function `{}` there: use references", lookup.server_name(), inline(&symbol.name));
    Err(Error::new(ErrorKind::InvalidArgument, message).into())
}

/// Whether arguments follow the name, and it is not being declared.
fn is_call(lookup: &Lookup<'_>, place: &FilePosition, offset: usize) -> Outcome<bool> {
    let source = lookup.files.read(&place.path)?;
    let after = word_at(source.text(), offset).map_or("", |word| &source.text()[word.end..]);
    if !after.starts_with('(') && !after.starts_with("::<") {
        return Ok(false);
    }
    let is_declared = lookup.outline(&place.path)?.declared_at(offset).is_some();
    Ok(!is_declared && !place.is_among(&lookup.definitions(&place.path, offset)?))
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
