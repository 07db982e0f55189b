//! Rust.

mod cargo;
mod cargo_config;
mod cfg;
mod errors;
mod freshness;
mod inactive_code;
mod inactive_regions;
mod modules;
mod moves;
mod project;
mod rust_analyzer;
mod rustup;
mod settings;
mod syntax;
mod toolchain;

use std::path::{Path, PathBuf};

use self::cargo::Cargo;
use self::cargo::clippy::{self, Clippy};
use crate::api::ServerSpec;
use crate::base::deadline::Outcome;
use crate::base::error::Result;
use crate::extension::moves::{Move, MovePlan};
use crate::extension::roots::Nearest;
use crate::extension::toolchain::{Launch, ToolSearch};
use crate::extension::{
    AdapterKind, AdapterStart, CheckerEntry, CreateCommand, Declaration, InactiveCode, Language, LanguageEntry, Lookup,
    SymbolLabel, marks, names,
};
use crate::vfs::Snapshot;

/// The traits whose methods an operator, a loop, a `?` or a format calls.
#[rustfmt::skip]
const IMPLICIT_TRAITS: &[&str] = &[
    "Add", "BitAnd", "BitOr", "BitXor", "Debug", "Deref", "DerefMut", "Display", "Div", "Drop", "From", "Future", "Index",
    "IndexMut", "IntoIterator", "Iterator", "Mul", "Neg", "Not", "PartialEq", "PartialOrd", "Rem", "Shl", "Shr", "Sub",
];

pub(super) struct Rust(pub(super) LanguageEntry);

impl Language for Rust {
    fn entry(&self) -> &LanguageEntry {
        &self.0
    }

    fn adapters(&self) -> &'static [AdapterKind] {
        &[rust_analyzer::KIND]
    }

    fn command(&self, checker: &str) -> Option<CreateCommand> {
        Some(match checker {
            "clippy" => |start: &AdapterStart<'_>| Ok(Box::new(Clippy::new(start)?)),
            _ => |start: &AdapterStart<'_>| Ok(Box::new(Cargo::new(start, start.runner.program.clone())?)),
        })
    }

    fn sign_of_checker(&self, files: &Snapshot, checker: &CheckerEntry, folder: &Path) -> Option<String> {
        match checker.name.as_str() {
            "clippy" => clippy::sign(files, folder),
            _ => marks::find(files, folder, &checker.marks).map(str::to_owned),
        }
    }

    fn server_runs_checker(&self, server: &ServerSpec, checker: &CheckerEntry) -> bool {
        checker.name == "cargo" && (!server.is_discovered || server.quiet || settings::overrides_command(server))
    }

    fn project_root<'a>(&self, files: &Snapshot, nearest: &Nearest<'a>) -> &'a Path {
        project::workspace_root(files, nearest).unwrap_or(nearest.folder)
    }

    fn spare_program_folders(&self, search: &ToolSearch<'_>) -> Vec<PathBuf> {
        rustup::folders(&search.variables)
    }

    fn unfit_program(&self, search: &ToolSearch<'_>, program: &Path) -> Option<&'static str> {
        (!rustup::can_run(program, search)).then_some("is only rustup's proxy, without the component")
    }

    fn prepare_launch(&self, launch: &mut Launch<'_>) -> Result<()> {
        toolchain::prepare(launch)
    }

    /// Reads raw identifiers, and `<Parser as Default>::default`.
    fn special_name(&self, qualified: &str) -> Option<Vec<String>> {
        let parts: Vec<&str> = qualified.split("::").map(|part| part.trim().trim_start_matches("r#")).collect();
        let plain = parts.join("::").replace(".r#", ".");
        let cast = plain.strip_prefix('<').and_then(|rest| rest.rsplit_once(">::"));
        let Some(((owner, interface), item)) = cast.and_then(|(cast, item)| Some((cast.split_once(" as ")?, item)))
        else {
            return (plain.len() < qualified.trim().len()).then(|| names::split(&plain));
        };
        Some(names::split(interface).pop().into_iter().chain(names::split(owner)).chain(names::split(item)).collect())
    }

    fn module_path(&self, files: &Snapshot, file: &Path) -> Vec<String> {
        let (top, name) = project::crate_of(files, file).unwrap_or((files.root(), String::new()));
        [names::split(&name), self.modules_of(file.strip_prefix(top).unwrap_or(file))].concat()
    }

    /// An `impl` block groups the items of its type.
    fn read_label(&self, label: &str) -> SymbolLabel {
        let Some(header) = label.strip_prefix("impl").filter(|rest| rest.starts_with([' ', '<'])) else {
            return SymbolLabel { path: self.split_name(label), ..SymbolLabel::default() };
        };
        let (interface, owner) = match header.rsplit_once(" for ") {
            Some((interface, owner)) => (Some(interface.trim().to_owned()), owner),
            None => (None, header),
        };
        SymbolLabel { path: self.split_name(owner), interface, is_group: true }
    }

    /// Functions have one namespace, and fields and modules others.
    fn may_share_name(&self, one: &Declaration, other: &Declaration) -> bool {
        one.is_callable() != other.is_callable()
    }

    fn is_called_implicitly(&self, declaration: &Declaration) -> bool {
        let interface = declaration.interface.as_deref().and_then(|written| names::split(written).pop());
        interface.is_some_and(|name| IMPLICIT_TRAITS.contains(&name.trim_end_matches("Assign")))
    }

    fn plan_move(&self, lookup: &Lookup<'_>, moved: &Move) -> Outcome<MovePlan> {
        moves::plan(self, lookup, moved)
    }

    fn inactive_code(&self) -> Option<&dyn InactiveCode> {
        Some(&inactive_code::CfgsAndMacros)
    }
}
