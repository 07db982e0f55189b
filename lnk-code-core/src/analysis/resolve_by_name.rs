//! Finds the symbols that answer to a name: first among declarations, then among uses, then in dependencies.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::declarations::{self, Wanted};
use super::navigation::with_each_lookup;
use super::qualified_name::{Fit, QualifiedName};
use super::resolve::{Resolved, in_project};
use super::{Context, dependencies, mentions, suggest};
use crate::base::deadline::Outcome;
use crate::base::gap::{Gap, GapKind};
use crate::base::limits::LOOKED_UP_USES;
use crate::base::text::{line_before, occurrences};
use crate::extension::{Declaration, FilePosition, Lookup, SymbolRef, roots};
use crate::languages::LANGUAGES;
use crate::lsp::Feature;
use crate::pool::Project;

/// Searches one project, or all.
pub(super) fn in_projects(cx: &Context<'_>, wanted: &QualifiedName, only: Option<&Project>) -> Outcome<Vec<Resolved>> {
    let projects = projects_to_search(cx, wanted, only)?;
    let mut found = Vec::new();
    let mut same_name = Vec::new();
    let named = Wanted { query: &wanted.name, matches: &|name| name == wanted.name };
    with_each_lookup(cx, &declarations::projects_that_may_declare(cx, &projects, &named), |lookup, project, files| {
        let declared = declarations::find(cx, lookup, files, &named)?;
        same_name.extend_from_slice(&declared);
        found.extend(in_project(project, best_fits(lookup, wanted, declared)?));
        Ok(())
    })?;

    let is_module = names_a_module(cx, wanted, &projects);
    let is_exact = |Resolved { symbol, .. }: &Resolved| {
        let fit =
            symbol.declaration.as_ref().and_then(|it| wanted.fit(it, &LANGUAGES.module_path(cx.files, &symbol.path)));
        fit == Some(Fit::Exact)
    };
    // `store.cart` means that module, though `store.till.cart` might be shortened to it.
    if !wanted.qualifiers.is_empty() && (is_module || found.iter().any(is_exact)) {
        found.retain(is_exact);
    }
    if found.is_empty() {
        // It may be a dependency's, an alias, or a module.
        with_each_lookup(cx, &projects, |lookup, project, files| {
            found.extend(in_project(
                project,
                used_at(cx, lookup, wanted, &uses_in(cx, wanted, files, is_module), false)?,
            ));
            Ok(())
        })?;
    }
    if found.is_empty() && !wanted.qualifiers.is_empty() {
        with_each_lookup(cx, &projects, |lookup, project, files| {
            found.extend(in_project(project, dependencies::members(lookup, wanted, files)?));
            Ok(())
        })?;
    }
    if found.is_empty() {
        declarations::report_unserved(cx, &mentions::all(cx, &wanted.name)?, &wanted.name);
        return Err(suggest::not_found(cx, wanted, same_name, only)?.into());
    }
    Ok(found)
}

fn projects_to_search(
    cx: &Context<'_>,
    wanted: &QualifiedName,
    only: Option<&Project>,
) -> Outcome<Vec<(Project, Vec<PathBuf>)>> {
    let mut projects = mentions::by_project(cx, &mentions::all(cx, &wanted.name)?);
    projects.retain(|(project, _)| only.is_none_or(|only| only == project));
    // A git worktree inside the folder is a copy of it, which would make every name ambiguous.
    let is_main = |(project, _): &(Project, _)| roots::worktree_of(cx.files, &project.root) == cx.files.root();
    if projects.iter().any(is_main) && !projects.iter().all(is_main) {
        projects.retain(is_main);
        cx.note("Other git worktrees were not searched: to ask about one, give a file in it.".to_owned());
    }
    Ok(projects)
}

fn names_a_module(cx: &Context<'_>, wanted: &QualifiedName, projects: &[(Project, Vec<PathBuf>)]) -> bool {
    if wanted.qualifiers.is_empty() {
        return false;
    }
    let survey = cx.host.router.survey(cx.files, cx.files.root());
    let searched = survey
        .with_tools
        .iter()
        .filter(|(tools, _)| projects.iter().any(|(it, _)| tools.navigator.as_ref() == Some(it)));
    searched.flat_map(|(_, files)| files).any(|file| {
        LANGUAGES.of(file).modules_of(file).last() == Some(&wanted.name)
            && wanted.names_module(&LANGUAGES.module_path(cx.files, file))
    })
}

/// Where the name is written with its qualifiers or, for a module, on a line that imports.
fn uses_in<'f>(
    cx: &Context<'_>,
    wanted: &QualifiedName,
    files: &'f [PathBuf],
    is_module: bool,
) -> Vec<(&'f Path, usize)> {
    let mut uses = Vec::new();
    for file in files {
        let Ok(source) = cx.files.read(file) else { continue };
        let import_lines = &LANGUAGES.of(file).entry().syntax.import_lines;
        for offset in occurrences(source.text(), &wanted.name) {
            let line = line_before(source.text(), offset).trim_start();
            let is_imported = is_module && import_lines.iter().any(|start| line.starts_with(start.as_str()));
            if is_imported || wanted.is_written_at(source.text(), offset) {
                uses.push((&**file, offset));
            }
        }
    }
    uses
}

