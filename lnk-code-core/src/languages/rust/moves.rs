//! A module's file moves when the module is renamed.

use std::path::PathBuf;

use super::modules::Modules;
use crate::base::deadline::Outcome;
use crate::base::path::{extension, file_name};
use crate::base::text::{is_name_char, line_before, occurrences};
use crate::extension::moves::{Move, MovePlan, unsupported};
use crate::extension::{Language, Lookup, SymbolRef};
use crate::lsp::proto::WorkspaceEdit;

pub(super) fn plan(rust: &dyn Language, lookup: &Lookup<'_>, moved: &Move) -> Outcome<MovePlan> {
    let modules = Modules::under(lookup.files, &lookup.server.client.root);
    let candidates: Vec<PathBuf> = if moved.is_folder() {
        vec![moved.from.join("mod.rs"), moved.from.with_extension("rs")]
    } else {
        vec![moved.from.clone()]
    };
    let Some(declarer) = candidates.iter().find_map(|file| modules.declarer_by_name(file)) else {
        if moved.from.ends_with("src/lib.rs") || moved.from.ends_with("src/main.rs") {
            return Err(unsupported("cargo finds this crate's root by its path, so Cargo.toml must then name it"));
        }
        // A test, an example or a folder of them: only a manifest can name it, and the check of the diff reads that.
        return Ok(WorkspaceEdit::default().into());
    };
    if file_name(&moved.from) == "mod.rs" {
        return Err(unsupported("`mod.rs` goes with its folder, which can be moved whole"));
    } else if !moved.stays_in_folder() {
        return Err(unsupported("rust-analyzer can rename a module, but cannot give it another parent"));
    }
    let (name, new_name) = (moved.old_name(), moved.new_name());
    if !new_name.chars().all(is_name_char) || new_name == "mod" || extension(&moved.to) != extension(&moved.from) {
        return Err(unsupported("a module's file must have the module's name, and that path is not one"));
    }
    let source = lookup.files.read(declarer)?;
    let text = source.text();
    let is_declaration = |&at: &usize| {
        line_before(text, at).trim_end_matches("r#").split_whitespace().next_back() == Some("mod")
            && text[at + name.len()..].trim_start().starts_with(';')
            && !rust.is_in_comment_or_string(&source, at)
    };
    let at = occurrences(text, name).find(is_declaration).ok_or_else(|| unsupported("its `mod` was not found"))?;
    Ok(MovePlan::Rename { module: SymbolRef::used_at(declarer, at, name), new_name: new_name.to_owned() })
}
