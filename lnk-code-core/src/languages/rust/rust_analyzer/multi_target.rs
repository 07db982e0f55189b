//! Works around a bug of rust-analyzer 1.95: in a package with several targets, a search for uses may analyze a file
//! in the wrong crate.
//!
//! The server searches each file once for every target of its package. In the wrong one, it sees no bodies, types or
//! macro calls: it misses uses there, and takes a local for the item that the local hides. `references` keeps one
//! analysis of each file, by chance, and `rename` merges them all. A request about one file always uses the right
//! crate, so we ask again for each file with `documentHighlight` and `definition`.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::path::Path;

use crate::base::deadline::Outcome;
use crate::base::text::{is_name_char, line_before, occurrences, word_at};
use crate::extension::{FilePosition, Lookup, Outline, SymbolRef};
use crate::lsp::method;
use crate::lsp::proto::{EditStep, WorkspaceEdit};

/// What one mention of the target's name means.
#[derive(PartialEq)]
enum Meaning {
    Target,
    /// The target and another symbol, as in the shorthand `Cart { total }`.
    Both,
    /// Another implementation of the same item of a trait, or that item.
    SameTraitItem,
    Other,
    Unknown,
}

pub(super) struct Corrector<'a, 'v> {
    lookup: &'a Lookup<'v>,
    symbol: &'a SymbolRef,
    definitions: OnceCell<Vec<FilePosition>>,
}

impl<'a, 'v> Corrector<'a, 'v> {
    pub(super) fn new(lookup: &'a Lookup<'v>, symbol: &'a SymbolRef) -> Self {
        Corrector { lookup, symbol, definitions: OnceCell::new() }
    }

    /// A file with a use is among those `found` in either crate, so only they are read again.
    pub(super) fn references(&self, found: &[FilePosition]) -> Outcome<Vec<FilePosition>> {
        let (name, mut places) = (self.name_among(found), Vec::new());
        for in_file in found.chunk_by(|a, b| a.path == b.path) {
            let file = &in_file[0].path;
            let claimed: Option<BTreeSet<usize>> = in_file.iter().map(|place| place.offset).collect();
            let Some(uses) = claimed.map(|claimed| self.uses_in(file, &name, &claimed)).transpose()?.flatten() else {
                places.extend_from_slice(in_file);
                continue;
            };
            for at in uses {
                places.push(FilePosition::at(self.lookup.files, file, at)?);
            }
        }
        Ok(places)
    }

    /// Takes out of a rename its edits of other symbols that have the target's name.
    pub(super) fn rename(&self, edit: &mut WorkspaceEdit, uses: &[FilePosition]) -> Outcome<()> {
        for step in &mut edit.0 {
            let EditStep::Edit { path, edits } = step else { continue };
            let Ok(map) = self.lookup.server.positions(path) else { continue };
            let text = map.source.text();
            let known: BTreeSet<_> = uses.iter().filter(|it| it.path == *path).filter_map(|it| it.offset).collect();
            for part in std::mem::take(edits) {
                let mention = word_at(text, map.range(part.span).start).map(|word| word.start);
                let is_of_other_symbol = match mention {
                    Some(at) if name_at(text, at) == self.symbol.name && !known.contains(&at) => {
                        self.meaning(path, at)? == Meaning::Other
                    }
                    _ => false,
                };
                if !is_of_other_symbol {
                    edits.push(part);
                }
            }
        }
        Ok(())
    }

    /// Asked at an alias, the server finds the uses of the name behind it.
    fn name_among(&self, found: &[FilePosition]) -> String {
        let written = |place: &FilePosition| {
            // A module is declared at the start of its file, whatever is there.
            let at = place.offset.filter(|&at| at > 0)?;
            Some(name_at(self.lookup.files.read(&place.path).ok()?.text(), at).to_owned())
        };
        let names = || found.iter().filter_map(written);
        let name = names().find(|name| *name == self.symbol.name).or_else(|| names().find(|name| name != "Self"));
        name.unwrap_or_default()
    }