/// The declarations that answer best to the name, less those that only go with another of them.
pub(super) fn best_fits(
    lookup: &Lookup<'_>,
    wanted: &QualifiedName,
    declared: Vec<(PathBuf, Declaration)>,
) -> Outcome<Vec<SymbolRef>> {
    let mut fitting = Vec::new();
    for (file, declaration) in declared {
        let modules =
            if wanted.qualifiers.is_empty() { Vec::new() } else { LANGUAGES.module_path(lookup.files, &file) };
        if let Some(fit) = wanted.fit(&declaration, &modules) {
            fitting.push((fit, file, declaration));
        }
    }
    let best = fitting.iter().map(|(fit, ..)| *fit).min();
    fitting.retain(|(fit, ..)| Some(*fit) == best);

    let mut symbols = Vec::new();
    for (_, file, declaration) in &fitting {
        let is_constructor = declaration.is_callable() && declaration.scope.last() == Some(&declaration.name);
        let is_secondary = if declaration.is_shorthand() && fitting.iter().any(|(.., other)| !other.is_shorthand()) {
            lookup.definitions(file, declaration.at)?.iter().any(|place| !place.is_at(file, declaration.at))
        } else {
            fitting.iter().any(|(_, other_file, other)| {
                (is_constructor && !other.is_callable() && other.path().ends_with(&declaration.scope))
                    || (other_file == file && wanted.prefers(other, declaration))
            })
        };
        if !is_secondary {
            symbols.push(SymbolRef::declared_in(file, declaration));
        }
    }
    Ok(symbols)
}

/// One use for each symbol that these mean. A comment or a string means none. Where the caller `is_pointing` at them,
/// a qualifier that cannot be checked is taken on trust.
pub(super) fn used_at(
    cx: &Context<'_>,
    lookup: &Lookup<'_>,
    wanted: &QualifiedName,
    uses: &[(&Path, usize)],
    is_pointing: bool,
) -> Outcome<Vec<SymbolRef>> {
    let (mut symbols, mut modules) = (Vec::new(), Vec::new());
    let mut meant = HashSet::new();
    for in_one_file in uses[..uses.len().min(LOOKED_UP_USES)].chunk_by(|a, b| a.0 == b.0) {
        let file = in_one_file[0].0;
        let probe = |&(_, offset): &(&Path, usize)| Ok((offset, lookup.definitions(file, offset)?));
        let probed: Vec<_> = lookup.with_document(file, || in_one_file.iter().map(probe).collect())?;
        for (offset, definitions) in probed {
            let mut fits = wanted.is_written_at(cx.files.read(file)?.text(), offset);
            for definition in &definitions {
                fits = fits || answers_to(lookup, wanted, definition)?.unwrap_or(is_pointing);
            }
            let is_new = !definitions.is_empty() && !definitions.iter().any(|place| meant.contains(&place.key()));
            if !fits || (!is_new && lookup.supports(Feature::Definition)) {
                continue;
            }
            meant.extend(definitions.iter().map(FilePosition::key));
            if is_new && definitions.iter().all(|place| is_whole_file(cx, place, &wanted.name)) {
                modules.push(SymbolRef::used_at(file, offset, &wanted.name));
            } else {
                symbols.push(SymbolRef::used_at(file, offset, &wanted.name));
            }
        }
    }
    if uses.len() > LOOKED_UP_USES {
        let reason = format!(
            "only the first {LOOKED_UP_USES} uses of `{}` were looked up, and others may mean another symbol: \
             give a file and a line",
            wanted.shown
        );
        cx.gap(Gap::new(GapKind::Limit, reason));
    }
    // In `import { Cart } from "./Cart"`, the class is meant and not its file.
    Ok(if symbols.is_empty() { modules } else { symbols })
}

fn is_whole_file(cx: &Context<'_>, place: &FilePosition, name: &str) -> bool {
    let starts_with_name = || cx.files.read(&place.path).is_ok_and(|source| source.text().starts_with(name));
    (place.position.line(), place.position.character()) == (1, 1) && !(place.offset.is_some() && starts_with_name())
}

/// `None` if no outline says what is declared there.
fn answers_to(lookup: &Lookup<'_>, wanted: &QualifiedName, place: &FilePosition) -> Outcome<Option<bool>> {
    let Some(offset) = place.offset else { return Ok(None) };
    let modules = LANGUAGES.module_path(lookup.files, &place.path);
    Ok(match lookup.outline(&place.path)?.declared_at(offset) {
        Some(declaration) => Some(wanted.fit(declaration, &modules).is_some()),
        None => (offset == 0 && wanted.names_module(&modules)).then_some(true),
    })
}
