//! The ledger of a search for uses. Every text file that contains the name is searched, or is a gap if it could refer
//! to the symbol, or else is counted in a note.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::resolve::Resolved;
use super::{Context, inactive_code, mentions, plan, suggest};
use crate::base::deadline::Outcome;
use crate::base::error::{Error, ErrorKind};
use crate::base::gap::{Gap, GapKind, these_were};
use crate::base::text::{inline, occurrences};
use crate::extension::{FilePosition, Language, Lookup, SymbolRef, UseSearch, roots};
use crate::languages::LANGUAGES;
use crate::lsp::Feature;
use crate::pool::{Project, Route};

/// What became of the files that contain a name.
#[derive(Default)]
pub(crate) struct SearchLedger {
    pub(crate) searched: Vec<PathBuf>,
    not_searched: Vec<(PathBuf, Gap)>,
    /// Prose, data, and code that cannot use the symbol.
    unrelated: Vec<PathBuf>,
}

/// Every reference, with a gap for whatever could not be searched.
pub(crate) fn references(
    cx: &Context<'_>,
    lookup: &Lookup<'_>,
    target: &Resolved,
) -> Outcome<(Vec<FilePosition>, SearchLedger)> {
    let symbol = &target.symbol;
    let ledger = load_uses(cx, lookup, &target.project, &symbol.path, &symbol.name)?;
    let found = lookup.navigator.references(lookup, symbol)?;
    report(cx, lookup, symbol, &ledger, &found)?;
    if found.is_empty() {
        require_symbol(cx, lookup, symbol)?;
    } else if !symbol.name.is_empty() {
        report_unlinked(cx, lookup, symbol, &ledger, &found)?;
        inactive_code::report(cx, lookup, symbol, &ledger.searched, &found)?;
    }
    Ok((found, ledger))
}

/// For a request whose own results do not say which files the server links to the symbol.
pub(crate) fn cover_uses(cx: &Context<'_>, lookup: &Lookup<'_>, target: &Resolved) -> Outcome<()> {
    let symbol = &target.symbol;
    let language = LANGUAGES.of(&symbol.path);
    if lookup.supports(Feature::References) && (language.inactive_code().is_some() || language.imports().is_some()) {
        return references(cx, lookup, target).map(drop);
    }
    report(cx, lookup, symbol, &load_uses(cx, lookup, &target.project, &symbol.path, &symbol.name)?, &[])
}

/// Makes the server search those of the project's files that contain the name of a symbol in `home`.
pub(crate) fn load_uses(
    cx: &Context<'_>,
    lookup: &Lookup<'_>,
    project: &Project,
    home: &Path,
    name: &str,
) -> Outcome<SearchLedger> {
    plan::report_unreadable_folders(cx, &project.root);
    let mut ledger = SearchLedger::default();
    let worktree = roots::worktree_of(cx.files, &project.root);
    let is_in_this_worktree =
        |file: &Path| file.parent().is_some_and(|it| roots::worktree_of(cx.files, it) == worktree);
    for file in mentions::all(cx, name)?.iter() {
        let route = cx.host.router.route(cx.files, file);
        if matches!(&route, Route::Tools(tools) if tools.navigator.as_ref() == Some(project)) {
            match lookup.load(file)? {
                _ if cx.excludes(file) => {}
                Ok(()) => ledger.searched.push(file.clone()),
                Err(cause) => ledger.not_searched.push((file.clone(), cause)),
            }
        } else if !cx.excludes(file) && is_in_this_worktree(file) {
            match why_not_searched(cx, project, LANGUAGES.of(home), file, &route).filter(|_| is_in_code(cx, file, name))
            {
                Some(cause) => ledger.not_searched.push((file.clone(), cause)),
                None => ledger.unrelated.push(file.clone()),
            }
        }
    }
    Ok(ledger)
}

