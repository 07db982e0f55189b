//! What to tell a caller whose target means no symbol, or several: the places and names that it can send instead.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::navigation::with_lookup;
use super::qualified_name::QualifiedName;
use super::resolve::Resolved;
use super::{Context, declarations};
use crate::base::deadline::{Interrupt, Outcome};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::limits::{self, CANDIDATES};
use crate::base::text::{clip, inline, is_name_char, occurrences};
use crate::extension::{Declaration, Lookup, SymbolRef};
use crate::languages::LANGUAGES;
use crate::pool::Project;

/// How many files are outlined in search of near names.
const NEAR_FILES: usize = 40;
/// The least likeness, from 0 to 1, of a name that is worth offering.
const NEAR: f64 = 0.65;
/// How many words' likeness is remembered while the files are read.
const SCORED_WORDS: usize = 100_000;

pub(super) fn ambiguous(cx: &Context<'_>, candidates: &[Resolved]) -> Result<Error> {
    let shown: Vec<&SymbolRef> = candidates.iter().take(CANDIDATES).map(|it| &it.symbol).collect();
    let mut lines = Vec::new();
    let mut are_names_distinct = true;
    for symbol in &shown {
        let declaration = distinctly_qualified(cx, symbol, &shown);
        are_names_distinct &= declaration.is_some();
        lines.push(candidate(cx, &symbol.path, symbol.offset, declaration.as_ref().or(symbol.declaration.as_ref()))?);
    }
    let or_name = if are_names_distinct { ", or its qualified name" } else { "" };
    let message = format!(
        "{} symbols are named `{}`{}: ask again with the file, line and character of one{or_name}",
        candidates.len(),
        inline(shown.first().map_or("", |symbol| &symbol.name)),
        if candidates.len() > CANDIDATES { format!(", and these are the first {CANDIDATES}") } else { String::new() },
    );
    Ok(Error::new(ErrorKind::AmbiguousSymbol, message).quoting(lines.join("\n")))
}

/// The symbol's declaration, with as many of its modules as tell it from all the others. `None` if no name does.
fn distinctly_qualified(cx: &Context<'_>, symbol: &SymbolRef, all: &[&SymbolRef]) -> Option<Declaration> {
    let modules = |symbol: &SymbolRef| {
        let language = LANGUAGES.of(&symbol.path);
        if language.entry().syntax.no_modules { Vec::new() } else { language.module_path(cx.files, &symbol.path) }
    };
    let mut declaration = symbol.declaration.clone()?;
    let mut rivals = Vec::new();
    for other in all.iter().filter(|other| (&other.path, other.offset) != (&symbol.path, symbol.offset)) {
        let Some(theirs) = &other.declaration else { continue };
        if theirs.interface == declaration.interface && (theirs.kind == "field") == (declaration.kind == "field") {
            rivals.push([modules(other), theirs.scope.clone()].concat());
        }
    }
    let mut own_modules = modules(symbol);
    while rivals.iter().any(|scope| scope.ends_with(&declaration.scope)) {
        declaration.scope.insert(0, own_modules.pop()?);
    }
    if declaration.scope.is_empty() {
        declaration.scope.extend(own_modules.pop());
    }
    Some(declaration)
}

pub(super) fn not_on_line(cx: &Context<'_>, wanted: &QualifiedName, file: &Path, line: u32) -> Result<Error> {
    let source = cx.files.read(file)?;
    let line_of = |offset: &usize| source.lines.position_at(*offset).line();
    let mut offsets: Vec<usize> = occurrences(source.text(), &wanted.name).collect();
    offsets.dedup_by_key(|offset| line_of(offset));
    offsets.sort_by_key(|offset| line_of(offset).abs_diff(line));
    offsets.truncate(limits::NEAR_NAMES);
    let way_out = match offsets.first().map(line_of) {
        None => "the file does not contain that name, so leave out the file and the line",
        Some(nearest) if nearest == line => {
            "the name there is in a comment or a string, is undefined, or is another's. Choose among these lines"
        }
        Some(_) => "leave out the line, or choose among these that contain the name",
    };
    if offsets.is_empty() {
        offsets.push(source.lines.line_range(line)?.start);
    }
    let lines = offsets.iter().map(|&offset| candidate(cx, file, offset, None)).collect::<Result<Vec<_>>>()?;
    let message = format!("no symbol `{}` is known on line {line} of {}: {way_out}", wanted.shown, cx.files.name(file));
    Ok(Error::new(ErrorKind::SymbolNotFound, message).quoting(lines.join("\n")))
}

