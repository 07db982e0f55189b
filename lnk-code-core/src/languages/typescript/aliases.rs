//! The other names that a module gives to what it exports, and that its importers give to its default export.
//!
//! A server follows these itself, but only into the projects that it has loaded.

use std::path::Path;

use super::modules;
use crate::base::deadline::Outcome;
use crate::base::text::{contains, line_before, word_at};
use crate::extension::{Alias, Lookup};

/// The words that may stand between `export default` and a name.
const DECLARATION_WORDS: [&str; 7] = ["abstract", "async", "class", "function", "function*", "interface", "*"];

pub(super) fn at(lookup: &Lookup<'_>, file: &Path, offset: usize) -> Outcome<Vec<Alias>> {
    let source = lookup.files.read(file)?;
    let text = source.text();
    let Some(word) = word_at(text, offset) else { return Ok(Vec::new()) };
    let is_exported = is_in_export_list(text, offset) && !text[word.end..].starts_with(" as ");
    let is_default = if is_exported { &text[word.clone()] == "default" } else { is_default_export(text, word.start) };
    if is_default {
        return default_imports(lookup, file);
    }
    let alias = || Alias { name: text[word].to_owned(), file: file.to_owned(), offset, is_private: false };
    Ok(is_exported.then(alias).into_iter().collect())
}

fn is_in_export_list(text: &str, offset: usize) -> bool {
    modules::before_list(text, offset).is_some_and(|lead| lead.ends_with("export") || lead.ends_with("export type"))
}

fn is_default_export(text: &str, offset: usize) -> bool {
    let words = line_before(text, offset).split_whitespace().rev();
    let mut words = words.skip_while(|word| DECLARATION_WORDS.contains(word));
    matches!(
        (words.next(), words.next()),
        (Some("default"), Some("export")) | (Some("="), Some("export" | "module.exports"))
    )
}

/// Each importer's name for the default export of a file. One that gives it none may still write `default`.
fn default_imports(lookup: &Lookup<'_>, file: &Path) -> Outcome<Vec<Alias>> {
    let mut aliases = Vec::new();
    for (importer, specifier) in modules::importers(lookup, file)? {
        let source = lookup.files.read(&importer)?;
        let name = modules::default_binding(source.text(), specifier.start).unwrap_or("default");
        if name != "default"
            || ["{ default", "{default", ", default", ".default"].iter().any(|it| contains(source.text(), it))
        {
            aliases.push(Alias { name: name.to_owned(), file: importer, offset: specifier.start, is_private: true });
        }
    }
    Ok(aliases)
}
