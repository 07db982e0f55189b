//! TypeScript and JavaScript.

mod aliases;
mod check;
mod compiler;
mod components;
mod deno;
mod environment;
mod findings;
mod imports;
mod incremental;
mod inputs;
mod layout;
mod linters;
mod modules;
mod packages;
mod projects;
mod scripts;
mod served;
mod toolchain;
mod tsc;
mod tsconfig;
mod tsserver;

use std::path::{Path, PathBuf};

use crate::base::deadline::Outcome;
use crate::extension::roots::Nearest;
use crate::extension::toolchain::ToolSearch;
use crate::extension::{
    AdapterKind, Alias, CheckerEntry, CreateCommand, Imports, Language, LanguageEntry, Lookup, ServerEntry, SymbolLabel,
};
use crate::vfs::Snapshot;

pub(super) struct TypeScript(pub(super) LanguageEntry);

impl Language for TypeScript {
    fn entry(&self) -> &LanguageEntry {
        &self.0
    }

    fn adapters(&self) -> &'static [AdapterKind] {
        &[tsserver::KIND, tsc::KIND, tsc::KIND_7_0, deno::KIND]
    }

    fn command(&self, checker: &str) -> Option<CreateCommand> {
        linters::command(checker).or_else(|| components::command(checker))
    }

    fn sign_of_checker(&self, files: &Snapshot, checker: &CheckerEntry, folder: &Path) -> Option<String> {
        match components::command(&checker.name) {
            Some(_) => components::sign(files, &checker.name, folder),
            None => linters::sign(files, checker, folder),
        }
    }

    fn install_command(&self, search: &ToolSearch<'_>, usual: &str) -> String {
        let (files, name) = (search.files, usual.rsplit(' ').next().unwrap_or_default());
        let mut around = files.ancestors_in_reach(search.root).filter_map(|it| packages::Package::read(files, it));
        match around.find(|package| package.depends_on(name)) {
            Some(package) => packages::install_command(files, &package.folder),
            None if usual.starts_with("npm add -D") => packages::add_command(files, search.root, name),
            None => usual.to_owned(),
        }
    }

    /// One server loads every tsconfig of a monorepo, or else of a package.
    fn project_root<'a>(&self, files: &Snapshot, nearest: &Nearest<'a>) -> &'a Path {
        if deno::config_in(files, nearest.folder).is_some() {
            return nearest
                .ancestors
                .iter()
                .rfind(|it| deno::config_in(files, it).is_some())
                .unwrap_or(&nearest.folder);
        }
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
        match deno::config_in(search.files, search.root) {
            Some(_) => server.program() == deno::PROGRAM,
            None => server.program() == toolchain::WRAPPER && toolchain::project_has_tsserver(search),
        }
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

    fn aliases(&self, lookup: &Lookup<'_>, file: &Path, offset: usize) -> Outcome<Vec<Alias>> {
        aliases::at(lookup, file, offset)
    }

    fn imports(&self) -> Option<&dyn Imports> {
        Some(&imports::BuiltDeclarations)
    }
}
