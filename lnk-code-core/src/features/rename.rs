//! The diff that gives a symbol another name.

use crate::analysis::resolve::{self, Resolved};
use crate::analysis::{Context, coverage, edit, inactive_code, mentions, navigation, verify};
use crate::api::{Patch, Target};
use crate::base::deadline::{Interrupt, Outcome};
use crate::base::error::{Error, ErrorKind};
use crate::base::limits;
use crate::base::text::{inline, is_name_char, occurrences, word_at};
use crate::extension::{Declaration, Lookup, SymbolRef};
use crate::languages::LANGUAGES;
use crate::lsp::Feature;

pub(crate) fn rename(cx: &Context<'_>, target: &Target, new_name: &str) -> Outcome<Patch> {
    if !is_name(new_name) {
        return Err(invalid(format!(
            "`{}` is not a name: send the new name alone, with no qualifier",
            inline(new_name)
        )));
    }
    let changes = resolve::with_target(cx, target, |lookup, target| {
        if target.symbol.name == new_name {
            return Err(invalid(format!("it is already named `{}`: send another name", inline(new_name))));
        }
        navigation::require(lookup, Feature::Rename)?;
        let target = Resolved { symbol: at_declaration(cx, lookup, target)?, project: target.project.clone() };
        let symbol = &target.symbol;
        refuse_a_clash(cx, lookup, symbol, new_name)?;

        // A rename misses what a search for references misses.
        let mut uses = Vec::new();
        if lookup.supports(Feature::References) {
            let (found, ledger) = coverage::references(cx, lookup, &target)?;
            inactive_code::note_leftovers(cx, lookup, symbol, &ledger.searched, &found)?;
            uses = found;
        } else {
            coverage::cover_uses(cx, lookup, &target)?;
        }
        let changes = edit::changes(lookup, &lookup.navigator.rename(lookup, symbol, new_name, &uses)?)?;
        if changes.is_empty() {
            let server = lookup.server_name();
            return Err(invalid(format!(
                "{server} finds nothing to rename there: aim at a name that this project declares"
            )));
        }
        let alias = format!("{new_name} as {}", symbol.name);
        if changes.iter().filter_map(|change| change.after.as_ref()).any(|(_, text)| text.contains(&alias)) {
            let name = inline(&symbol.name);
            cx.note(format!(
                "A re-export keeps `{name}` as an alias, so the files that import it there are unchanged."
            ));
        }
        Ok(changes)
    })?;
    verify::patch(cx, &changes)
}

fn is_name(name: &str) -> bool {
    let mut prefixes = LANGUAGES.all().flat_map(|language| &language.entry().syntax.name_prefixes);
    let bare = prefixes.find_map(|prefix| name.strip_prefix(prefix.as_str())).unwrap_or(name);
    (1..=limits::NAME_CHARS).contains(&bare.len())
        && bare.chars().all(is_name_char)
        && !bare.starts_with(char::is_numeric)
}

/// Asked at a use, a server may only give the import a new local name. An alias stays the target.
fn at_declaration(cx: &Context<'_>, lookup: &Lookup<'_>, target: &Resolved) -> Outcome<SymbolRef> {
    let symbol = &target.symbol;
    if symbol.declaration.is_some() {
        return Ok(symbol.clone());
    }
    // Dependencies are not indexed, even where they are kept inside the folder.
    let (own, foreign): (Vec<_>, Vec<_>) =
        lookup.definitions(&symbol.path, symbol.offset)?.into_iter().partition(|it| cx.files.info(&it.path).is_some());
    if own.is_empty() && !foreign.is_empty() && !is_alias(cx, symbol)? {
        let name = inline(&symbol.name);
        let message = format!("`{name}` is declared outside the project's own files: import it under another name");
        return Err(Error::new(ErrorKind::OutsideFolder, message).into());
    }
    for place in own {
        let (Some(offset), Ok(source)) = (place.offset, cx.files.read(&place.path)) else { continue };
        let is_named = word_at(source.text(), offset).is_some_and(|word| source.text()[word] == symbol.name);
        if is_named && mentions::navigating_project(cx, &place.path).is_some_and(|its| its == target.project) {
            return Ok(SymbolRef::used_at(&place.path, offset, &symbol.name));
        }
    }
    Ok(symbol.clone())
}

/// Whether the symbol's file gives this name to something that it imports.
fn is_alias(cx: &Context<'_>, symbol: &SymbolRef) -> Outcome<bool> {
    let source = cx.files.read(&symbol.path)?;
    let words = &LANGUAGES.of(&symbol.path).entry().syntax.alias_words;
    let follows_word = |at: usize| words.iter().any(|word| source.text()[..at].ends_with(word.as_str()));
    Ok(occurrences(source.text(), &symbol.name).any(follows_word))
}

/// Most servers would rename it all the same, and in some languages the one then replaces the other with no error.
fn refuse_a_clash(cx: &Context<'_>, lookup: &Lookup<'_>, symbol: &SymbolRef, new_name: &str) -> Outcome<()> {
    let outline = lookup.outline(&symbol.path)?;
    let Some(own) = outline.declared_at(symbol.offset).filter(|own| !own.is_local) else { return Ok(()) };
    let clashes = |other: &&Declaration| {
        (&*other.name, &other.scope, &other.interface) == (new_name, &own.scope, &own.interface)
            && !other.is_group
            && !LANGUAGES.of(&symbol.path).may_share_name(own, other)
    };
    let Some(other) = outline.declarations.iter().find(clashes) else { return Ok(()) };
    let line = cx.files.read(&symbol.path)?.lines.position_at(other.at).line();
    let (file, name) = (cx.files.name(&symbol.path), inline(new_name));
    Err(invalid(format!("line {line} of {file} already declares `{name}` in the same scope: send another name")))
}

fn invalid(message: String) -> Interrupt {
    Error::new(ErrorKind::InvalidArgument, message).into()
}
