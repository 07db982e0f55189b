//! What one file declares, and the declarations whose names are like a query.

use std::path::{Path, PathBuf};

use crate::analysis::declarations::{self, Wanted};
use crate::analysis::navigation::{self, named_file, with_each_lookup, with_lookup};
use crate::analysis::{Context, mentions, plan};
use crate::api::{Page, Scope, Symbol};
use crate::base::deadline::Outcome;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::limits;
use crate::base::text::clip;
use crate::extension::Declaration;
use crate::languages::LANGUAGES;
use crate::lsp::Feature;
use crate::vfs::Pattern;

pub(crate) fn outline(cx: &Context<'_>, file: &Path) -> Outcome<Page<Symbol>> {
    let (file, project) = named_file(cx, file)?;
    let mut declared = with_lookup(cx, &project, &file, |lookup| {
        navigation::require(lookup, Feature::Outline)?;
        declarations::in_file(lookup, &file, &[], &|_| true)
    })?;
    declared.retain(|declaration| declaration.scope.len() < cx.options.outline_depth);
    Ok(cx.options.page(declared).try_map(|declaration| symbol(cx, &file, &declaration))?)
}

pub(crate) fn search(cx: &Context<'_>, query: &str, scope: &Scope) -> Outcome<Page<Symbol>> {
    let mut qualifiers = LANGUAGES.split_name(query);
    let Some(part) = qualifiers.pop().filter(|_| query.len() <= limits::NAME_CHARS) else {
        let message = format!("the query must be a name, or part of one, of 1 to {} characters", limits::NAME_CHARS);
        return Err(Error::new(ErrorKind::InvalidArgument, message).into());
    };
    let top = cx.files.resolve(&scope.path)?;
    if top.is_file() {
        named_file(cx, &top)?;
    }
    let lower = part.to_lowercase();
    let mut files = cx.files.grep(&Pattern::Part(lower.clone()), cx.deadline)?.to_vec();
    files.retain(|file| file.starts_with(&top));
    plan::report_unreadable_folders(cx, &top);
    declarations::report_unserved(cx, &files, &part);
    let wanted = Wanted { query: &part, matches: &|name| name.to_lowercase().contains(&lower) };
    let projects = declarations::projects_that_may_declare(cx, &mentions::by_project(cx, &files), &wanted);

    let mut found: Vec<(PathBuf, Declaration)> = Vec::new();
    with_each_lookup(cx, &projects, |lookup, _, files| {
        found.extend(declarations::find(cx, lookup, files, &wanted)?);
        Ok(())
    })?;
    found.retain(|(file, declaration)| {
        qualifiers.iter().all(|it| declaration.scope.contains(it) || LANGUAGES.module_path(cx.files, file).contains(it))
    });
    found.sort_by_cached_key(|(file, declaration)| {
        let name = declaration.name.to_lowercase();
        (declaration.name != part, name != lower, !name.starts_with(&lower), file.clone(), declaration.at)
    });
    Ok(cx.options.page(found).try_map(|(file, declaration)| symbol(cx, &file, &declaration))?)
}

fn symbol(cx: &Context<'_>, file: &Path, declaration: &Declaration) -> Result<Symbol> {
    Ok(Symbol {
        path: cx.files.relative(file).to_owned(),
        position: cx.files.read(file)?.lines.position_at(declaration.at),
        name: clip(&declaration.name, limits::LINE_CHARS),
        kind: declaration.kind,
        within: declaration.container(LANGUAGES.of(file)).map(|container| clip(&container, limits::LINE_CHARS)),
    })
}
