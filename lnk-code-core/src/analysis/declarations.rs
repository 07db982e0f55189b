//! Finds declarations by name. Servers differ in what their searches match, cap and leave out, so the outlines of the
//! files that contain the name decide, and a search only adds what no outline shows, such as the work of a macro.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::{Context, coverage, navigation, plan};
use crate::base::deadline::{Interrupt, Outcome, unless_refused};
use crate::base::gap::{Gap, GapKind};
use crate::base::text::{line_before, word_at};
use crate::extension::{Declaration, Lookup, Omission};
use crate::languages::LANGUAGES;
use crate::lsp::Feature;
use crate::lsp::proto::SymbolInfo;
use crate::pool::{Membership, Project, Route};

/// Many servers cut a search for symbols off at about this many.
const USUAL_SEARCH_LIMIT: usize = 100;

/// The names that are being looked for.
pub(crate) struct Wanted<'a> {
    /// A part that each of them contains, whatever its case.
    pub(crate) query: &'a str,
    pub(crate) matches: &'a dyn Fn(&str) -> bool,
}

/// Less the projects that only use the name, whose servers need not start.
pub(crate) fn projects_that_may_declare(
    cx: &Context<'_>,
    projects: &[(Project, Vec<PathBuf>)],
    wanted: &Wanted<'_>,
) -> Vec<(Project, Vec<PathBuf>)> {
    let may_declare = |files: &[PathBuf]| files.iter().any(|file| may_declare(cx, file, wanted));
    projects.iter().filter(|(_, files)| projects.len() == 1 || may_declare(files)).cloned().collect()
}

/// Accounts for those of the `files`, which contain the query, in which no server navigates.
pub(crate) fn report_unserved(cx: &Context<'_>, files: &[PathBuf], query: &str) {
    for file in files {
        let (language, membership) = match cx.host.router.route(cx.files, file) {
            Route::NotSource => continue,
            _ if cx.excludes(file) => {
                cx.left_out(file, Omission::Excluded);
                continue;
            }
            Route::UnknownKind => {
                cx.left_out(file, Omission::UnknownKind);
                continue;
            }
            Route::Tools(tools) if tools.navigator.is_some() => continue,
            Route::Tools(tools) => (LANGUAGES.of(file), tools.membership),
            Route::NoTool(language, membership) => (language, membership),
        };
        match membership {
            Membership::Main => coverage::not_searched(cx, file, query, &plan::no_tool(cx, language, file)),
            Membership::Side => cx.left_out(file, Omission::SideProject),
            Membership::Stray => cx.left_out(file, Omission::Stray),
        }
    }
}

/// What `files`, which contain the query, declare under a wanted name. Locals and imports are left out.
pub(crate) fn find(
    cx: &Context<'_>,
    lookup: &Lookup<'_>,
    files: &[PathBuf],
    wanted: &Wanted<'_>,
) -> Outcome<Vec<(PathBuf, Declaration)>> {
    if !lookup.supports(Feature::Outline) {
        navigation::require(lookup, Feature::SymbolSearch)?;
    }
    for file in files {
        // An outline needs only the file's syntax, so most files that are in no build have one.
        if let Err(cause) = lookup.load(file)?
            && lookup.outline(file)?.declarations.is_empty()
        {
            coverage::not_searched(cx, file, wanted.query, &cause);
        }
    }
    let mut hits_by_file = HashMap::<PathBuf, Vec<SymbolInfo>>::new();
    for hit in search(cx, lookup, wanted.query)? {
        let Some(file) = hit.path.clone() else { continue };
        if LANGUAGES.of(&file).split_name(&hit.name).last().is_some_and(|name| (wanted.matches)(name)) {
            hits_by_file.entry(file).or_default().push(hit);
        }
    }
    let mut found = Vec::new();
    for file in files {
        let hits = hits_by_file.get(file).map_or(&[][..], Vec::as_slice);
        if !hits.is_empty() || may_declare(cx, file, wanted) {
            match in_file(lookup, file, hits, wanted.matches) {
                Ok(declared) => found.extend(declared.into_iter().map(|declaration| (file.clone(), declaration))),
                Err(Interrupt::Refused(error)) => {
                    coverage::not_searched(cx, file, wanted.query, &Gap::from_error(&error));
                }
                Err(interrupt) => return Err(interrupt),
            }
        }
    }
    Ok(found)
}

