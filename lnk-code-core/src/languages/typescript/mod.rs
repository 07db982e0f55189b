//! TypeScript and JavaScript.

mod imports;
mod projects;
mod toolchain;
mod tsc;
mod tsserver;

use std::path::Path;

use crate::extension::roots::Nearest;
use crate::extension::toolchain::ToolSearch;
use crate::extension::{AdapterKind, Imports, Language, LanguageEntry, ServerEntry, SymbolLabel};
use crate::vfs::Snapshot;

pub(super) struct TypeScript(pub(super) LanguageEntry);

impl Language for TypeScript {
    fn entry(&self) -> &LanguageEntry {
        &self.0
    }

    fn adapters(&self) -> &'static [AdapterKind] {
        &[tsserver::KIND, tsc::KIND]
    }

    /// One server loads every tsconfig of a monorepo, or else of a package.
    fn project_root<'a>(&self, files: &Snapshot, nearest: &Nearest<'a>) -> &'a Path {
        let monorepo = nearest.ancestors.iter().find(|folder| is_monorepo(files, folder));
        let package = || nearest.ancestors.iter().find(|folder| files.has_file(&folder.join("package.json")));
        monorepo.or_else(package).copied().unwrap_or(nearest.outermost)
    }

    fn prefers_server(&self, search: &ToolSearch<'_>, server: &ServerEntry) -> bool {
        server.program() == toolchain::WRAPPER && toolchain::project_has_tsserver(search)
    }

    fn unfit_program(&self, search: &ToolSearch<'_>, program: &Path) -> Option<&'static str> {
        toolchain::unfit(search, program)
    }

    /// tsserver lists callbacks, and functions and classes with no name, such as `<class>`.
    fn read_label(&self, label: &str) -> SymbolLabel {
        if label.ends_with(" callback") {
            SymbolLabel { path: vec![label.to_owned()], interface: None, is_group: true }
        } else if label.starts_with('<') || label.starts_with("(anonymous") {
            SymbolLabel { is_group: true, ..SymbolLabel::default() }
        } else {
            SymbolLabel { path: self.split_name(label), ..SymbolLabel::default() }
        }
    }

    fn imports(&self) -> Option<&dyn Imports> {
        Some(&imports::BuiltDeclarations)
    }
}

fn is_monorepo(files: &Snapshot, folder: &Path) -> bool {
    let manifest = folder.join("package.json");
    let lists_workspaces = || files.read_json(&manifest).is_some_and(|json| json.get("workspaces").is_some());
    files.has_file(&folder.join("pnpm-workspace.yaml")) || (files.has_file(&manifest) && lists_workspaces())
}
