//! A server finds no uses in code that its configuration turns off, nor in the body of a macro, nor in a call of one
//! that it fails to expand. This finds the mentions there that may mean the symbol, so that they are a gap.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::Context;
use crate::base::deadline::Outcome;
use crate::base::gap::{Gap, GapKind};
use crate::base::text::{inline, is_name_char, occurrences};
use crate::extension::{Declaration, FilePosition, Lookup, Outline, SymbolRef, names};
use crate::languages::LANGUAGES;
use crate::lsp::Feature;

/// How many mentions are named. The search for them ends there.
const NAMED: usize = 5;
/// How many mentions are looked up for a note, which claims no completeness.
const PROBES: usize = 200;

/// `found` are all the references that the server knows in the `searched` files.
pub(super) fn report(
    cx: &Context<'_>,
    lookup: &Lookup<'_>,
    symbol: &SymbolRef,
    searched: &[PathBuf],
    found: &[FilePosition],
) -> Outcome<()> {
    let language = LANGUAGES.of(&symbol.path);
    let Some(inactive) = language.inactive_code() else { return Ok(()) };
    let mut declaration = None;
    let mut missed = Vec::new();
    // The macros that the server was seen to look into, in each file.
    let mut expanded = HashSet::new();
    for (file, offset) in unmatched(lookup, symbol, searched, found, |text| inactive.may_be_in_file(text)) {
        cx.deadline.check("the files were still being searched")?;
        let source = cx.files.read(file)?;
        if language.is_in_comment_or_string(&source, offset) {
            continue;
        }
        let (text, outline) = (source.text(), lookup.outline(file)?);
        let mut macro_call = None;
        if !inactive.may_be_at(text, &outline, offset) {
            macro_call = inactive.macro_call_at(text, &outline, offset).map(|name| (file, name.to_owned()));
            if macro_call.as_ref().is_none_or(|call| expanded.contains(call)) {
                continue;
            }
        }
        let declaration = match &declaration {
            Some(known) => known,
            None => declaration.insert(declaration_among(lookup, found)?),
        };
        let may_mean = match declaration {
            Some(declaration) if !declaration.is_local => may_mean(declaration, text, &outline, offset),
            // Nothing outside its own function can mean a local.
            _ if lookup.is_local(symbol)? => {
                let function = |offset| outline.within(offset).map(|function| function.at);
                file == symbol.path && function(offset) == function(symbol.offset)
            }
            _ => true,
        };
        if may_mean && means_no_other_symbol(lookup, file, offset, found)? {
            missed.push((file, offset));
        } else if may_mean {
            expanded.extend(macro_call);
        }
        if missed.len() > NAMED {
            break;
        }
    }
    if !missed.is_empty() {
        let (name, server, places) = (inline(&symbol.name), lookup.server_name(), list(cx, &missed)?);
        let reason = format!(
            "`{name}` also occurs in a macro, or in code that the build's configuration turns off, where {server} finds \
             no uses: read {places}"
        );
        let mut files: Vec<PathBuf> = missed.iter().map(|(file, _)| cx.files.relative(file).to_owned()).collect();
        files.dedup();
        cx.gap(Gap::new(GapKind::Unsupported, reason).with_files(files));
    }
    Ok(())
}

/// Says where a rename leaves the old name with no symbol behind it.
pub(crate) fn note_leftovers(
    cx: &Context<'_>,
    lookup: &Lookup<'_>,
    symbol: &SymbolRef,
    searched: &[PathBuf],
    found: &[FilePosition],
) -> Outcome<()> {
    if found.is_empty() || symbol.name.is_empty() || lookup.is_local(symbol)? {
        return Ok(());
    }
    let mut unmatched = unmatched(lookup, symbol, searched, found, |_| true);
    // Code that is untyped matters more than prose.
    unmatched.sort_by_cached_key(|&(file, offset)| {
        cx.files.read(file).is_ok_and(|source| LANGUAGES.of(file).is_in_comment_or_string(&source, offset))
    });
    let mut left = Vec::new();
    for (file, offset) in unmatched.into_iter().take(PROBES) {
        if left.len() <= NAMED && means_no_other_symbol(lookup, file, offset, found)? {
            left.push((file, offset));
        }
    }
    if !left.is_empty() {
        let (name, places) = (inline(&symbol.name), list(cx, &left)?);
        cx.note(format!("The diff leaves `{name}` in comments, strings, aliases or untyped code: see {places}."));
    }
    Ok(())
}

