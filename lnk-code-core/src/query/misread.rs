//! Mends the uses that a server found by reading a file as a part of a target that does not hold it.
//!
//! Such a server searches each file once for every target of its package. As a part of the wrong one, it sees no
//! bodies, types or macro calls: it misses uses there, and takes a local for the item that the local hides. Its
//! references keep one reading of each file, by chance, and its rename merges them all. A request about one file
//! always reads it rightly.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::path::Path;

use serde_json::{Value, json};

use super::outline::Outline;
use super::sites::Site;
use super::target::Spot;
use super::visit::Visit;
use crate::call::Outcome;
use crate::lsp::types::{Span, items, string};
use crate::lsp::{method, uri};
use crate::text::{is_name_char, occurrences, word_at};

/// What one mention of the target's name means.
#[derive(PartialEq)]
enum Meaning {
    Target,
    /// The target and another symbol, as in the shorthand `Cart { total }`.
    Both,
    /// Another implementation of the same item of a trait, or that item.
    Kin,
    Other,
    Unknown,
}

pub(super) struct Rereader<'a, 'v> {
    visit: &'a Visit<'v>,
    spot: &'a Spot,
    definitions: OnceCell<Vec<Site>>,
}

impl<'a, 'v> Rereader<'a, 'v> {
    /// `None` for a server that reads every file rightly.
    pub(super) fn new(visit: &'a Visit<'v>, spot: &'a Spot) -> Option<Self> {
        visit.session.known.misreads_files.then(|| Rereader { visit, spot, definitions: OnceCell::new() })
    }

    /// A file with a use is among those `found` in either reading, so only they are read again.
    pub(super) fn references(&self, found: &[Site]) -> Outcome<Vec<Site>> {
        let (name, mut sites) = (self.name_among(found), Vec::new());
        for in_file in found.chunk_by(|a, b| a.path == b.path) {
            let file = &in_file[0].path;
            let claimed: Option<BTreeSet<usize>> = in_file.iter().map(|site| site.offset).collect();
            let Some(uses) = claimed.map(|claimed| self.reread(file, &name, &claimed)).transpose()?.flatten() else {
                sites.extend_from_slice(in_file);
                continue;
            };
            for at in uses {
                sites.push(self.visit.inquiry.site_at(file, at)?);
            }
        }
        Ok(sites)
    }

    /// Takes out of a rename its edits of other symbols that have the target's name.
    pub(super) fn rename(&self, edit: &mut Value, uses: &[Site]) -> Outcome<()> {
        for step in edit.get_mut("documentChanges").and_then(Value::as_array_mut).into_iter().flatten() {
            let Some(file) = uri::to_path(string(&step["textDocument"]["uri"])) else { continue };
            let Ok(view) = self.visit.view(&file) else { continue };
            let (text, mut kept) = (view.source.text(), Vec::new());
            let known: BTreeSet<_> =
                uses.iter().filter(|site| site.path == file).filter_map(|site| site.offset).collect();
            for part in items(&step["edits"]) {
                let start = view.range(Span::read(&part["range"])).start;
                let mention = word_at(text, start).map(|word| word.start);
                let doubted = mention.filter(|&at| name_at(text, at) == self.spot.name && !known.contains(&at));
                if doubted.map(|at| self.meaning(&file, at)).transpose()? != Some(Meaning::Other) {
                    kept.push(part.clone());
                }
            }
            step["edits"] = kept.into();
        }
        Ok(())
    }

    /// Asked at an alias, the server finds the uses of the name behind it.
    fn name_among(&self, found: &[Site]) -> String {
        let spelled = |site: &Site| {
            // A module is declared at the start of its file, whatever is there.
            let at = site.offset.filter(|&at| at > 0)?;
            Some(name_at(self.visit.inquiry.source(&site.path).ok()?.text(), at).to_owned())
        };
        let names = || found.iter().filter_map(spelled);
        let name = names().find(|name| *name == self.spot.name).or_else(|| names().find(|name| name != "Self"));
        name.unwrap_or_default()
    }

