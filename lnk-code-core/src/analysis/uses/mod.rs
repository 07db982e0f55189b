//! Finds every use of a symbol.
//!
//! It begins with the server's references. Those leave out aliases, inactive code, files outside the build and other
//! projects. There, each mention of the name is probed: it is a use if `textDocument/definition` leads from it to the
//! symbol. A file with a mention that cannot be settled so is a gap.

mod identity;
mod inactive_code;
mod other_projects;
mod probe;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

pub(crate) use self::identity::{Identity, Meaning};
use super::coverage::{self, SearchLedger};
use super::resolve::Resolved;
use super::{Context, mentions, plan};
use crate::base::deadline::Outcome;
use crate::base::gap::{Gap, GapKind};
use crate::base::text::inline;
use crate::extension::{Alias, FilePosition, Lookup, UseSearch};
use crate::languages::LANGUAGES;
use crate::lsp::Feature;

/// A search that has been run in the symbol's own project. It has reported no file until it is [finished](Self::finish).
#[must_use]
pub(crate) struct Search {
    target: Resolved,
    pub(crate) identity: Identity,
    /// In order, with the declaration.
    pub(crate) found: Vec<FilePosition>,
    /// Those of them that the server's references lack.
    pub(crate) probed: Vec<FilePosition>,
    /// One for the symbol's name, and then one for each other name that leads to it.
    pub(crate) ledgers: Vec<SearchLedger>,
    /// Whether the caller asked about this symbol, and not about one that led to it.
    is_asked_for: bool,
}

impl Search {
    /// For the symbol that the caller named.
    pub(crate) fn of_target(cx: &Context<'_>, lookup: &Lookup<'_>, target: &Resolved) -> Outcome<Search> {
        let search = Search { is_asked_for: true, ..Search::run(cx, lookup, target)? };
        if search.found.is_empty() && lookup.supports(Feature::References) {
            coverage::require_symbol(cx, lookup, &target.symbol)?;
        }
        Ok(search)
    }

    pub(crate) fn run(cx: &Context<'_>, lookup: &Lookup<'_>, target: &Resolved) -> Outcome<Search> {
        let symbol = &target.symbol;
        plan::report_unreadable_folders(cx, &target.project.root);
        let mut ledger = SearchLedger::open(cx, lookup, target, &symbol.name, &mentions::all(cx, &symbol.name)?)?;
        let found = references(lookup, target)?;
        coverage::report_blind_spot(cx, lookup)?;
        if !ledger.is_all_searched() && lookup.is_local(symbol)? {
            ledger.passed_over.retain(|(file, _)| *file == symbol.path);
            let SearchLedger { name, searched, passed_over, .. } = ledger;
            ledger = SearchLedger { name, searched, passed_over, ..SearchLedger::default() };
        }
        let mut identity = Identity::new(lookup, symbol, &found)?;
        let missed = LANGUAGES.of(&symbol.path).missed_uses(lookup, symbol, &found)?;
        identity.extend(&missed);
        let (target, probed, ledgers) = (target.clone(), Vec::new(), Vec::new());
        let mut search = Search { target, identity, found, probed, ledgers, is_asked_for: false };
        search.add_probed(missed);
        if symbol.name.is_empty() || !lookup.supports(Feature::References) {
            search.ledgers.push(ledger);
            return Ok(search);
        }
        // A server that passes over the symbol's own file may miss its uses in any other.
        let is_home_searched = ledger.passed_over.iter().all(|(file, _)| !search.identity.is_declared_in(file));
        // Asked at an alias, some give only the uses of the name behind it.
        let is_name_known =
            symbol.declaration.is_some() || search.found.iter().any(|it| it.is_at(&symbol.path, symbol.offset));
        search.settle(cx, lookup, ledger, !is_home_searched || !is_name_known)?;
        search.report_unlinked(cx, lookup)?;
        search.follow_aliases(cx, lookup)?;
        Ok(search)
    }

    /// Accounts too for the files that contain the name of what is declared at `place`, such as a subtype.
    pub(crate) fn include_name(
        &mut self,
        cx: &Context<'_>,
        lookup: &Lookup<'_>,
        name: &str,
        place: &FilePosition,
    ) -> Outcome<()> {
        self.identity.extend(std::slice::from_ref(place));
        if self.ledgers.iter().all(|ledger| ledger.name != name) {
            let ledger = SearchLedger::open(cx, lookup, &self.target, name, &mentions::all(cx, name)?)?;
            self.ledgers.push(ledger);
        }
        Ok(())
    }

    /// Leaves a gap if the language itself calls the symbol, at places that do not contain its name.
    pub(crate) fn report_implicit_calls(&self, cx: &Context<'_>) {
        if let Some((file, declaration)) = &self.identity.declaration
            && LANGUAGES.of(file).is_called_implicitly(declaration)
        {
            let name = inline(&declaration.name);
            let reason = format!(
                "the language calls `{name}` for an operator or a built-in, and no server finds those calls: ask for \
                 the references of its type"
            );
            cx.gap(Gap::new(GapKind::Unsupported, reason));
        }
    }

