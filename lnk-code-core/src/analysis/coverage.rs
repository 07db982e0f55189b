//! The ledger of a search for uses. Every text file that contains the name is searched, or is a gap if it could refer
//! to the symbol, or else is counted in a note.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::resolve::Resolved;
use super::{Context, plan, suggest};
use crate::base::deadline::Outcome;
use crate::base::error::{Error, ErrorKind};
use crate::base::gap::{Gap, GapKind, these_were};
use crate::base::text::{inline, occurrences};
use crate::extension::{Lookup, Omission, SymbolRef, roots};
use crate::languages::LANGUAGES;
use crate::lsp::Feature;
use crate::pool::{Project, Route};

/// What became of the files that contain one name.
#[derive(Default)]
pub(crate) struct SearchLedger {
    pub(crate) name: String,
    /// By the server of the symbol's own project.
    pub(crate) searched: Vec<PathBuf>,
    /// That server's searches leave these out, but it may answer about one that is open.
    pub(crate) passed_over: Vec<(PathBuf, Gap)>,
    pub(crate) in_other_projects: BTreeMap<Project, Vec<PathBuf>>,
    /// Each mention in these was probed, and is a use or means another symbol.
    pub(crate) settled: Vec<PathBuf>,
    pub(crate) not_searched: Vec<(PathBuf, Gap)>,
    /// Prose, data, and code that cannot use the symbol.
    pub(crate) unrelated: Vec<PathBuf>,
    pub(crate) excluded: Vec<PathBuf>,
}

impl SearchLedger {
    /// Sorts the `files`, which contain the name, and makes the target's server search those that it can.
    pub(crate) fn open(
        cx: &Context<'_>,
        lookup: &Lookup<'_>,
        target: &Resolved,
        name: &str,
        files: &[PathBuf],
    ) -> Outcome<SearchLedger> {
        let mut ledger = SearchLedger { name: name.to_owned(), ..SearchLedger::default() };
        let worktree = roots::worktree_of(cx.files, &target.project.root);
        for file in files {
            let route = cx.host.router.route(cx.files, file);
            if matches!(&route, Route::Tools(tools) if tools.navigator.as_ref() == Some(&target.project)) {
                // An excluded file is loaded too, so that the answer does not depend on what was loaded before.
                match lookup.load(file)? {
                    _ if cx.excludes(file) => ledger.excluded.push(file.clone()),
                    Ok(()) => ledger.searched.push(file.clone()),
                    Err(cause) => ledger.passed_over.push((file.clone(), cause)),
                }
            } else if file.parent().is_some_and(|folder| roots::worktree_of(cx.files, folder) == worktree) {
                ledger.add_foreign_file(cx, target, file.clone(), &route);
            }
        }
        Ok(ledger)
    }

    /// For a file of another project, or of none.
    fn add_foreign_file(&mut self, cx: &Context<'_>, target: &Resolved, file: PathBuf, route: &Route) {
        if cx.excludes(&file) {
            return self.excluded.push(file);
        }
        let (home, language) = (LANGUAGES.of(&target.symbol.path), LANGUAGES.of(&file));
        match route {
            Route::Tools(tools) => match &tools.navigator {
                Some(other) if other.tool.id() == target.project.tool.id() || language.can_refer_to(home) => {
                    self.in_other_projects.entry(other.clone()).or_default().push(file)
                }
                None if language.can_refer_to(home) => {
                    let cause = plan::no_tool(cx, language, &file);
                    self.not_searched.push((file, cause))
                }
                _ => self.unrelated.push(file),
            },
            Route::NoTool(language, _) if language.can_refer_to(home) => {
                let cause = plan::no_tool(cx, *language, &file);
                // A script with no extension is of the server's own language.
                let list = if language.name() == home.name() { &mut self.passed_over } else { &mut self.not_searched };
                list.push((file, cause));
            }
            Route::NotSource if language.can_refer_to(home) && is_in_embedded_code(cx, &file, &self.name) => {
                let cause = Gap::new(GapKind::Unsupported, "no server reads the code in a page or a template: read it");
                self.not_searched.push((file, cause.or_exclude()));
            }
            Route::UnknownKind => {
                let cause = Gap::new(GapKind::Unsupported, "it is of an unknown kind: read it");
                self.not_searched.push((file, cause.or_exclude()));
            }
            Route::NoTool(..) | Route::NotSource => self.unrelated.push(file),
        }
    }

    /// Whether the server's own search covered every file.
    pub(crate) fn is_all_searched(&self) -> bool {
        self.passed_over.is_empty()
            && self.in_other_projects.is_empty()
            && self.not_searched.is_empty()
            && self.unrelated.is_empty()
            && self.excluded.is_empty()
    }

    pub(crate) fn report_gaps(&self, cx: &Context<'_>) {
        for (file, cause) in self.passed_over.iter().chain(&self.not_searched) {
            not_searched(cx, file, &self.name, cause);
        }
    }

    pub(crate) fn report_notes(&self, cx: &Context<'_>) {
        for file in &self.excluded {
            cx.left_out(file, Omission::Excluded);
        }
        if !self.unrelated.is_empty() && !self.name.is_empty() {
            let mut files: Vec<PathBuf> = self.unrelated.iter().map(|it| cx.files.relative(it).to_owned()).collect();
            files.sort();
            let (files, name) = (these_were(&files), inline(&self.name));
            cx.note(format!("{files} not searched, as `{name}` there is prose, data or unrelated code."));
        }
    }
}

/// For a file that is mostly prose, such as a template.
fn is_in_embedded_code(cx: &Context<'_>, file: &Path, name: &str) -> bool {
    let (language, Ok(source)) = (LANGUAGES.of(file), cx.files.read(file)) else { return true };
    occurrences(source.text(), name).any(|at| !language.is_in_comment_or_string(&source, at))
}

pub(crate) fn not_searched(cx: &Context<'_>, file: &Path, name: &str, cause: &Gap) {
    if !cx.excludes(file) {
        cx.gap_about(file, &format!("not searched for `{}`", inline(name)), cause);
    }
}

pub(crate) fn report_blind_spot(cx: &Context<'_>, lookup: &Lookup<'_>) -> Outcome<()> {
    if let Some(gap) = lookup.navigator.blind_spot(lookup.server)? {
        cx.gap(gap);
    }
    Ok(())
}

/// Says why an empty answer about this symbol may be no answer at all.
pub(crate) fn explain_emptiness(cx: &Context<'_>, lookup: &Lookup<'_>, symbol: &SymbolRef) -> Outcome<()> {
    if let Err(cause) = lookup.load(&symbol.path)? {
        not_searched(cx, &symbol.path, &symbol.name, &cause);
    }
    report_blind_spot(cx, lookup)
}

/// Called when nothing was found. A position that misses every symbol must not seem to be a symbol with no uses.
pub(crate) fn require_symbol(cx: &Context<'_>, lookup: &Lookup<'_>, symbol: &SymbolRef) -> Outcome<()> {
    explain_emptiness(cx, lookup, symbol)?;
    let can_tell = lookup.supports(Feature::Definition) && cx.is_confirmed();
    if symbol.declaration.is_some() || !can_tell || !lookup.definitions(&symbol.path, symbol.offset)?.is_empty() {
        return Ok(());
    }
    let line = suggest::candidate(cx, &symbol.path, symbol.offset, None)?;
    Err(Error::new(ErrorKind::SymbolNotFound, suggest::no_symbol(cx, lookup, symbol)?).quoting(line).into())
}