    /// The offsets of the uses in one file. `None` if no reading could give other than those `claimed`.
    fn reread(&self, file: &Path, name: &str, claimed: &BTreeSet<usize>) -> Outcome<Option<BTreeSet<usize>>> {
        let (source, outline) = (self.visit.inquiry.source(file)?, self.visit.outline(file)?);
        let text = source.text();
        if claimed.iter().any(|&at| needs_right_reading(text, &outline, at)) {
            return Ok(None);
        }
        let unclaimed: Vec<usize> = mentions(text, name).filter(|at| !claimed.contains(at)).collect();
        if unclaimed.is_empty() && !has_self(text, &outline, name) && !has_local_import(text, &outline, claimed) {
            return Ok(None);
        }
        let (anchors, mut uses): (BTreeSet<usize>, _) = claimed.iter().partition(|&&at| name_at(text, at) == name);
        let mut is_reread = false;
        // What the target's own declaration means need not be asked.
        let is_declaration = |at: &usize| {
            (file, *at) == (&*self.spot.path, self.spot.offset)
                && outline.declared_at(*at).is_some_and(|declared| !declared.is_shorthand())
        };
        let (declaration, anchors): (Vec<usize>, Vec<usize>) = anchors.into_iter().partition(is_declaration);
        for at in declaration.into_iter().chain(anchors).chain(unclaimed) {
            let is_claimed = claimed.contains(&at);
            if uses.contains(&at) || (is_reread && !is_claimed) {
                continue;
            }
            let meaning = if is_declaration(&at) { Meaning::Target } else { self.meaning(file, at)? };
            if meaning == Meaning::Target {
                // With a trait, the uses of its items are highlighted too.
                uses.extend(
                    self.highlights(file, at)?.into_iter().filter(|&at| [name, "Self"].contains(&name_at(text, at))),
                );
                is_reread = true;
            }
            if matches!(meaning, Meaning::Target | Meaning::Both) || (is_claimed && meaning != Meaning::Other) {
                uses.insert(at);
            }
        }
        Ok(Some(uses))
    }

    fn meaning(&self, file: &Path, at: usize) -> Outcome<Meaning> {
        let (visit, spot) = (self.visit, self.spot);
        let own = match self.definitions.get() {
            Some(own) => own,
            None => {
                let own = visit.definitions(&spot.path, spot.offset)?;
                self.definitions.get_or_init(|| own)
            }
        };
        let definitions = visit.definitions(file, at)?;
        let meet = |these: &[Site], those: &[Site]| these.iter().any(|site| those.contains(site));
        let declarations = |file, at| visit.locate(method::DECLARATION, file, at, &json!({}));
        Ok(if own.is_empty() || definitions.is_empty() {
            Meaning::Unknown
        } else if meet(&definitions, own) {
            if definitions.len() == 1 { Meaning::Target } else { Meaning::Both }
        } else if meet(&declarations(file, at)?, &declarations(&spot.path, spot.offset)?) {
            Meaning::Kin
        } else {
            Meaning::Other
        })
    }

    fn highlights(&self, file: &Path, at: usize) -> Outcome<Vec<usize>> {
        let reply = self.visit.ask_at(method::HIGHLIGHT, file, at, json!({}))?;
        let view = self.visit.view(file)?;
        Ok(items(&reply).iter().map(|highlight| view.range(Span::read(&highlight["range"])).start).collect())
    }
}

fn name_at(text: &str, at: usize) -> &str {
    let rest = text[at..].trim_start_matches("r#");
    &rest[..rest.len() - rest.trim_start_matches(is_name_char).len()]
}

/// Where the name is spelled outside whole lines of comment. A string may hold a use, as in `"{total}"`.
fn mentions<'t>(text: &'t str, name: &'t str) -> impl Iterator<Item = usize> + 't {
    let is_comment = |at: usize| text[..at].rsplit('\n').next().unwrap_or_default().trim_start().starts_with("//");
    occurrences(text, name).filter(move |&at| !is_comment(at)).map(|at| text[..at].trim_end_matches("r#").len())
}

/// Whether only the right reading can have found this use: `Self`, a member of a value, or an item of an `impl`.
fn needs_right_reading(text: &str, outline: &Outline, at: usize) -> bool {
    name_at(text, at) == "Self"
        || (text[..at].ends_with('.') && !text[..at].ends_with(".."))
        || outline.declared_at(at).is_some_and(|declared| declared.interface.is_some())
}

fn has_self(text: &str, outline: &Outline, name: &str) -> bool {
    let mut implementations = outline.symbols.iter().filter(|symbol| symbol.is_group && symbol.name == name);
    implementations.any(|implementation| mentions(&text[implementation.extent.clone()], "Self").next().is_some())
}

/// A `use` in a function can hide an item without spelling its name.
fn has_local_import(text: &str, outline: &Outline, claimed: &BTreeSet<usize>) -> bool {
    let mut functions =
        claimed.iter().filter_map(|&at| outline.within(at)).filter(|around| around.is_callable()).collect::<Vec<_>>();
    functions.dedup_by_key(|function| function.at);
    functions.iter().any(|function| mentions(&text[function.extent.clone()], "use").next().is_some())
}
