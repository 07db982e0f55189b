//! What is declared in this file, or under a name like this?

use std::path::{Path, PathBuf};

use super::inquiry::Inquiry;
use super::mentions::Needle;
use super::names;
use super::outline::Declared;
use crate::call::Outcome;
use crate::error::{Error, ErrorKind, Result};
use crate::findings::{Page, Symbol};
use crate::limits;
use crate::question::Scope;
use crate::text::clip;

pub(crate) fn outline(inquiry: &Inquiry<'_>, file: &Path) -> Outcome<Page<Symbol>> {
    let (file, project) = inquiry.file(file)?;
    let declared = inquiry.visit(&project, &file, |visit| {
        visit.require("documentSymbolProvider", "outlines")?;
        visit.declared_in(&file, &[], |_| true)
    })?;
    Ok(inquiry.options.page(declared).try_map(|declared| symbol(inquiry, &file, &declared))?)
}

pub(crate) fn search(inquiry: &Inquiry<'_>, query: &str, scope: &Scope) -> Outcome<Page<Symbol>> {
    let mut qualifiers = names::split(query);
    let Some(part) = qualifiers.pop().filter(|_| query.len() <= limits::NAME_CHARS) else {
        let message = format!("the query must be a name, or part of one, of 1 to {} characters", limits::NAME_CHARS);
        return Err(Error::new(ErrorKind::InvalidArgument, message).into());
    };
    let lower = part.to_lowercase();
    let is_wanted = |name: &str| name.to_lowercase().contains(&lower);
    let top = inquiry.folder.resolve(&scope.path)?;
    if top.is_file() {
        inquiry.file(&top)?;
    }
    let mut projects = inquiry.projects_that_mention(&Needle::Part(lower.clone()), |_| true)?;
    projects.iter_mut().for_each(|(_, files)| files.retain(|file| file.starts_with(&top)));
    projects.retain(|(_, files)| !files.is_empty());

    let mut found: Vec<(PathBuf, Declared)> = Vec::new();
    inquiry.visit_each(&inquiry.that_may_declare(&projects, &part, is_wanted), |visit, mentions| {
        found.extend(visit.declarations(&part, mentions, is_wanted)?.into_iter().filter(|(file, declared)| {
            let is_in = |qualifier| declared.scope.contains(qualifier) || inquiry.modules(file).contains(qualifier);
            qualifiers.iter().all(is_in)
        }));
        Ok(())
    })?;
    found.sort_by_cached_key(|(file, declared)| {
        let name = declared.name.to_lowercase();
        (declared.name != part, name != lower, !name.starts_with(&lower), file.clone(), declared.at)
    });
    Ok(inquiry.options.page(found).try_map(|(file, declared)| symbol(inquiry, &file, &declared))?)
}

fn symbol(inquiry: &Inquiry<'_>, file: &Path, declared: &Declared) -> Result<Symbol> {
    Ok(Symbol {
        path: inquiry.folder.relative(file).to_owned(),
        position: inquiry.source(file)?.lines.position_at(declared.at),
        name: clip(&declared.name, limits::LINE_CHARS),
        kind: declared.kind,
        within: declared.container(file).map(|container| clip(&container, limits::LINE_CHARS)),
    })
}
