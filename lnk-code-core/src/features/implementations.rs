//! What implements an interface, or one of its methods.

use std::collections::HashSet;

use crate::analysis::navigation::{self, with_lookup};
use crate::analysis::resolve::{self, Question};
use crate::analysis::uses::Search;
use crate::analysis::{Context, coverage, places};
use crate::api::{Page, Place, Target};
use crate::base::deadline::{Outcome, unless_refused};
use crate::extension::{Declaration, FilePosition, Lookup, SymbolRef, names};
use crate::languages::LANGUAGES;
use crate::lsp::Feature;

pub(crate) fn implementations(cx: &Context<'_>, target: &Target) -> Outcome<Page<Place>> {
    let target = resolve::one(cx, target, Question::Implementations)?;
    let symbol = &target.symbol;
    let (mut search, own, mut found) = with_lookup(cx, &target.project, &symbol.path, |lookup| {
        navigation::require(lookup, Feature::Implementations)?;
        let mut search = Search::of_target(cx, lookup, &target)?;
        let own = match symbol.declaration {
            Some(_) => vec![FilePosition::at(cx.files, &symbol.path, symbol.offset)?],
            None => lookup.definitions(&symbol.path, symbol.offset)?,
        };
        let mut found = lookup.navigator.implementations(lookup, symbol)?;
        if found.is_empty() {
            coverage::require_symbol(cx, lookup, symbol)?;
        }
        add_written_implementations(lookup, &search, &mut found)?;
        // Some servers count a class among its own implementations.
        found.retain(|place| !place.is_among(&own));
        account_for_subtypes(cx, lookup, &mut search, &found)?;
        Ok((search, own, places::with_containers(cx, lookup, found)?))
    })?;
    search.finish(cx, |lookup, uses| {
        let mut theirs = from_uses(lookup, &uses)?;
        theirs.retain(|place| !place.is_among(&own));
        found.extend(places::with_containers(cx, lookup, theirs)?);
        Ok(())
    })?;
    places::page(cx, found)
}

/// A server leaves out what is in inactive code. An outline lists that, with the interface that it names.
fn add_written_implementations(lookup: &Lookup<'_>, search: &Search, found: &mut Vec<FilePosition>) -> Outcome<()> {
    let Some((_, own)) = search.identity.declaration.as_ref().filter(|(_, own)| own.interface.is_none()) else {
        return Ok(());
    };
    let is_member = own.kind != "interface";
    let interface = if is_member { own.scope.last() } else { Some(&own.name) };
    for place in search.found.iter().filter(|place| LANGUAGES.of(&place.path).inactive_code().is_some()) {
        let Some(offset) = place.offset else { continue };
        let is_written_here = |it: &&Declaration| {
            let is_here =
                if is_member { it.at == offset } else { it.is_group && (it.extent.start..it.at).contains(&offset) };
            is_here && it.interface.as_ref().is_some_and(|written| names::split(written).last() == interface)
        };
        let outline = lookup.outline(&place.path)?;
        let Some(written) = outline.declarations.iter().find(is_written_here) else { continue };
        let is_it =
            |it: &FilePosition| it.path == place.path && it.offset.is_some_and(|at| written.extent.contains(&at));
        if !found.iter().any(is_it) {
            found.push(FilePosition::at(lookup.files, &place.path, written.at)?);
        }
    }
    Ok(())
}

/// A file that declares a subtype of a subtype need only contain the name of its parent. Where interfaces are implicit,
/// it need only contain the names of their methods.
fn account_for_subtypes(
    cx: &Context<'_>,
    lookup: &Lookup<'_>,
    search: &mut Search,
    found: &[FilePosition],
) -> Outcome<()> {
    let Some((file, own)) = search.identity.declaration.clone().filter(|(_, own)| own.is_type()) else { return Ok(()) };
    if LANGUAGES.of(&file).entry().syntax.implicit_interfaces {
        let outline = lookup.outline(&file)?;
        if let Some(method) = outline.declarations.iter().find(|it| it.is_callable() && it.scope == own.path()) {
            search.include_name(cx, lookup, &method.name, &FilePosition::at(cx.files, &file, method.at)?)?;
        }
        return Ok(());
    }
    for place in found {
        let outline = lookup.outline(&place.path)?;
        if let Some(subtype) = place.offset.and_then(|at| outline.declared_at(at)).filter(|it| it.is_type()) {
            search.include_name(cx, lookup, &subtype.name, place)?;
        }
    }
    Ok(())
}

/// Another project's server is asked at one use of each name, since it may not have the declaration among its files.
fn from_uses(lookup: &Lookup<'_>, uses: &[FilePosition]) -> Outcome<Vec<FilePosition>> {
    let mut asked = HashSet::new();
    let mut found = Vec::new();
    for symbol in uses.iter().filter_map(|place| SymbolRef::at(lookup.files, place)) {
        if lookup.supports(Feature::Implementations) && asked.insert(symbol.name.clone()) {
            found.extend(unless_refused(lookup.navigator.implementations(lookup, &symbol))?.unwrap_or_default());
        }
    }
    Ok(found)
}
