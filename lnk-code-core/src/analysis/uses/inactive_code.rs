//! A server's search misses uses in code that its configuration turns off, in the body of a macro, and in a call of one
//! that it fails to expand. This probes the mentions there. One that may mean the symbol, and stays unknown, is a gap.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::{Identity, Meaning, probe};
use crate::analysis::coverage::SearchLedger;
use crate::analysis::{Context, places};
use crate::base::deadline::Outcome;
use crate::base::gap::{Gap, GapKind};
use crate::base::text::{inline, is_name_char, occurrences};
use crate::extension::{Declaration, FilePosition, InactiveCode, Lookup, Outline, names};
use crate::languages::LANGUAGES;

/// The uses in inactive code that are not among those `found`.
pub(super) fn search(
    cx: &Context<'_>,
    lookup: &Lookup<'_>,
    identity: &Identity,
    ledger: &SearchLedger,
    found: &[FilePosition],
) -> Outcome<Vec<FilePosition>> {
    let mut search = InactiveSearch { lookup, identity, found, uses: Vec::new(), unknown: Vec::new() };
    let mut files = ledger.searched.clone();
    files.retain(|file| LANGUAGES.of(file).inactive_code().is_some());
    for (file, offsets) in probe::unmatched(lookup, &ledger.name, &files, found) {
        cx.deadline.check("the files were still being searched")?;
        let source = cx.files.read(file)?;
        if let Some(inactive) = LANGUAGES.of(file).inactive_code().filter(|it| it.may_be_in_file(source.text())) {
            lookup.with_document(file, || search.in_file(inactive, file, &offsets))?;
        }
    }
    if !search.unknown.is_empty() {
        cx.gap(gap(cx, lookup, &ledger.name, &search.unknown)?);
    }
    Ok(search.uses)
}

struct InactiveSearch<'a, 'v> {
    lookup: &'a Lookup<'v>,
    identity: &'a Identity,
    found: &'a [FilePosition],
    uses: Vec<FilePosition>,
    unknown: Vec<(PathBuf, usize)>,
}

impl InactiveSearch<'_, '_> {
    fn in_file(&mut self, inactive: &dyn InactiveCode, file: &Path, offsets: &[usize]) -> Outcome<()> {
        let source = self.lookup.files.read(file)?;
        let (language, text) = (LANGUAGES.of(file), source.text());
        let declaration = self.identity.declaration.as_ref().map(|(_, declaration)| declaration);
        // The macros that the server was seen to look into.
        let mut expanded = HashSet::new();
        for &offset in offsets.iter().filter(|&&offset| !language.is_in_comment_or_string(&source, offset)) {
            let outline = self.lookup.outline(file)?;
            let may_be_off = inactive.may_be_at(text, &outline, offset);
            let macro_call = if may_be_off { None } else { inactive.macro_call_at(text, &outline, offset) };
            let may_be_hidden = may_be_off || macro_call.is_some_and(|name| !expanded.contains(name));
            if !may_be_hidden || !self.may_mean(file, text, &outline, offset)? {
                continue;
            }
            let meaning = match self.identity.meaning(self.lookup, file, offset)? {
                Meaning::Unknown => self.meaning_by_interface(file, text, &outline, offset)?,
                known => known,
            };
            match meaning {
                Meaning::Other => expanded.extend(macro_call),
                Meaning::Symbol if inactive.is_definition_reliable(declaration) => {
                    self.uses.push(FilePosition::at(self.lookup.files, file, offset)?);
                }
                _ => self.unknown.push((file.to_owned(), offset)),
            }
        }
        Ok(())
    }

    /// A member of a block that implements an interface means that interface's member.
    fn meaning_by_interface(&self, file: &Path, text: &str, outline: &Outline, offset: usize) -> Outcome<Meaning> {
        let block =
            outline.declarations.iter().find(|it| it.interface.is_some() && it.is_group && it.extent.contains(&offset));
        let (Some(block), Some(_), Some((home, own))) =
            (block, outline.declared_at(offset), &self.identity.declaration)
        else {
            return Ok(Meaning::Unknown);
        };
        let header = text.get(block.extent.start..block.at).unwrap_or_default();
        let Some(written) = own.scope.last().and_then(|interface| occurrences(header, interface).last()) else {
            return Ok(Meaning::Unknown);
        };
        let interface = self.lookup.outline(home)?.within(own.at).map(|interface| interface.at);
        let definitions = self.lookup.definitions(file, block.extent.start + written)?;
        let is_ours = interface.is_some_and(|at| definitions.iter().any(|place| place.is_at(home, at)));
        Ok(if is_ours { Meaning::Symbol } else { Meaning::Unknown })
    }

    /// Whether the mention can mean the symbol, by where it stands and how it is written.
    fn may_mean(&self, file: &Path, text: &str, outline: &Outline, offset: usize) -> Outcome<bool> {
        if let Some((_, declaration)) = self.identity.declaration.as_ref().filter(|(_, it)| !it.is_local) {
            return Ok(declaration.is_shorthand() || is_written_like(declaration, text, outline, offset));
        }
        // No outline lists a local, and nothing outside its own function can mean one.
        let Some((home, first)) = self.found.first().and_then(|place| Some((&place.path, place.offset?))) else {
            return Ok(true);
        };
        if !self.identity.is_declared_in(home) || !self.lookup.outline(home)?.is_local(first) {
            return Ok(true);
        }
        let function = |offset| outline.within(offset).map(|function| function.at);
        Ok(file == home && function(offset) == function(first))
    }
}

/// False for the declaration of another type's member, and for a path through another type.
fn is_written_like(symbol: &Declaration, text: &str, outline: &Outline, offset: usize) -> bool {
    if let Some(other) = outline.declared_at(offset) {
        let implements_it = |interface: &String| names::split(interface).last() == symbol.scope.last();
        return other.scope == symbol.scope || other.interface.as_ref().is_some_and(implements_it);
    }
    let Some(path) = text[..offset].strip_suffix("::") else { return true };
    let owner = &path[path.trim_end_matches(is_name_char).len()..];
    let is_type = owner.starts_with(char::is_uppercase) && owner.len() > 1 && owner != "Self";
    !is_type || symbol.scope.last().is_some_and(|own| own == owner)
}

fn gap(cx: &Context<'_>, lookup: &Lookup<'_>, name: &str, mentions: &[(PathBuf, usize)]) -> Outcome<Gap> {
    let (name, server, lines) = (inline(name), lookup.server_name(), places::list_lines(cx, mentions)?);
    let reason = format!(
        "`{name}` also occurs in a macro, or in code that the build's configuration turns off, where {server} finds no \
         uses: read {lines}"
    );
    let mut files: Vec<PathBuf> = mentions.iter().map(|(file, _)| cx.files.relative(file).to_owned()).collect();
    files.dedup();
    Ok(Gap::new(GapKind::Unsupported, reason).with_files(files))
}
