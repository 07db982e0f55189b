//! The names through which a file can use a symbol without containing its name: macros, and for a constructor, the
//! aliases of its type. clangd knows only the files that were opened, so those that contain these must be.

use std::collections::HashSet;

use crate::base::deadline::Outcome;
use crate::base::text::{is_name_char, occurrences, tail};
use crate::extension::{Lookup, SymbolRef};

/// How far back the start of a macro or an alias is sought.
const DEFINITION_BYTES: usize = 4000;

pub(super) fn load(lookup: &Lookup<'_>, symbol: &SymbolRef) -> Outcome<()> {
    let outline = lookup.outline(&symbol.path)?;
    let declaration = outline.declared_at(symbol.offset);
    let may_be_constructor = declaration.is_none_or(|it| it.scope.last() == Some(&it.name));
    let mut known = HashSet::from([symbol.name.clone()]);
    let mut unread = vec![symbol.name.clone()];
    while let Some(name) = unread.pop() {
        for file in lookup.mentions(&name)? {
            let _ = lookup.load(&file)?;
            let Ok(source) = lookup.files.read(&file) else { continue };
            for offset in occurrences(source.text(), &name) {
                let alias = || alias_around(source.text(), offset).filter(|_| may_be_constructor);
                let other = macro_around(source.text(), offset).or_else(alias);
                unread.extend(other.filter(|other| known.insert((*other).to_owned())).map(str::to_owned));
            }
        }
    }
    Ok(())
}

fn macro_around(text: &str, offset: usize) -> Option<&str> {
    let mut lines = tail(&text[..offset], DEFINITION_BYTES).rsplit('\n');
    let own = lines.next()?;
    let first = lines.take_while(|line| line.trim_end().ends_with('\\')).last().unwrap_or(own);
    words(first.trim_start().strip_prefix('#')?.trim_start().strip_prefix("define")?).next()
}

/// The name in `using Name = …;` or in `typedef … Name;`.
fn alias_around(text: &str, offset: usize) -> Option<&str> {
    let before = tail(&text[..offset], DEFINITION_BYTES).rsplit([';', '{', '}']).next()?;
    if words(before).any(|word| word == "typedef") {
        return words(text[offset..].split(';').next()?).next_back();
    }
    words(before.split_once('=')?.0).skip_while(|word| *word != "using").nth(1)
}

fn words(code: &str) -> impl DoubleEndedIterator<Item = &str> {
    code.split(|c| !is_name_char(c)).filter(|word| !word.is_empty())
}
