//! Turns a target into the position of one symbol's name, or says why it cannot. It never guesses between two.

use std::ops::Range;
use std::path::Path;

use super::navigation::{in_file, named_file, with_lookup};
use super::qualified_name::QualifiedName;
use super::resolve_by_name::{best_fits, in_projects, used_at};
use super::{Context, declarations, suggest};
use crate::api::{Target, TargetKind};
use crate::base::deadline::Outcome;
use crate::base::limits;
use crate::base::line_index::Position;
use crate::base::text::{inline, occurrences, word_at};
use crate::extension::{Declaration, FilePosition, Language, Lookup, SymbolRef};
use crate::languages::LANGUAGES;
use crate::pool::Project;

/// A symbol, and the project whose server knows it.
#[derive(Clone)]
pub(crate) struct Resolved {
    pub(crate) project: Project,
    pub(crate) symbol: SymbolRef,
}

/// Runs `work` on the server of the one symbol that the target means.
pub(crate) fn with_target<T>(
    cx: &Context<'_>,
    target: &Target,
    work: impl FnOnce(&Lookup<'_>, &Resolved) -> Outcome<T>,
) -> Outcome<T> {
    let resolved = one(cx, target)?;
    with_lookup(cx, &resolved.project, &resolved.symbol.path, |lookup| work(lookup, &resolved))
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

fn one(cx: &Context<'_>, target: &Target) -> Outcome<Resolved> {
    let mut candidates = Vec::new();
    for of_one_project in all(cx, target)?.chunk_by(|a, b| a.project == b.project) {
        match of_one_project {
            [first, _, ..] => {
                candidates
                    .extend(with_lookup(cx, &first.project, &first.symbol.path, |it| distinct(it, of_one_project))?);
            }
            only => candidates.extend_from_slice(only),
        }
    }
    match <[Resolved; 1]>::try_from(candidates) {
        Ok([only]) => Ok(only),
        Err(several) => Err(suggest::ambiguous(cx, &several)?.into()),
    }
}

fn at_position(cx: &Context<'_>, file: &Path, position: Position) -> Outcome<Resolved> {
    let (file, project) = named_file(cx, file)?;
    let (language, source) = (LANGUAGES.of(&file), cx.files.read(&file)?);
    let text = source.text();
    let offset = source.lines.offset(position).map_err(|error| in_file(cx, &file, &error))?;
    let line = source.lines.line_range(position.line())?;
    // An operator or a quoted path may have a definition too.
    let word = name_at(language, text, offset).unwrap_or(offset..offset);
    let is_on_keyword =
        is_keywords(language, &text[line.start..word.end]) && text[word.end..].starts_with([' ', '\t', '(']);
    let is_in_indent = word.is_empty() && text[line.start..offset].trim().is_empty();
    if (is_on_keyword || is_in_indent)
        && let Some(symbol) =
            with_lookup(cx, &project, &file, |lookup| declared_after(lookup, &file, word.end..line.end))?
    {
        let (file, name) = (cx.files.name(&file), inline(&symbol.name));
        cx.note(format!("No name is at {file}:{position}, so this is about `{name}`, which that line declares."));
        return Ok(Resolved { project, symbol });
    }
    Ok(Resolved { project, symbol: SymbolRef::used_at(&file, word.start, &text[word]) })
}

/// The word at an offset, or the one after it if the offset is on a name's prefix.
fn name_at(language: &dyn Language, text: &str, offset: usize) -> Option<Range<usize>> {
    let word = word_at(text, offset)?;
    match language.entry().syntax.name_prefixes.iter().find(|prefix| text[word.start..].starts_with(prefix.as_str())) {
        Some(prefix) => word_at(text, word.start + prefix.len()),
        None => Some(word),
    }
}

/// Whether the text has only words that lead up to a declaration's name.
fn is_keywords(language: &dyn Language, text: &str) -> bool {
    let mut words = text.split([' ', '\t', '(', ')']).filter(|word| !word.is_empty());
    let has = |language: &dyn Language, word: &str| language.entry().syntax.keywords.iter().any(|it| it == word);
    if language.entry().syntax.keywords.is_empty() {
        // Languages borrow from each other, and the server's outline must still bear the guess out.
        return words.all(|word| LANGUAGES.all().any(|other| has(other, word)));
    }
    words.all(|word| has(language, word))
}

/// The first declaration that is named in the `rest` of a line. A column that falls just short of it can mean no other.
fn declared_after(lookup: &Lookup<'_>, file: &Path, rest: Range<usize>) -> Outcome<Option<SymbolRef>> {
    let (outline, source) = (lookup.outline(file)?, lookup.files.read(file)?);
    let first = outline.declarations.iter().find(|it| rest.contains(&it.at) && !it.is_group && !it.is_local);
    let is_meant =
        |it: &&Declaration| it.is_callable() || is_keywords(LANGUAGES.of(file), &source.text()[rest.start..it.at]);
    Ok(first.filter(is_meant).map(|declaration| SymbolRef::declared_in(file, declaration)))
}

fn on_line(cx: &Context<'_>, wanted: &QualifiedName, file: &Path, line: u32) -> Outcome<Vec<Resolved>> {
    let (file, project) = named_file(cx, file)?;
    let source = cx.files.read(&file)?;
    let range = source.lines.line_range(line).map_err(|error| in_file(cx, &file, &error))?;
    let symbols = with_lookup(cx, &project, &file, |lookup| {
        let mut declared = declarations::in_file(lookup, &file, &[], &|name| name == wanted.name)?;
        // The line may be that of a comment or an attribute that leads up to the name.
        declared.retain(|it| range.contains(&it.at) || (it.extent.start < range.end && it.at >= range.end));
        let declared = best_fits(lookup, wanted, declared.into_iter().map(|it| (file.clone(), it)).collect())?;
        // A variable's value may well use another of the same name: `self.total = total`.
        let is_decisive = |symbol: &SymbolRef| symbol.declaration.as_ref().is_some_and(|it| !it.is_value());
        if declared.iter().any(is_decisive) || (!declared.is_empty() && !wanted.qualifiers.is_empty()) {
            return Ok(declared);
        }
        let offsets = occurrences(&source.text()[range.clone()], &wanted.name).map(|at| range.start + at);
        let (qualified, bare): (Vec<_>, Vec<_>) = offsets.partition(|&at| wanted.is_written_at(source.text(), at));
        let uses: Vec<_> =
            if qualified.is_empty() { bare } else { qualified }.into_iter().map(|at| (&*file, at)).collect();
        let used = used_at(cx, lookup, wanted, &uses, true)?;
        Ok(if used.is_empty() { declared } else { used })
    })?;
    if symbols.is_empty() {
        return Err(suggest::not_on_line(cx, wanted, &file, line)?.into());
    }
    Ok(in_project(&project, symbols))
}

fn in_one_file(cx: &Context<'_>, wanted: &QualifiedName, file: &Path) -> Outcome<Vec<Resolved>> {
    let (file, project) = named_file(cx, file)?;
    let source = cx.files.read(&file)?;
    let symbols = with_lookup(cx, &project, &file, |lookup| {
        let declared = declarations::in_file(lookup, &file, &[], &|name| name == wanted.name)?;
        let declared = best_fits(lookup, wanted, declared.into_iter().map(|it| (file.clone(), it)).collect())?;
        if !declared.is_empty() {
            return Ok(declared);
        }
        let uses: Vec<_> = occurrences(source.text(), &wanted.name).map(|at| (&*file, at)).collect();
        used_at(cx, lookup, wanted, &uses, false)
    })?;
    if symbols.is_empty() { in_projects(cx, wanted, Some(&project)) } else { Ok(in_project(&project, symbols)) }
}

/// One for each symbol. Overloads, or a getter and its setter, are one if the server leads from one to another.
fn distinct(lookup: &Lookup<'_>, candidates: &[Resolved]) -> Outcome<Vec<Resolved>> {
    if candidates.len() > limits::PAGE_ITEMS {
        return Ok(candidates.to_vec());
    }
    let may_be_overloads = |a: &Resolved, b: &Resolved| match (&a.symbol.declaration, &b.symbol.declaration) {
        (Some(a), Some(b)) => (a.scope.last(), &a.interface) == (b.scope.last(), &b.interface),
        _ => false,
    };
    let leads_to = |definitions: &[FilePosition], to: &Resolved| {
        definitions.iter().any(|place| place.is_at(&to.symbol.path, to.symbol.offset))
    };
    let mut groups: Vec<Vec<(&Resolved, Vec<FilePosition>)>> = Vec::new();
    for candidate in candidates {
        let mut definitions = Vec::new();
        if candidates.iter().filter(|other| may_be_overloads(candidate, other)).count() > 1 {
            definitions = lookup.definitions(&candidate.symbol.path, candidate.symbol.offset)?;
        }
        let is_linked = |(other, its_definitions): &(&Resolved, Vec<FilePosition>)| {
            may_be_overloads(candidate, other)
                && (leads_to(&definitions, other) || leads_to(its_definitions, candidate))
        };
        let (linked, mut others): (Vec<_>, Vec<_>) = groups.into_iter().partition(|group| group.iter().any(is_linked));
        others.push(linked.into_iter().flatten().chain([(candidate, definitions)]).collect());
        groups = others;
    }
    Ok(groups.iter().filter_map(|group| Some(group.first()?.0.clone())).collect())
}