    /// Searches the other projects, passing the uses in each to `take`, and reports what was not searched.
    ///
    /// Call it once the first lookup has ended: a call that held two servers might wait for room that it takes itself.
    pub(crate) fn finish(
        &mut self,
        cx: &Context<'_>,
        take: impl FnMut(&Lookup<'_>, Vec<FilePosition>) -> Outcome<()>,
    ) -> Outcome<()> {
        other_projects::search(cx, &self.identity, &mut self.ledgers, take)?;
        for ledger in &self.ledgers {
            ledger.report_gaps(cx);
        }
        if let Some(ledger) = self.ledgers.first().filter(|_| self.is_asked_for) {
            ledger.report_notes(cx);
        }
        Ok(())
    }

    /// Probes the mentions of one name that the server's references may have missed, and keeps the ledger. In the
    /// searched files, those are `all`, or else the ones in inactive code.
    fn settle(&mut self, cx: &Context<'_>, lookup: &Lookup<'_>, mut ledger: SearchLedger, all: bool) -> Outcome<()> {
        // A file in which the server found a use was searched after all, as a fragment that another file includes is.
        ledger.not_searched.retain(|(file, _)| !self.found.iter().any(|place| place.path == *file));
        if all {
            let uses = probe::searched_files(lookup, &self.identity, &ledger, &self.found)?;
            self.add_probed(uses);
        }
        if !self.found.is_empty() {
            let uses = inactive_code::search(cx, lookup, &self.identity, &ledger, &self.found)?;
            self.add_probed(uses);
        }
        let uses = probe::passed_over_files(lookup, &self.identity, &mut ledger)?;
        self.add_probed(uses);
        self.ledgers.push(ledger);
        Ok(())
    }

    /// An alias may have aliases of its own, so this goes on until the uses give no new name.
    fn follow_aliases(&mut self, cx: &Context<'_>, lookup: &Lookup<'_>) -> Outcome<()> {
        let mut examined = HashSet::new();
        let mut followed = HashSet::from([(self.target.symbol.name.clone(), None)]);
        loop {
            let mut ledgers = Vec::new();
            for place in self.found.iter().filter(|place| examined.insert(place.key())) {
                let Some(offset) = place.offset else { continue };
                for alias in LANGUAGES.of(&place.path).aliases(lookup, &place.path, offset)? {
                    let key = (alias.name.clone(), alias.is_private.then(|| alias.file.clone()));
                    if alias.name == self.target.symbol.name || followed.contains(&key) {
                        continue;
                    }
                    if let Some(files) = self.files_that_may_use(cx, lookup, &alias)? {
                        followed.insert(key);
                        ledgers.push(SearchLedger::open(cx, lookup, &self.target, &alias.name, &files)?);
                    }
                }
            }
            if ledgers.is_empty() {
                return Ok(());
            }
            // Some servers follow aliases themselves, but only into the files that they have loaded.
            self.add(references(lookup, &self.target)?);
            for ledger in ledgers {
                self.settle(cx, lookup, ledger, true)?;
            }
        }
    }

    /// `None` if it only looks like an alias, as a cast does.
    fn files_that_may_use(
        &self,
        cx: &Context<'_>,
        lookup: &Lookup<'_>,
        alias: &Alias,
    ) -> Outcome<Option<Vec<PathBuf>>> {
        if alias.is_private {
            return Ok(Some(vec![alias.file.clone()]));
        }
        let is_alias = self.found.iter().any(|place| place.is_at(&alias.file, alias.offset))
            || self.identity.meaning(lookup, &alias.file, alias.offset)?.is_use();
        Ok(if is_alias { Some(mentions::all(cx, &alias.name)?.to_vec()) } else { None })
    }

    /// Finds the searched files whose imports lead to a copy of the symbol.
    fn report_unlinked(&self, cx: &Context<'_>, lookup: &Lookup<'_>) -> Outcome<()> {
        let (symbol, found) = (&self.target.symbol, &self.found);
        let Some(imports) = LANGUAGES.of(&symbol.path).imports().filter(|_| !found.is_empty()) else { return Ok(()) };
        let with_uses: HashSet<&Path> = found.iter().map(|place| &*place.path).collect();
        let searched = self.ledgers.iter().flat_map(|ledger| &ledger.searched).map(PathBuf::as_path);
        let (linked, silent): (Vec<_>, Vec<_>) = searched.partition(|file| with_uses.contains(file));
        if silent.is_empty() {
            return Ok(());
        }
        let unlinked = imports.unlinked_files(lookup, &UseSearch { symbol, found, linked, silent })?;
        if !unlinked.is_empty() && !lookup.is_local(symbol)? {
            for file in unlinked {
                coverage::not_searched(cx, &file, &symbol.name, &imports.cause());
            }
        }
        Ok(())
    }

    fn add_probed(&mut self, mut uses: Vec<FilePosition>) {
        uses.retain(|place| self.found.binary_search_by(|known| known.compare(place)).is_err());
        self.probed.extend_from_slice(&uses);
        self.add(uses);
    }

    fn add(&mut self, uses: Vec<FilePosition>) {
        self.found.extend(uses);
        FilePosition::sort_and_dedup(&mut self.found);
    }
}

fn references(lookup: &Lookup<'_>, target: &Resolved) -> Outcome<Vec<FilePosition>> {
    if !lookup.supports(Feature::References) {
        return Ok(Vec::new());
    }
    let mut found = lookup.navigator.references(lookup, &target.symbol)?;
    FilePosition::sort_and_dedup(&mut found);
    Ok(found)
}
