//! Turns a target into the position of one symbol's name, or says why it cannot. It never guesses between two.

use std::path::Path;

pub(crate) use super::candidates::Question;
use super::navigation::{in_file, named_file, with_lookup};
use super::qualified_name::QualifiedName;
use super::resolve_by_name::{best_fits, in_projects, used_at};
use super::resolve_position::at_position;
use super::{Context, candidates, declarations, suggest};
use crate::api::{Target, TargetKind};
use crate::base::deadline::{Outcome, unless_refused};
use crate::base::text::occurrences;
use crate::extension::{Declaration, Lookup, SymbolRef};
use crate::pool::Project;

/// A symbol, and the project whose server knows it.
#[derive(Clone)]
pub(crate) struct Resolved {
    pub(crate) project: Project,
    pub(crate) symbol: SymbolRef,
}

/// The one symbol that the target means, as the subject of this question.
pub(crate) fn one(cx: &Context<'_>, target: &Target, question: Question) -> Outcome<Resolved> {
    candidates::choose(cx, &all(cx, target)?, question)
}

/// All that the target may mean, which is at least one.
pub(crate) fn all(cx: &Context<'_>, target: &Target) -> Outcome<Vec<Resolved>> {
    match &target.0 {
        TargetKind::Position(file, position) => Ok(vec![at_position(cx, file, *position)?]),
        TargetKind::Name(name) => in_projects(cx, &QualifiedName::parse(name)?, None),
        TargetKind::NameInFile(name, file) => in_one_file(cx, &QualifiedName::parse(name)?, file),
        TargetKind::NameOnLine(name, file, line) => on_line(cx, &QualifiedName::parse(name)?, file, *line),
    }
}

pub(super) fn in_project(project: &Project, symbols: Vec<SymbolRef>) -> Vec<Resolved> {
    symbols.into_iter().map(|symbol| Resolved { project: project.clone(), symbol }).collect()
}

fn on_line(cx: &Context<'_>, wanted: &QualifiedName, file: &Path, line: u32) -> Outcome<Vec<Resolved>> {
    let (file, project) = named_file(cx, file)?;
    let source = cx.files.read(&file)?;
    let range = source.lines.line_range(line).map_err(|error| in_file(cx, &file, &error))?;
    // The line may be that of a comment or an attribute that leads up to the name.
    let is_on_line = |it: &Declaration| range.contains(&it.at) || (it.extent.start < range.end && it.at >= range.end);
    let mut mentions: Vec<usize> =
        occurrences(&source.text()[range.clone()], &wanted.name).map(|at| range.start + at).collect();
    if mentions.iter().any(|&at| wanted.is_written_at(source.text(), at)) {
        mentions.retain(|&at| wanted.is_written_at(source.text(), at));
    }
    let symbols = with_lookup(cx, &project, &file, |lookup| {
        let declared = declared_in(lookup, wanted, &file, is_on_line)?;
        // A variable's value may well use another of the same name: `self.total = total`.
        let are_variables = declared.iter().filter_map(|it| it.declaration.as_ref()).all(Declaration::is_value);
        if !declared.is_empty() && (!are_variables || !wanted.qualifiers.is_empty()) {
            return Ok(declared);
        }
        let mentions: Vec<_> = mentions.iter().map(|&at| (&*file, at)).collect();
        let used = used_at(cx, lookup, wanted, &mentions, true)?;
        Ok(if used.is_empty() { declared } else { used })
    })?;
    if symbols.is_empty() {
        return Err(suggest::not_on_line(cx, wanted, &file, line)?.into());
    }
    Ok(in_project(&project, symbols))
}

/// What the file declares, or else what it uses, or else what its project declares.
fn in_one_file(cx: &Context<'_>, wanted: &QualifiedName, file: &Path) -> Outcome<Vec<Resolved>> {
    let (file, project) = named_file(cx, file)?;
    let source = cx.files.read(&file)?;
    let symbols = with_lookup(cx, &project, &file, |lookup| {
        let declared = declared_in(lookup, wanted, &file, |_| true)?;
        if !declared.is_empty() {
            return Ok(declared);
        }
        let mentions: Vec<_> = occurrences(source.text(), &wanted.name).map(|at| (&*file, at)).collect();
        used_at(cx, lookup, wanted, &mentions, false)
    })?;
    if symbols.is_empty() { in_projects(cx, wanted, Some(&project)) } else { Ok(in_project(&project, symbols)) }
}

fn declared_in(
    lookup: &Lookup<'_>,
    wanted: &QualifiedName,
    file: &Path,
    is_meant: impl Fn(&Declaration) -> bool,
) -> Outcome<Vec<SymbolRef>> {
    let declared = unless_refused(declarations::in_file(lookup, file, &[], &|name| name == wanted.name))?;
    let declared = declared.into_iter().flatten().filter(is_meant);
    best_fits(lookup, wanted, declared.map(|declaration| (file.to_owned(), declaration)).collect())
}