/// `near` begins with the declarations that have the right name and the wrong qualifier.
pub(super) fn not_found(
    cx: &Context<'_>,
    wanted: &QualifiedName,
    mut near: Vec<(PathBuf, Declaration)>,
    only: Option<&Project>,
) -> Outcome<Error> {
    near.extend(declared_like(cx, &wanted.name, only)?);
    let written = [wanted.qualifiers.last().map_or("", String::as_str), &wanted.name].concat();
    near.sort_by_cached_key(|(_, declaration)| {
        let owner = declaration.scope.last().filter(|_| !wanted.qualifiers.is_empty()).map_or("", String::as_str);
        Reverse((likeness(&written, &[owner, &declaration.name].concat()) * 1000.0) as u32)
    });
    let lines = near.iter().take(limits::NEAR_NAMES).map(|(file, it)| candidate(cx, file, it.at, Some(it)));
    let lines = lines.collect::<Result<Vec<_>>>()?;
    let way_out = if lines.is_empty() {
        "search with symbols, or give the file and line of a use"
    } else {
        "send one of these near names, or the file and line of a use"
    };
    let message = format!("no symbol is named `{}`: {way_out}", wanted.shown);
    Ok(Error::new(ErrorKind::SymbolNotFound, message).quoting(lines.join("\n")))
}

pub(crate) fn no_symbol(cx: &Context<'_>, lookup: &Lookup<'_>, symbol: &SymbolRef) -> Result<String> {
    let position = cx.files.read(&symbol.path)?.lines.position_at(symbol.offset);
    Ok(format!(
        "{} knows no symbol at {}:{position}: if the character was a guess, send the symbol's name in its place",
        lookup.server_name(),
        cx.files.name(&symbol.path)
    ))
}

/// `path:line:column: ` and then the qualified name, or else the source line.
pub(super) fn candidate(
    cx: &Context<'_>,
    file: &Path,
    offset: usize,
    declaration: Option<&Declaration>,
) -> Result<String> {
    let source = cx.files.read(file)?;
    let position = source.lines.position_at(offset);
    let what = match declaration {
        Some(declaration) => format!("{} {}", declaration.kind, declaration.full_label(LANGUAGES.of(file))),
        None => source.lines.line(position.line()).unwrap_or_default().trim().to_owned(),
    };
    Ok(format!("{}:{position}: {}", cx.files.name(file), clip(&what, limits::LINE_CHARS)))
}

/// Declarations whose names are like `name`. The text says which files are worth outlining.
fn declared_like(cx: &Context<'_>, name: &str, only: Option<&Project>) -> Outcome<Vec<(PathBuf, Declaration)>> {
    let survey = cx.host.router.survey(cx.files, cx.files.root());
    // A change to a file that gives no suggestion must not make the call start over.
    let unrecorded = cx.files.fork();
    let mut scores = HashMap::new();
    let mut candidates = Vec::new();
    for (tools, files) in &survey.with_tools {
        let Some(project) = tools.navigator.as_ref().filter(|project| only.is_none_or(|only| only == *project)) else {
            continue;
        };
        for file in files.iter().filter(|file| !cx.excludes(file)) {
            cx.deadline.check("the files were still being searched")?;
            let best = best_likeness(name, &unrecorded.read_text(file).unwrap_or_default(), &mut scores);
            if best >= NEAR {
                candidates.push((best, project, file));
            }
        }
    }
    candidates.sort_by(|a, b| b.0.total_cmp(&a.0));
    // A suggestion is not worth the start of many servers.
    let likeliest: Vec<&Project> = candidates.iter().take(3).map(|(_, project, _)| *project).collect();
    candidates.retain(|(_, project, _)| likeliest.contains(project));
    let is_near = |other: &str| other != name && likeness(name, other) >= NEAR;
    let mut near = Vec::new();
    for (_, project, file) in candidates.into_iter().take(NEAR_FILES) {
        match with_lookup(cx, project, file, |lookup| declarations::in_file(lookup, file, &[], &is_near)) {
            Ok(declared) => near.extend(declared.into_iter().map(|declaration| (file.clone(), declaration))),
            Err(Interrupt::Failed(error)) if error.kind() == ErrorKind::Cancelled => return Err(error.into()),
            // That no symbol has the name is known already, with or without suggestions.
            Err(_) => {}
        }
    }
    Ok(near)
}

fn best_likeness(name: &str, text: &str, scores: &mut HashMap<String, f64>) -> f64 {
    if scores.len() > SCORED_WORDS {
        scores.clear();
    }
    let mut best: f64 = 0.0;
    for word in text.split(|c| !is_name_char(c)).filter(|word| !word.is_empty() && *word != name) {
        let score = match scores.get(word) {
            Some(score) => *score,
            None => *scores.entry(word.to_owned()).or_insert(likeness(name, word)),
        };
        best = best.max(score);
    }
    best
}

/// From 0 to 1, whatever the case and the underscores. A name that holds the other is near it.
fn likeness(wanted: &str, other: &str) -> f64 {
    if other.len() > limits::NAME_CHARS {
        return 0.0;
    }
    let [wanted, other] = [wanted, other].map(|name| name.replace('_', "").to_lowercase());
    let score = strsim::normalized_damerau_levenshtein(&wanted, &other);
    if wanted.len() > 2 && other.contains(&wanted) { NEAR + (1.0 - NEAR) * score } else { score }
}
