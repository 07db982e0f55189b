//! TypeScript and JavaScript.

mod check;
mod compiler;
mod environment;
mod findings;
mod imports;
mod inputs;
mod layout;
mod packages;
mod projects;
mod scripts;
mod served;
mod toolchain;
mod tsc;
mod tsconfig;
mod tsserver;

use std::path::{Path, PathBuf};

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
        let monorepo = nearest.ancestors.iter().find(|folder| packages::is_in_workspace(files, folder, nearest.folder));
        let package = || nearest.ancestors.iter().find(|folder| files.has_file(&folder.join("package.json")));
        monorepo.or_else(package).copied().unwrap_or(nearest.outermost)
    }

    fn project_program_folders(&self, search: &ToolSearch<'_>) -> Vec<PathBuf> {
        let beside_typescript =
            toolchain::own_typescript(search.files, search.root).map(|it| it.with_file_name(".bin"));
        search.table_project_folders().into_iter().chain(beside_typescript).collect()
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
