//! What is declared in this file, or under a name like this?

use std::path::{Path, PathBuf};

use super::inquiry::Inquiry;
use super::mentions::Needle;
use super::names;
use super::outline::Declared;
use crate::answer::Gap;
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
    let declared = declared.into_iter().filter(|declared| !declared.is_local).collect();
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
    inquiry.visit_each(&projects, |visit, mentions| {
        // Servers differ in what their searches match, cap and leave out. Outlines do not.
        let has_outlines = visit.offers("documentSymbolProvider");
        if !has_outlines {
            visit.require("workspaceSymbolProvider", "a search for symbols")?;
        }
        visit.cover(mentions)?;
        let hits = visit.search(&part, is_wanted)?;
        if hits.is_capped && !has_outlines {
            inquiry.gap(Gap::new(format!(
                "{} may have left symbols out of its search: use a longer query",
                visit.link.server.name
            )));
        }
        for file in mentions {
            let declared = visit.declared_in(file, hits.by_file.get(file).map_or(&[], Vec::as_slice), is_wanted)?;
            for declared in declared.into_iter().filter(|declared| !declared.is_local) {
                let path = [names::modules(inquiry.folder.relative(file)), declared.scope.clone()].concat();
                if qualifiers.iter().all(|qualifier| path.contains(qualifier)) && !visit.is_import(file, &declared)? {
                    found.push((file.clone(), declared));
                }
            }
        }
        Ok(())
    })?;
    found.sort_by_cached_key(|(file, declared)| {
        let name = declared.name.to_lowercase();
        (declared.name != part, name != lower, !name.starts_with(&lower), file.clone(), declared.at)
    });
    Ok(inquiry.options.page(found).try_map(|(file, declared)| symbol(inquiry, &file, &declared))?)
}

impl super::visit::Visit<'_> {
    fn is_import(&self, file: &Path, declared: &Declared) -> Outcome<bool> {
        if !declared.may_be_import() || matches!(declared.kind, "module" | "namespace") {
            return Ok(false);
        }
        let targets = self.definitions(file, declared.at)?;
        Ok(!targets.is_empty() && targets.iter().all(|site| site.path != file) && !self.session.known.indexes_on_open)
    }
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
