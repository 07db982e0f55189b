//! Works out the changes that give a symbol another name.
//!
//! The server makes the edit, since it knows what a shorthand or a file needs. The name is then replaced wherever the
//! search for uses found more, and in what must change together with the symbol.

mod conflicts;
mod leftovers;

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use self::leftovers::Leftovers;
use super::diff::FileChange;
use super::navigation::{self, with_lookup};
use super::resolve::Resolved;
use super::uses::Search;
use super::{Context, edit};
use crate::base::deadline::{Interrupt, Outcome};
use crate::base::error::{Error, ErrorKind};
use crate::base::text::{inline, word_at};
use crate::extension::{FilePosition, Lookup, SymbolRef};
use crate::languages::LANGUAGES;
use crate::lsp::Feature;
use crate::lsp::proto::{EditStep, WorkspaceEdit};

/// For each file, the ranges of its present text that are replaced.
#[derive(Default)]
struct Replaced(BTreeMap<PathBuf, Vec<Range<usize>>>);

/// The part of a rename that the symbol's own server gives.
struct OwnPart {
    changes: Vec<FileChange>,
    replaced: Replaced,
    /// The symbol's comes first.
    searches: Vec<Search>,
    leftovers: Leftovers,
}

/// `target` is a declaration.
pub(crate) fn changes(cx: &Context<'_>, target: &Resolved, new_name: &str) -> Outcome<Vec<FileChange>> {
    let old_name = &target.symbol.name;
    let OwnPart { mut changes, mut replaced, mut searches, leftovers } =
        with_lookup(cx, &target.project, &target.symbol.path, |lookup| in_own_project(cx, lookup, target, new_name))?;
    for search in &mut searches {
        let declaration = search.identity.declaration.clone();
        search.finish(cx, |lookup, mut uses| {
            uses.retain(|place| is_written(lookup, place, old_name) && !replaced.0.contains_key(&place.path));
            conflicts::refuse_capture(lookup, declaration.as_ref(), &uses, new_name)?;
            let mut edit = WorkspaceEdit::default();
            replaced.add_uses(lookup, &mut edit, &uses, new_name)?;
            changes.extend(edit::changes(lookup, &edit)?);
            Ok(())
        })?;
    }
    leftovers.report(cx, &searches[0].ledgers[0], &replaced)?;
    let alias = format!("{new_name} as {old_name}");
    if changes.iter().filter_map(|change| change.after.as_ref()).any(|(_, text)| text.contains(&alias)) {
        let name = inline(old_name);
        cx.note(format!("A re-export keeps `{name}` as an alias, so the files that import it there are unchanged."));
    }
    Ok(changes)
}

fn in_own_project(cx: &Context<'_>, lookup: &Lookup<'_>, target: &Resolved, new_name: &str) -> Outcome<OwnPart> {
    navigation::require(lookup, Feature::Rename)?;
    let symbol = &target.symbol;
    conflicts::refuse_keyword(lookup, symbol, new_name)?;
    let relatives = LANGUAGES.of(&symbol.path).renamed_together(lookup, symbol, new_name)?;
    for declared in relatives.iter().chain([symbol]) {
        conflicts::refuse_clash(lookup, declared, new_name)?;
    }

    let search = Search::of_target(cx, lookup, target)?;
    let mut added = search.probed.clone();
    let mut searches = vec![search];
    if !relatives.is_empty() {
        for relative in &relatives {
            let relative = Resolved { symbol: relative.clone(), project: target.project.clone() };
            searches.push(Search::run(cx, lookup, &relative)?);
        }
        added.extend(uses_of_family(lookup, symbol, &relatives, &searches)?);
        let count = relatives.len();
        cx.note(format!("The diff also renames the declarations that must match it: {count}."));
    }
    added.retain(|place| is_written(lookup, place, &symbol.name));

    let search = &searches[0];
    let mut edit = match lookup.navigator.rename(lookup, symbol, new_name, &search.found) {
        // It would not rename one of a family alone, or does not know the file.
        Err(Interrupt::Refused(_)) if added.iter().any(|place| place.is_at(&symbol.path, symbol.offset)) => {
            WorkspaceEdit::default()
        }
        outcome => outcome?,
    };
    let mut replaced = Replaced::by(lookup, &edit);
    replaced.add_uses(lookup, &mut edit, &added, new_name)?;
    let changes = edit::changes(lookup, &edit)?;
    if changes.is_empty() {
        let server = lookup.server_name();
        return Err(refusal(format!(
            "{server} finds nothing to rename there: aim at a name that this project declares"
        )));
    }
    let mut renamed = search.found.clone();
    renamed.retain(|place| place.offset.is_some_and(|offset| replaced.covers(&place.path, offset)));
    conflicts::refuse_capture(lookup, search.identity.declaration.as_ref(), &renamed, new_name)?;
    let leftovers = Leftovers::in_searched_files(lookup, symbol, search, &replaced)?;
    Ok(OwnPart { changes, replaced, searches, leftovers })
}

