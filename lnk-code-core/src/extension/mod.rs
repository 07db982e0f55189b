//! The traits that `languages/` implements, and what their implementations share.
//!
//! - A [`Language`] knows roots, toolchains and syntax. Its table entry drives every default.
//! - A [`Tool`] starts a [`Checker`], which is one running tool for one root. It records each file in a [`Ledger`].
//! - A language server is a checker by way of an [`Adapter`], which has the server's completion signal. The adapter is
//!   also its [`Navigator`], and features reach that through a [`Lookup`].
//! - A command is a checker by way of a [`CommandAdapter`]. Its exit is its completion signal.

mod adapter;
mod checker;
mod command;
mod edits;
pub(crate) mod fallback;
mod language;
mod ledger;
mod lexer;
mod lookup;
pub(crate) mod marks;
pub(crate) mod moves;
pub(crate) mod names;
mod navigator;
mod outline;
mod position;
pub(crate) mod project_file;
mod registry;
pub(crate) mod reported;
pub(crate) mod roots;
pub(crate) mod scripts;
mod server;
pub(crate) mod subtypes;
mod table;
pub(crate) mod toolchain;
pub(crate) mod user_checker;

pub(crate) use self::adapter::{Adapter, AdapterKind, AdapterStart, concerns, is_configuration, is_source};
pub(crate) use self::checker::{
    Check, CheckRequest, Checker, Fault, Job, Need, Reaction, Start, Tool, ToolInfo, WINDOW,
};
pub(crate) use self::command::{CommandAdapter, CommandTool, CreateCommand};
pub(crate) use self::edits::Edits;
pub(crate) use self::language::{
    Alias, Definitions, Imports, InactiveCode, Language, SymbolLabel, TableOnly, UseSearch,
};
pub(crate) use self::ledger::{FileReport, Ledger, Omission, Status};
pub(crate) use self::lookup::{Lookup, Navigation};
pub(crate) use self::navigator::{Loaded, Navigator};
#[cfg(test)]
pub(crate) use self::outline::own_position;
pub(crate) use self::outline::{Declaration, Outline};
pub(crate) use self::position::{FilePosition, SymbolRef};
pub(crate) use self::registry::Registry;
pub(crate) use self::server::ServerTool;
pub(crate) use self::table::{CheckerEntry, LanguageEntry, ServerEntry};
