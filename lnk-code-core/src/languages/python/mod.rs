//! Python.

mod basedpyright_command;
mod batch;
mod classes;
mod environment;
mod import_statements;
mod imports;
mod inactive_code;
mod install;
mod interface;
mod manifest;
mod missed_uses;
mod moves;
mod mypy;
mod notebook;
mod overrides;
mod project;
mod pyrefly;
mod pyright;
mod pyright_config;
mod pyright_results;
mod ruff;
mod scripts;
mod setup;
mod toolchain;
mod ty;
mod ty_command;
mod ty_config;
mod unresolved;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use self::environment::Environment;
use crate::api::Severity;
use crate::base::deadline::Outcome;
use crate::base::error::{Error, Result};
use crate::base::sync::lock;
use crate::base::text::{occurrences, word_at};
use crate::extension::moves::{Move, MovePlan};
use crate::extension::roots::Nearest;
use crate::extension::toolchain::{Launch, ToolSearch};
use crate::extension::{
    AdapterKind, Check, CheckerEntry, CreateCommand, Declaration, Definitions, FilePosition, Imports, InactiveCode,
    Language, LanguageEntry, Lookup, ServerEntry, SymbolRef, concerns,
};
use crate::lsp::{Client, Problem};
use crate::vfs::{Change, Snapshot, Source};

pub(super) struct Python(pub(super) LanguageEntry);

impl Language for Python {
    fn entry(&self) -> &LanguageEntry {
        &self.0
    }

    fn adapters(&self) -> &'static [AdapterKind] {
        &[pyright::KIND, pyright::BASED_KIND, ty::KIND]
    }

    fn command(&self, checker: &str) -> Option<CreateCommand> {
        match checker {
            "basedpyright" => Some(basedpyright_command::create),
            "mypy" => Some(mypy::create),
            "pyrefly" => Some(pyrefly::create),
            "ruff" => Some(ruff::create),
            "ty" => Some(ty_command::create),
            _ => None,
        }
    }

    fn sign_of_checker(&self, files: &Snapshot, checker: &CheckerEntry, folder: &Path) -> Option<String> {
        project::sign_of_checker(files, &self.0, checker, folder)
    }

    fn servers_used_in(&self, files: &Snapshot, folder: &Path) -> Vec<&ServerEntry> {
        project::servers(files, &self.0, folder)
    }

    fn project_root<'a>(&self, files: &Snapshot, nearest: &Nearest<'a>) -> &'a Path {
        project::root(files, &self.0, nearest)
    }

    fn project_program_folders(&self, search: &ToolSearch<'_>) -> Vec<PathBuf> {
        let own = Environment::find(search).map(|environment| environment.folder.join("bin"));
        own.into_iter().chain(search.table_project_folders()).collect()
    }

    fn install_command(&self, search: &ToolSearch<'_>, usual: &str) -> String {
        match usual.strip_prefix("pip install ").zip(Environment::find(search)) {
            Some((package, environment)) => install::package(search.files, Some(&environment), package),
            None => usual.to_owned(),
        }
    }

    fn awaited_install(&self, search: &ToolSearch<'_>, tool: &str) -> Option<Error> {
        install::awaited_environment(search, tool)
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

    fn missed_uses(
        &self,
        lookup: &Lookup<'_>,
        symbol: &SymbolRef,
        found: &[FilePosition],
    ) -> Outcome<Vec<FilePosition>> {
        missed_uses::find(lookup, symbol, found)
    }

    fn renamed_together(&self, lookup: &Lookup<'_>, symbol: &SymbolRef, new_name: &str) -> Outcome<Vec<SymbolRef>> {
        overrides::renamed_together(lookup, symbol, new_name)
    }

    /// The calls of a constructor name its class, and are found through that.
    fn is_called_implicitly(&self, declaration: &Declaration) -> bool {
        let name = declaration.name.as_str();
        let is_special = name.starts_with("__") && name.ends_with("__") && name != "__init__";
        is_special && declaration.is_callable() && !declaration.scope.is_empty()
    }

    fn plan_move(&self, lookup: &Lookup<'_>, moved: &Move) -> Outcome<MovePlan> {
        moves::plan(self, lookup, moved)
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

/// Makes errors of the warnings in the files where one fails the tool's own command.
fn raise_warnings(check: &Check<'_>, fails_in: impl Fn(&Path) -> bool) {
    let is_warning = |problem: &Problem| problem.severity == Severity::Warning;
    for (file, report) in lock(check.ledger).reports_mut() {
        if report.problems.items.iter().any(is_warning) && fails_in(file) {
            for problem in Arc::make_mut(&mut report.problems).items.iter_mut().filter(|it| is_warning(it)) {
                problem.severity = Severity::Error;
            }
        }
    }
}
