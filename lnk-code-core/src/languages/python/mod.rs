//! Python.

mod imports;
mod inactive_code;
mod pyright;
mod pyright_config;
mod toolchain;
mod ty;
mod venv;

use std::path::PathBuf;

use crate::base::error::Result;
use crate::base::text::{occurrences, word_at};
use crate::extension::toolchain::{Launch, ToolSearch};
use crate::extension::{
    AdapterKind, Declaration, Definitions, Imports, InactiveCode, Language, LanguageEntry, concerns,
};
use crate::lsp::Client;
use crate::vfs::{Change, Source};

pub(super) struct Python(pub(super) LanguageEntry);

impl Language for Python {
    fn entry(&self) -> &LanguageEntry {
        &self.0
    }

    fn adapters(&self) -> &'static [AdapterKind] {
        &[pyright::KIND, ty::KIND]
    }

    fn project_program_folders(&self, search: &ToolSearch<'_>) -> Vec<PathBuf> {
        let environment = venv::find(search.root, search.files.root());
        environment.map(|folder| folder.join("bin")).into_iter().chain(search.table_project_folders()).collect()
    }

    fn prepare_launch(&self, launch: &mut Launch<'_>) -> Result<()> {
        toolchain::prepare(launch)
    }

    /// `self.total = 0` declares a member, and not every outline says so.
    fn refine_outline(&self, source: &Source, declarations: &mut Vec<Declaration>) {
        let text = source.text();
        for start in occurrences(text, "self") {
            let at = start + "self.".len();
            let starts_line = text[..start].trim_end_matches([' ', '\t']).ends_with('\n');
            let Some(word) = word_at(text, at).filter(|_| starts_line && text[start..].starts_with("self.")) else {
                continue;
            };
            let (name, rest) = (&text[word.clone()], text[word.end..].trim_start_matches(' '));
            if !rest.starts_with(['=', ':']) || rest.starts_with("==") {
                continue;
            }
            let classes = declarations.iter().filter(|it| it.kind == "class" && it.extent.contains(&at));
            let Some(class) = classes.min_by_key(|class| class.extent.len()) else { continue };
            let (scope, is_local) = (class.path(), class.is_local);
            if !declarations.iter().any(|it| it.name == name && it.scope == scope) {
                let (name, kind) = (name.to_owned(), "variable");
                declarations.push(Declaration {
                    name,
                    kind,
                    scope,
                    extent: word,
                    at,
                    is_local,
                    ..Declaration::default()
                });
            }
        }
    }

    /// Of a getter and its setter, or of overloads, an outline may list only the last.
    fn definitions_of(&self, declaration: &Declaration, _: &str) -> Definitions {
        if declaration.is_callable() { Definitions::WithOverloads } else { Definitions::Itself }
    }

    fn inactive_code(&self) -> Option<&dyn InactiveCode> {
        Some(&inactive_code::StaticConditions)
    }

    fn imports(&self) -> Option<&dyn Imports> {
        Some(&imports::InstalledCopies)
    }
}

/// Whether this is a Python package, or a whole environment, that this project would see.
fn is_python_package(client: &Client, change: &Change) -> bool {
    change.is_package && !change.path.iter().any(|name| name == "node_modules") && concerns(client, change)
}
