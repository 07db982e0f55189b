//! Refuses a new name that would break the code, or change its meaning with no error. Most servers take any name.

use std::ops::Range;
use std::path::{Path, PathBuf};

use super::refusal;
use crate::base::deadline::{Interrupt, Outcome};
use crate::base::text::{inline, occurrences, word_at};
use crate::extension::{Declaration, FilePosition, Lookup, Outline, SymbolRef};
use crate::languages::LANGUAGES;

pub(super) fn refuse_keyword(lookup: &Lookup<'_>, symbol: &SymbolRef, new_name: &str) -> Outcome<()> {
    let entry = LANGUAGES.of(&symbol.path).entry();
    if !entry.syntax.reserved.split_whitespace().any(|word| word == new_name) {
        return Ok(());
    }
    if entry.syntax.members_may_be_reserved
        && lookup.outline(&symbol.path)?.declared_at(symbol.offset).is_some_and(is_member)
    {
        return Ok(());
    }
    Err(refusal(format!("`{new_name}` is a keyword of {}: send another name", entry.title)))
}

/// In some languages, the one would replace the other with no error.
pub(super) fn refuse_clash(lookup: &Lookup<'_>, symbol: &SymbolRef, new_name: &str) -> Outcome<()> {
    let outline = lookup.outline(&symbol.path)?;
    let Some(own) = outline.declared_at(symbol.offset).filter(|own| !own.is_local) else { return Ok(()) };
    let clashes = |other: &&Declaration| {
        (&*other.name, &other.scope, &other.interface) == (new_name, &own.scope, &own.interface)
            && !other.is_group
            && !LANGUAGES.of(&symbol.path).may_share_name(own, other)
    };
    match outline.declarations.iter().find(clashes) {
        Some(other) => Err(conflict(lookup, &symbol.path, other.at, new_name, "already declares", "in the same scope")),
        None => Ok(()),
    }
}

/// Refuses if another symbol of the new name would take over one of the `renamed` uses, or the symbol one of its.
///
/// An outline shows no scope smaller than a function, so two blocks of one function count as one scope.
pub(super) fn refuse_capture(
    lookup: &Lookup<'_>,
    declaration: Option<&(PathBuf, Declaration)>,
    renamed: &[FilePosition],
    new_name: &str,
) -> Outcome<()> {
    let is_member = declaration.is_some_and(|(_, declaration)| is_member(declaration));
    for in_one_file in renamed.chunk_by(|a, b| a.path == b.path) {
        let file = &in_one_file[0].path;
        let (language, source) = (LANGUAGES.of(file), lookup.files.read(file)?);
        let text = source.text();
        let is_bare = |at: &usize| !is_qualified(text, *at) && !language.is_in_comment_or_string(&source, *at);
        let rivals: Vec<usize> = occurrences(text, new_name).filter(is_bare).collect();
        if rivals.is_empty() {
            continue;
        }
        let outline = lookup.outline(file)?;
        let mut own: Vec<usize> = in_one_file.iter().filter_map(|place| place.offset).filter(is_bare).collect();
        // A member is not in scope by its bare name, unless it is used so.
        own.retain(|&at| !is_member || (!is_label(text, at) && outline.declared_at(at).is_none()));
        own.retain(|&at| language.alias_after(text, at).is_none() || !outline.is_at_top_level(at));
        let Some(&first) = own.first() else { continue };
        let own_scope = scope_of(lookup, &outline, file, first)?.unwrap_or(0..text.len());
        for rival in rivals {
            let Some(scope) = scope_of(lookup, &outline, file, rival)? else { continue };
            let is_inner = own_scope.start <= scope.start && scope.end <= own_scope.end;
            let is_captured =
                if is_inner { own.iter().any(|at| scope.contains(at)) } else { own_scope.contains(&rival) };
            if is_captured && (!is_member || scope.len() < text.len()) {
                let result = "for something else, and one would hide the other";
                return Err(conflict(lookup, file, rival, new_name, "already uses", result));
            }
        }
    }
    Ok(())
}

/// The part of the file in which the bare name at `offset` has its meaning. `None` for a member, a label, or a name
/// that the server does not know.
fn scope_of(lookup: &Lookup<'_>, outline: &Outline, file: &Path, offset: usize) -> Outcome<Option<Range<usize>>> {
    let source = lookup.files.read(file)?;
    let text = source.text();
    let definitions = lookup.definitions(file, offset)?;
    let declared = definitions.iter().filter(|place| place.path == file).find_map(|place| place.offset);
    let declared = declared.or(outline.declared_at(offset).map(|it| it.at));
    let Some(declared) = declared else {
        return Ok((!definitions.is_empty() && !is_label(text, offset)).then_some(0..text.len()));
    };
    let function = outline.function_around(declared).map(|function| function.extent.clone());
    if outline.declared_at(declared).is_some_and(is_member) || function.as_ref().is_some_and(|it| !it.contains(&offset))
    {
        return Ok(None);
    }
    Ok(Some(function.unwrap_or(0..text.len())))
}

fn is_member(declaration: &Declaration) -> bool {
    !declaration.scope.is_empty() && !declaration.is_local
}

fn is_qualified(text: &str, offset: usize) -> bool {
    let before = text[..offset].trim_end_matches([' ', '\t']);
    (before.ends_with('.') && !before.ends_with("..")) || before.ends_with("::") || text[..offset].ends_with("->")
}

/// Whether it names an argument or a key, as in `f(total=1)` and `{ total: 1 }`.
fn is_label(text: &str, offset: usize) -> bool {
    let after = word_at(text, offset).map_or("", |word| text[word.end..].trim_start());
    let is_assigned = after.starts_with([':', '=']) && !after.starts_with("::") && !after.starts_with("==");
    is_assigned && text[..offset].trim_end().ends_with(['(', '{', ','])
}

/// "line 3 of a.txt VERB `name` REST".
fn conflict(lookup: &Lookup<'_>, file: &Path, offset: usize, name: &str, verb: &str, rest: &str) -> Interrupt {
    match lookup.files.read(file) {
        Ok(source) => {
            let (line, file) = (source.lines.position_at(offset).line(), lookup.files.name(file));
            refusal(format!("line {line} of {file} {verb} `{}` {rest}: send another name", inline(name)))
        }
        Err(error) => error.into(),
    }
}