/// The declarations of a symbol and its relatives, with their uses. A server's references to a method may take in the
/// calls of any interface that it happens to satisfy, so each must lead back to one of the declarations.
fn uses_of_family(
    lookup: &Lookup<'_>,
    symbol: &SymbolRef,
    relatives: &[SymbolRef],
    searches: &[Search],
) -> Outcome<Vec<FilePosition>> {
    let mut family = Vec::new();
    for member in relatives.iter().chain([symbol]) {
        family.push(FilePosition::at(lookup.files, &member.path, member.offset)?);
    }
    let mut candidates: Vec<FilePosition> = searches.iter().flat_map(|search| search.found.clone()).collect();
    FilePosition::sort_and_dedup(&mut candidates);
    let mut uses = family.clone();
    for place in candidates {
        let Some(offset) = place.offset else { continue };
        let definitions = lookup.definitions(&place.path, offset)?;
        let is_own = |it: &FilePosition| it.is_among(&family) || it.is_among(std::slice::from_ref(&place));
        if definitions.is_empty() || definitions.iter().any(is_own) {
            uses.push(place);
        }
    }
    Ok(uses)
}

/// Whether a use in one of the project's files has this name, and not an alias.
fn is_written(lookup: &Lookup<'_>, place: &FilePosition, name: &str) -> bool {
    lookup.files.info(&place.path).is_some() && SymbolRef::at(lookup.files, place).is_some_and(|it| it.name == name)
}

fn refusal(message: String) -> Interrupt {
    Error::new(ErrorKind::InvalidArgument, message).into()
}

impl Replaced {
    fn by(lookup: &Lookup<'_>, edit: &WorkspaceEdit) -> Replaced {
        let mut replaced = Replaced::default();
        for step in &edit.0 {
            if let EditStep::Edit { path, edits } = step
                && let Ok(map) = lookup.server.positions(path)
            {
                replaced.0.entry(path.clone()).or_default().extend(edits.iter().map(|edit| map.range(edit.span)));
            }
        }
        replaced
    }

    fn covers(&self, file: &Path, offset: usize) -> bool {
        self.0.get(file).is_some_and(|ranges| ranges.iter().any(|range| (range.start..=range.end).contains(&offset)))
    }

    /// Makes the edit replace the names at these places too, unless it does.
    fn add_uses(
        &mut self,
        lookup: &Lookup<'_>,
        edit: &mut WorkspaceEdit,
        uses: &[FilePosition],
        new_name: &str,
    ) -> Outcome<()> {
        for place in uses {
            let map = lookup.server.positions(&place.path)?;
            let Some(word) = place.offset.and_then(|offset| word_at(map.source.text(), offset)) else { continue };
            if !self.covers(&place.path, word.start) {
                edit.replace(&place.path, map.span(word.clone()), new_name);
                self.0.entry(place.path.clone()).or_default().push(word);
            }
        }
        Ok(())
    }
}