/// For a file of another project, or of none. `None` if it cannot refer to a symbol of the `home` language.
fn why_not_searched(
    cx: &Context<'_>,
    project: &Project,
    home: &dyn Language,
    file: &Path,
    route: &Route,
) -> Option<Gap> {
    let can_refer = |language: &dyn Language| {
        !home.name().is_empty()
            && (language.name() == home.name() || language.entry().refers_to.iter().any(|name| name == home.name()))
    };
    match route {
        Route::Tools(tools) => {
            let language = LANGUAGES.of(file);
            let Some(other) = &tools.navigator else {
                return can_refer(language).then(|| plan::no_tool(cx, language, file));
            };
            let is_related = other.tool.id() == project.tool.id() || can_refer(language);
            let reason = "another project has a server of its own: ask again from a use in one of them";
            is_related.then(|| Gap::new(GapKind::Unsupported, reason))
        }
        Route::NoTool(language, _) => can_refer(*language).then(|| plan::no_tool(cx, *language, file)),
        Route::UnknownKind => Some(Gap::new(GapKind::Unsupported, "it is of an unknown kind: read it").or_exclude()),
        Route::NotSource => None,
    }
}

fn is_in_code(cx: &Context<'_>, file: &Path, name: &str) -> bool {
    let (language, Ok(source)) = (LANGUAGES.of(file), cx.files.read(file)) else { return true };
    language.is_used_implicitly(name)
        || occurrences(source.text(), name).any(|at| !language.is_in_comment_or_string(&source, at))
}

/// A file in which the server `found` a use was searched after all, as a header that another file includes is.
fn report(
    cx: &Context<'_>,
    lookup: &Lookup<'_>,
    symbol: &SymbolRef,
    ledger: &SearchLedger,
    found: &[FilePosition],
) -> Outcome<()> {
    report_blind_spot(cx, lookup)?;
    if (ledger.not_searched.is_empty() && ledger.unrelated.is_empty()) || lookup.is_local(symbol)? {
        return Ok(());
    }
    for (file, cause) in &ledger.not_searched {
        let is_included = mentions::navigating_project(cx, file).is_none() && found.iter().any(|it| it.path == *file);
        if !is_included {
            not_searched(cx, file, &symbol.name, cause);
        }
    }
    if !ledger.unrelated.is_empty() && !symbol.name.is_empty() {
        let files: Vec<PathBuf> = ledger.unrelated.iter().map(|file| cx.files.relative(file).to_owned()).collect();
        let name = inline(&symbol.name);
        cx.note(format!(
            "{} not searched, as `{name}` there is prose, data or another language's.",
            these_were(&files)
        ));
    }
    Ok(())
}

/// For a symbol that the caller did not name, such as a caller's caller.
pub(crate) fn report_gaps(cx: &Context<'_>, name: &str, ledger: &SearchLedger) {
    for (file, cause) in &ledger.not_searched {
        not_searched(cx, file, name, cause);
    }
}

pub(crate) fn not_searched(cx: &Context<'_>, file: &Path, name: &str, cause: &Gap) {
    if !cx.excludes(file) {
        cx.gap_about(file, &format!("not searched for `{}`", inline(name)), cause);
    }
}

fn report_unlinked(
    cx: &Context<'_>,
    lookup: &Lookup<'_>,
    symbol: &SymbolRef,
    ledger: &SearchLedger,
    found: &[FilePosition],
) -> Outcome<()> {
    let Some(imports) = LANGUAGES.of(&symbol.path).imports() else { return Ok(()) };
    let with_results: HashSet<&Path> = found.iter().map(|place| &*place.path).collect();
    let (linked, silent): (Vec<_>, Vec<_>) =
        ledger.searched.iter().map(PathBuf::as_path).partition(|it| with_results.contains(it));
    if silent.is_empty() {
        return Ok(());
    }
    let unlinked = imports.unlinked_files(lookup, &UseSearch { symbol, found, linked, silent })?;
    if !unlinked.is_empty() && !lookup.is_local(symbol)? {
        for file in unlinked {
            not_searched(cx, &file, &symbol.name, &imports.cause());
        }
    }
    Ok(())
}

fn report_blind_spot(cx: &Context<'_>, lookup: &Lookup<'_>) -> Outcome<()> {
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