    /// The offsets of the uses in one file. `None` if no analysis could give other than those `claimed`.
    fn uses_in(&self, file: &Path, name: &str, claimed: &BTreeSet<usize>) -> Outcome<Option<BTreeSet<usize>>> {
        let (source, outline) = (self.lookup.files.read(file)?, self.lookup.outline(file)?);
        let text = source.text();
        if claimed.iter().any(|&at| needs_right_crate(text, &outline, at)) {
            return Ok(None);
        }
        let unclaimed: Vec<usize> = mentions(text, name).filter(|at| !claimed.contains(at)).collect();
        if unclaimed.is_empty() && !has_self(text, &outline, name) && !has_local_import(text, &outline, claimed) {
            return Ok(None);
        }
        let (anchors, mut uses): (BTreeSet<usize>, _) = claimed.iter().partition(|&&at| name_at(text, at) == name);
        let mut has_highlights = false;
        // What the target's own declaration means need not be asked.
        let is_declaration = |at: &usize| {
            (file, *at) == (&*self.symbol.path, self.symbol.offset)
                && outline.declared_at(*at).is_some_and(|declared| !declared.is_shorthand())
        };
        let (declaration, anchors): (Vec<usize>, Vec<usize>) = anchors.into_iter().partition(is_declaration);
        for at in declaration.into_iter().chain(anchors).chain(unclaimed) {
            let is_claimed = claimed.contains(&at);
            if uses.contains(&at) || (has_highlights && !is_claimed) {
                continue;
            }
            let meaning = if is_declaration(&at) { Meaning::Target } else { self.meaning(file, at)? };
            if meaning == Meaning::Target {
                // With a trait, the uses of its items are highlighted too.
                uses.extend(
                    self.highlights(file, at)?.into_iter().filter(|&at| [name, "Self"].contains(&name_at(text, at))),
                );
                has_highlights = true;
            }
            if matches!(meaning, Meaning::Target | Meaning::Both) || (is_claimed && meaning != Meaning::Other) {
                uses.insert(at);
            }
        }
        Ok(Some(uses))
    }

    fn meaning(&self, file: &Path, at: usize) -> Outcome<Meaning> {
        let (lookup, symbol) = (self.lookup, self.symbol);
        let own = match self.definitions.get() {
            Some(own) => own,
            None => {
                let own = lookup.definitions(&symbol.path, symbol.offset)?;
                self.definitions.get_or_init(|| own)
            }
        };
        let definitions = lookup.definitions(file, at)?;
        let meet = |these: &[FilePosition], those: &[FilePosition]| these.iter().any(|place| those.contains(place));
        let declarations = |file, at| lookup.locations(method::DECLARATION, file, at);
        Ok(if own.is_empty() || definitions.is_empty() {
            Meaning::Unknown
        } else if meet(&definitions, own) {
            if definitions.len() == 1 { Meaning::Target } else { Meaning::Both }
        } else if meet(&declarations(file, at)?, &declarations(&symbol.path, symbol.offset)?) {
            Meaning::SameTraitItem
        } else {
            Meaning::Other
        })
    }

    fn highlights(&self, file: &Path, at: usize) -> Outcome<Vec<usize>> {
        let spans = self.lookup.server.highlights(file, at)?;
        let map = self.lookup.server.positions(file)?;
        Ok(spans.into_iter().map(|span| map.range(span).start).collect())
    }
}

fn name_at(text: &str, at: usize) -> &str {
    let rest = text[at..].trim_start_matches("r#");
    &rest[..rest.len() - rest.trim_start_matches(is_name_char).len()]
}

/// Where the name is written outside whole lines of comment. A string may hold a use, as in `"{total}"`.
fn mentions<'t>(text: &'t str, name: &'t str) -> impl Iterator<Item = usize> + 't {
    let is_comment = |at: usize| line_before(text, at).trim_start().starts_with("//");
    occurrences(text, name).filter(move |&at| !is_comment(at)).map(|at| text[..at].trim_end_matches("r#").len())
}

/// Whether only the right crate can have found this use: `Self`, a member of a value, or an item of an `impl`.
fn needs_right_crate(text: &str, outline: &Outline, at: usize) -> bool {
    name_at(text, at) == "Self"
        || (text[..at].ends_with('.') && !text[..at].ends_with(".."))
        || outline.declared_at(at).is_some_and(|declared| declared.interface.is_some())
}

fn has_self(text: &str, outline: &Outline, name: &str) -> bool {
    let mut implementations = outline.declarations.iter().filter(|symbol| symbol.is_group && symbol.name == name);
    implementations.any(|implementation| mentions(&text[implementation.extent.clone()], "Self").next().is_some())
}

/// A `use` in a function can hide an item without spelling its name.
fn has_local_import(text: &str, outline: &Outline, claimed: &BTreeSet<usize>) -> bool {
    let mut functions =
        claimed.iter().filter_map(|&at| outline.within(at)).filter(|around| around.is_callable()).collect::<Vec<_>>();
    functions.dedup_by_key(|function| function.at);
    functions.iter().any(|function| mentions(&text[function.extent.clone()], "use").next().is_some())
}
