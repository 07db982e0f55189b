//! The diff that gives a symbol another name.

use crate::analysis::navigation::with_lookup;
use crate::analysis::resolve::{self, Question, Resolved};
use crate::analysis::{Context, mentions, renaming, verify};
use crate::api::{Patch, Target};
use crate::base::deadline::{Interrupt, Outcome};
use crate::base::error::{Error, ErrorKind};
use crate::base::limits;
use crate::base::text::{inline, is_name_char, occurrences};
use crate::extension::{Lookup, SymbolRef};
use crate::languages::LANGUAGES;

pub(crate) fn rename(cx: &Context<'_>, target: &Target, new_name: &str) -> Outcome<Patch> {
    if !is_name(new_name) {
        return Err(invalid(format!(
            "`{}` is not a name: send the new name alone, with no qualifier",
            inline(new_name)
        )));
    }
    let mut target = resolve::one(cx, target, Question::Any)?;
    if target.symbol.name == new_name {
        return Err(invalid(format!("it is already named `{}`: send another name", inline(new_name))));
    }
    let interface = target.symbol.declaration.as_ref().and_then(|declaration| declaration.interface.clone());
    if target.symbol.declaration.as_ref().is_none_or(|declaration| declaration.interface.is_some()) {
        target = with_lookup(cx, &target.project, &target.symbol.path, |lookup| at_declaration(cx, lookup, &target))?;
    }
    let changes = renaming::changes(cx, &target, new_name).map_err(|interrupt| match (interrupt, interface) {
        (Interrupt::Failed(error), Some(interface)) if error.kind() == ErrorKind::OutsideFolder => {
            let (name, interface) = (inline(&target.symbol.name), inline(&interface));
            let message =
                format!("`{name}` must keep its name, which `{interface}` declares outside the workspace root");
            Error::new(ErrorKind::OutsideFolder, message).into()
        }
        (interrupt, _) => interrupt,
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
fn at_declaration(cx: &Context<'_>, lookup: &Lookup<'_>, target: &Resolved) -> Outcome<Resolved> {
    let symbol = &target.symbol;
    // Dependencies are not indexed, even where they are kept inside the folder.
    let (own, foreign): (Vec<_>, Vec<_>) =
        lookup.definitions(&symbol.path, symbol.offset)?.into_iter().partition(|it| cx.files.info(&it.path).is_some());
    if own.is_empty() && !foreign.is_empty() && !is_alias(cx, symbol)? {
        let name = inline(&symbol.name);
        let message = format!("`{name}` is declared outside the project's own files: import it under another name");
        return Err(Error::new(ErrorKind::OutsideFolder, message).into());
    }
    for declared in own.iter().filter_map(|place| SymbolRef::at(cx.files, place)).filter(|it| it.name == symbol.name) {
        if let Some(project) = mentions::navigating_project(cx, &declared.path) {
            return Ok(Resolved { project, symbol: declared });
        }
    }
    Ok(target.clone())
}

/// Whether the symbol's file gives this name to something that it imports.
fn is_alias(cx: &Context<'_>, symbol: &SymbolRef) -> Outcome<bool> {
    let source = cx.files.read(&symbol.path)?;
    let words = &LANGUAGES.of(&symbol.path).entry().syntax.alias_words;
    let follows_word = |at: usize| words.iter().any(|word| source.text()[..at].ends_with(word.as_str()));
    Ok(occurrences(source.text(), &symbol.name).any(follows_word))
}

fn invalid(message: String) -> Interrupt {
    Error::new(ErrorKind::InvalidArgument, message).into()
}
