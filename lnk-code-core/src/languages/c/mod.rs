//! C and C++.

mod build;
mod check;
mod clangd;
mod compile;
mod inactive_code;

use std::path::Path;

use crate::base::text::{is_name_char, occurrences};
use crate::extension::{
    AdapterKind, Declaration, Definitions, InactiveCode, Language, LanguageEntry, SymbolLabel, names, roots,
};
use crate::vfs::Snapshot;

pub(super) struct C(pub(super) LanguageEntry);

impl Language for C {
    fn entry(&self) -> &LanguageEntry {
        &self.0
    }

    fn adapters(&self) -> &'static [AdapterKind] {
        &[clangd::KIND]
    }

    /// A build's folder has a database, and is no project of its own.
    fn project_root<'a>(&self, files: &Snapshot, nearest: &roots::Nearest<'a>) -> &'a Path {
        let is_build = files.has_file(&nearest.folder.join(build::CMAKE_CACHE));
        if nearest.marker == build::DATABASE && !is_build { nearest.folder } else { nearest.outermost }
    }

    /// An operator's name holds brackets that enclose nothing, as in `Widget::operator<`.
    fn special_name(&self, qualified: &str) -> Option<Vec<String>> {
        let qualified = qualified.trim();
        let is_last = |at: &usize| !qualified[at + "operator".len()..].starts_with(['.', ':']);
        let at = occurrences(qualified, "operator").find(is_last)?;
        Some(names::split(&qualified[..at]).into_iter().chain([qualified[at..].to_owned()]).collect())
    }

    fn is_used_implicitly(&self, name: &str) -> bool {
        name.strip_prefix("operator").is_some_and(|rest| rest.starts_with(|c| !is_name_char(c)))
    }

    fn read_label(&self, label: &str) -> SymbolLabel {
        if label.starts_with("(anonymous") || label.starts_with("(unnamed") {
            return SymbolLabel { is_group: true, ..SymbolLabel::default() };
        }
        SymbolLabel { path: self.split_name(label), ..SymbolLabel::default() }
    }

    fn definitions_of(&self, declaration: &Declaration, text: &str) -> Definitions {
        let written = &text[declaration.extent.clone()];
        let needs_body = declaration.is_callable() || matches!(declaration.kind, "class" | "struct");
        let is_prototype = (needs_body && !written.ends_with('}')) || written.starts_with("extern ");
        if is_prototype { Definitions::Elsewhere } else { Definitions::Itself }
    }

    fn inactive_code(&self) -> Option<&dyn InactiveCode> {
        Some(&inactive_code::Preprocessor)
    }
}
