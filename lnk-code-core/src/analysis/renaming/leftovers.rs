//! Counts the places where a rename leaves the old name, and no server knows it to mean another symbol.

use std::path::{Path, PathBuf};

use super::Replaced;
use crate::analysis::coverage::SearchLedger;
use crate::analysis::uses::{Meaning, Search};
use crate::analysis::{Context, places};
use crate::base::deadline::Outcome;
use crate::base::limits;
use crate::base::text::{counted, inline, occurrences};
use crate::extension::{Lookup, SymbolRef};
use crate::languages::LANGUAGES;
use crate::vfs::Snapshot;

#[derive(Default)]
pub(super) struct Leftovers {
    /// These matter more than those in comments, strings and prose.
    in_code: Vec<(PathBuf, usize)>,
    in_text: Vec<(PathBuf, usize)>,
    /// Nothing outside its function can mean a local.
    is_local: bool,
}

impl Leftovers {
    pub(super) fn in_searched_files(
        lookup: &Lookup<'_>,
        symbol: &SymbolRef,
        search: &Search,
        replaced: &Replaced,
    ) -> Outcome<Leftovers> {
        let mut left = Leftovers { is_local: lookup.is_local(symbol)?, ..Leftovers::default() };
        if left.is_local {
            return Ok(left);
        }
        for file in &search.ledgers[0].searched {
            left.add_file(lookup.files, file, &symbol.name, replaced);
        }
        let unprobed = left.in_code.split_off(left.in_code.len().min(limits::LOOKED_UP_USES));
        for in_one_file in std::mem::take(&mut left.in_code).chunk_by(|a, b| a.0 == b.0) {
            lookup.with_document(&in_one_file[0].0, || {
                for (file, offset) in in_one_file {
                    if search.identity.meaning(lookup, file, *offset)? != Meaning::Other {
                        left.in_code.push((file.clone(), *offset));
                    }
                }
                Ok(())
            })?;
        }
        left.in_code.extend(unprobed);
        Ok(left)
    }

    /// Adds the other files of the ledger, which is closed by now, and leaves a note.
    pub(super) fn report(mut self, cx: &Context<'_>, ledger: &SearchLedger, replaced: &Replaced) -> Outcome<()> {
        if self.is_local {
            return Ok(());
        }
        let unsearched = ledger.passed_over.iter().chain(&ledger.not_searched).map(|(file, _)| file);
        for file in unsearched.chain(&ledger.excluded) {
            self.add_file(cx.files, file, &ledger.name, replaced);
        }
        for file in &ledger.settled {
            // Their code was probed, so what is left of it means other symbols.
            let known = self.in_code.len();
            self.add_file(cx.files, file, &ledger.name, replaced);
            self.in_code.truncate(known);
        }
        for file in &ledger.unrelated {
            self.add_file(cx.files, file, &ledger.name, replaced);
        }
        let all = [self.in_code, self.in_text].concat();
        if !all.is_empty() {
            let (name, count, lines) =
                (inline(&ledger.name), counted(all.len(), "place"), places::list_lines(cx, &all)?);
            cx.note(format!(
                "The diff leaves `{name}` in comments, strings, prose, or code that is untyped or was not searched, at \
                 {count}: see {lines}."
            ));
        }
        Ok(())
    }

    fn add_file(&mut self, files: &Snapshot, file: &Path, name: &str, replaced: &Replaced) {
        let (language, Ok(source)) = (LANGUAGES.of(file), files.read(file)) else { return };
        for offset in occurrences(source.text(), name).filter(|&offset| !replaced.covers(file, offset)) {
            let is_text = language.entry().not_source || language.is_in_comment_or_string(&source, offset);
            if is_text { &mut self.in_text } else { &mut self.in_code }.push((file.to_owned(), offset));
        }
    }
}
