//! Asks a server about each mention of a name, in files where its search for references is not enough.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::{Identity, Meaning};
use crate::analysis::coverage::SearchLedger;
use crate::base::deadline::Outcome;
use crate::base::limits;
use crate::base::text::occurrences;
use crate::extension::{FilePosition, Lookup};
use crate::languages::LANGUAGES;
use crate::lsp::Feature;

/// What the mentions of a name in one file turned out to be.
#[derive(Default)]
pub(super) struct Probed {
    pub(super) uses: Vec<FilePosition>,
    /// Whether the server made sense of any. If not, it may know nothing of the file.
    pub(super) has_known: bool,
    /// Whether one in code may be a use that is not among these.
    pub(super) has_unknown: bool,
}

/// The uses that are not among those `found`, in the files that the server has searched.
pub(super) fn searched_files(
    lookup: &Lookup<'_>,
    identity: &Identity,
    ledger: &SearchLedger,
    found: &[FilePosition],
) -> Outcome<Vec<FilePosition>> {
    let mut uses = Vec::new();
    for (file, offsets) in unmatched(lookup, &ledger.name, &ledger.searched, found) {
        uses.extend(lookup.with_document(file, || mentions(lookup, identity, file, &offsets))?.uses);
    }
    Ok(uses)
}

/// Opens the files that the server's search passes over. Those that it can settle leave the ledger's list.
pub(super) fn passed_over_files(
    lookup: &Lookup<'_>,
    identity: &Identity,
    ledger: &mut SearchLedger,
) -> Outcome<Vec<FilePosition>> {
    let mut uses = Vec::new();
    let mut settled = Vec::new();
    // All stay open to the end, since a server may load another build for them, and drop it with the last.
    let mut visits = Vec::new();
    for (file, _) in ledger.passed_over.iter().take(limits::PROBED_FILES) {
        let Ok(visit) = lookup.visit(file) else { continue };
        visits.push(visit);
        let probed = whole_file(lookup, identity, file, &ledger.name)?;
        if probed.has_known && !probed.has_unknown && !declares_twin(lookup, identity, file)? {
            settled.push(file.clone());
        }
        uses.extend(probed.uses);
    }
    ledger.passed_over.retain(|(file, _)| !settled.contains(file));
    ledger.settled.extend(settled);
    Ok(uses)
}

pub(super) fn whole_file(lookup: &Lookup<'_>, identity: &Identity, file: &Path, name: &str) -> Outcome<Probed> {
    let source = lookup.files.read(file)?;
    let offsets: Vec<usize> = occurrences(source.text(), name).take(limits::LOOKED_UP_USES + 1).collect();
    if name.is_empty() || LANGUAGES.of(file).is_used_implicitly(name) || offsets.len() > limits::LOOKED_UP_USES {
        return Ok(Probed { has_unknown: true, ..Probed::default() });
    }
    lookup.with_document(file, || mentions(lookup, identity, file, &offsets))
}

/// Comments and strings are probed too: a type may be quoted, and the lexer may be wrong.
fn mentions(lookup: &Lookup<'_>, identity: &Identity, file: &Path, offsets: &[usize]) -> Outcome<Probed> {
    let source = lookup.files.read(file)?;
    let language = LANGUAGES.identify(lookup.files, file).unwrap_or(LANGUAGES.of(file));
    let mut probed = Probed::default();
    for &offset in offsets {
        let meaning = identity.meaning(lookup, file, offset)?;
        if meaning.is_use() {
            probed.uses.push(FilePosition::at(lookup.files, file, offset)?);
        }
        probed.has_known |= meaning != Meaning::Unknown;
        probed.has_unknown |= meaning == Meaning::Unknown && !language.is_in_comment_or_string(&source, offset);
    }
    Ok(probed)
}

/// Whether the file declares what stands in for the symbol in another build, such as another platform's.
fn declares_twin(lookup: &Lookup<'_>, identity: &Identity, file: &Path) -> Outcome<bool> {
    let Some((home, own)) = &identity.declaration else { return Ok(false) };
    if home == file || home.parent() != file.parent() {
        return Ok(false);
    }
    let outline = lookup.outline(file)?;
    Ok(outline.declarations.iter().any(|it| !it.is_local && it.name == own.name && it.scope == own.scope))
}

/// For each file that has any, where the name occurs and nothing was `found`.
pub(super) fn unmatched<'f>(
    lookup: &Lookup<'_>,
    name: &str,
    files: &'f [PathBuf],
    found: &[FilePosition],
) -> Vec<(&'f Path, Vec<usize>)> {
    let mut unmatched = Vec::new();
    if !lookup.supports(Feature::Definition) {
        return unmatched;
    }
    let matched: HashSet<(&Path, usize)> = found.iter().filter_map(|it| Some((&*it.path, it.offset?))).collect();
    for file in files {
        let Ok(source) = lookup.files.read(file) else { continue };
        let prefixes = &LANGUAGES.of(file).entry().syntax.name_prefixes;
        let is_matched = |offset: usize| {
            // A reference may start at the prefix of a raw or a private name.
            let mut starts = prefixes.iter().map(String::len).chain([0]).filter_map(|back| offset.checked_sub(back));
            starts.any(|start| matched.contains(&(&**file, start)))
        };
        let offsets: Vec<usize> = occurrences(source.text(), name).filter(|&offset| !is_matched(offset)).collect();
        if !offsets.is_empty() {
            unmatched.push((&**file, offsets));
        }
    }
    unmatched
}