/// Where the name occurs and no reference was found, in the files whose text is wanted.
fn unmatched<'f>(
    lookup: &Lookup<'_>,
    symbol: &SymbolRef,
    searched: &'f [PathBuf],
    found: &[FilePosition],
    is_wanted: impl Fn(&str) -> bool,
) -> Vec<(&'f Path, usize)> {
    let mut unmatched = Vec::new();
    if !lookup.supports(Feature::Definition) {
        return unmatched;
    }
    let prefixes = &LANGUAGES.of(&symbol.path).entry().syntax.name_prefixes;
    let matched: HashSet<(&Path, usize)> = found.iter().filter_map(|it| Some((&*it.path, it.offset?))).collect();
    for file in searched {
        let Some(source) = lookup.files.read(file).ok().filter(|source| is_wanted(source.text())) else { continue };
        for offset in occurrences(source.text(), &symbol.name) {
            // A reference may start at the prefix of a raw or a private name.
            let mut starts = prefixes.iter().map(String::len).chain([0]).filter_map(|back| offset.checked_sub(back));
            if !starts.any(|start| matched.contains(&(&**file, start))) {
                unmatched.push((&**file, offset));
            }
        }
    }
    unmatched
}

fn declaration_among(lookup: &Lookup<'_>, found: &[FilePosition]) -> Outcome<Option<Declaration>> {
    for place in found {
        let Some(offset) = place.offset else { continue };
        let outline = lookup.outline(&place.path)?;
        if let Some(declaration) = outline.declared_at(offset).filter(|declaration| !declaration.is_shorthand()) {
            return Ok(Some(declaration.clone()));
        }
    }
    Ok(None)
}

/// Whether the server knows no other symbol that this mention means. From dead code, some guess by the name.
fn means_no_other_symbol(lookup: &Lookup<'_>, file: &Path, offset: usize, found: &[FilePosition]) -> Outcome<bool> {
    let definitions = lookup.definitions(file, offset)?;
    let implements = lookup.outline(file)?.declared_at(offset).is_some_and(|it| it.interface.is_some());
    Ok(definitions.is_empty() || (!implements && definitions.iter().any(|place| place.is_among(found))))
}

/// Whether the way that the name is written at `offset` allows that it means the declaration.
fn may_mean(target: &Declaration, text: &str, outline: &Outline, offset: usize) -> bool {
    if let Some(other) = outline.declared_at(offset) {
        return other.scope == target.scope
            || other.interface.as_ref().is_some_and(|it| names::split(it).last() == target.scope.last());
    }
    let Some(path) = text[..offset].strip_suffix("::") else { return true };
    let owner = &path[path.trim_end_matches(is_name_char).len()..];
    let is_type = owner.starts_with(char::is_uppercase) && owner.len() > 1 && owner != "Self";
    !is_type || target.scope.last().is_some_and(|own| own == owner)
}

fn list(cx: &Context<'_>, mentions: &[(&Path, usize)]) -> Outcome<String> {
    let mut lines = Vec::new();
    for &(file, offset) in mentions.iter().take(NAMED) {
        let line = cx.files.read(file)?.lines.position_at(offset).line();
        lines.push(format!("{}:{line}", cx.files.name(file)));
    }
    lines.dedup();
    Ok(lines.join(", ") + if mentions.len() > NAMED { " and more" } else { "" })
}