/// The wanted declarations of one file, in its order, with those of a search's `hits` that its outline lacks.
pub(crate) fn in_file(
    lookup: &Lookup<'_>,
    file: &Path,
    hits: &[SymbolInfo],
    is_wanted: &dyn Fn(&str) -> bool,
) -> Outcome<Vec<Declaration>> {
    let outline = lookup.try_outline(file)?;
    let is_listed = |it: &&Declaration| !it.is_group && !it.is_local && is_wanted(&it.name);
    let mut all: Vec<Declaration> = outline.declarations.iter().filter(is_listed).cloned().collect();
    if !hits.is_empty()
        && let Ok(map) = lookup.server.positions(file)
    {
        for hit in hits.iter().map(|hit| Declaration::new(hit, None, LANGUAGES.of(file), &map)) {
            let is_same = |listed: &Declaration| listed.name == hit.name && listed.extent.contains(&hit.at);
            if !hit.is_group && !outline.declarations.iter().any(is_same) && !outline.is_local(hit.at) {
                all.push(Declaration { is_unlisted: true, ..hit });
            }
        }
    }
    all.sort_by_key(|declaration| declaration.at);
    all.dedup_by(|a, b| (a.at, &a.name) == (b.at, &b.name));
    let mut own = Vec::new();
    for declaration in all {
        if !is_import(lookup, file, &declaration)? {
            own.push(declaration);
        }
    }
    Ok(own)
}

fn search(cx: &Context<'_>, lookup: &Lookup<'_>, query: &str) -> Outcome<Vec<SymbolInfo>> {
    if !lookup.supports(Feature::SymbolSearch) {
        return Ok(Vec::new());
    }
    let hits = lookup.navigator.search_symbols(lookup.server, query);
    if lookup.supports(Feature::Outline) {
        return Ok(unless_refused(hits)?.unwrap_or_default());
    }
    let hits = hits?;
    if hits.len() >= USUAL_SEARCH_LIMIT {
        let reason =
            format!("{} may have left symbols out of its search: give a file and a line", lookup.server_name());
        cx.gap(Gap::new(GapKind::Limit, reason));
    }
    Ok(hits)
}

/// Whether the name only stands for something that is declared elsewhere.
fn is_import(lookup: &Lookup<'_>, file: &Path, declaration: &Declaration) -> Outcome<bool> {
    if !declaration.may_be_import(LANGUAGES.of(file), lookup.files.read(file)?.text()) {
        return Ok(false);
    }
    let definitions = lookup.definitions(file, declaration.at)?;
    Ok(!definitions.is_empty() && !definitions.iter().any(|place| place.is_at(file, declaration.at)))
}

/// Most files that contain a name only use it, and need no outline. This goes by the text, and errs toward yes.
fn may_declare(cx: &Context<'_>, file: &Path, wanted: &Wanted<'_>) -> bool {
    let language = LANGUAGES.of(file);
    let import_lines = &language.entry().syntax.import_lines;
    let is_plain = wanted.query.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    let Some(source) = cx.files.read(file).ok().filter(|_| is_plain && !import_lines.is_empty()) else { return true };
    let text = source.text();
    let (lower, query) = (text.to_ascii_lowercase(), wanted.query.to_ascii_lowercase());
    for word in memchr::memmem::find_iter(lower.as_bytes(), query.as_bytes()).filter_map(|at| word_at(text, at)) {
        let before = &text[..word.start];
        // A private name is written with its `#`.
        if !before.ends_with('#') && !(wanted.matches)(&text[word.clone()]) {
            continue;
        }
        let is_assigned = text[word.end..].trim_start().starts_with(['=', ':']);
        let is_member = before.ends_with('.') && !before.ends_with("..") && !is_assigned;
        let line = line_before(text, word.start).trim_start();
        let is_imported = import_lines.iter().any(|start| line.starts_with(start.as_str())) && !line.contains(';');
        // The lexer may be wrong, and no server has seen the file to bear it out.
        let is_comment =
            language.entry().tokens.starts_line_comment(line) && language.is_in_comment_or_string(&source, word.start);
        if !is_member && !is_imported && !is_comment {
            return true;
        }
    }
    false
}
