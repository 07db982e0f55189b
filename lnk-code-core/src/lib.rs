//! Diagnostics and navigation from a project's own language servers, each in a sandbox: never falsely clean, and as
//! fast as the server itself.
//!
//! ```no_run
//! use lnk_code_core::{Options, Scope, Target, Workspace};
//!
//! let workspace = Workspace::open("path/to/project")?;
//! match workspace.diagnostics(&Scope::all(), &Options::default())?.complete() {
//!     Ok(found) => println!("{} errors", found.errors),
//!     Err(gaps) => println!("not checked: {}", gaps[0]),
//! }
//! let uses = workspace.references(&Target::symbol("Parser::new"), &Options::default())?;
//! # Ok::<(), lnk_code_core::Error>(())
//! ```
//!
//! # A tour
//!
//! - A [`Workspace`] is a folder to ask about. Edit its files on disk by any means: each call first catches up.
//! - A [`ServerPool`] starts and stops the servers. Build one to choose the [`Sandbox`], or each [`ServerSpec`].
//! - A [`Config`] builds the pool that the user's configuration file asks for.
//! - A request names a [`Scope`] or a [`Target`], and takes [`Options`]: a deadline, a [`Cancel`], a page, and the
//!   [`Baseline`] against which problems are new or fixed.
//! - An [`Answer`] gives up its findings only with its [`Completeness`]. A deadline, a crash or a project that did not
//!   load is a [`Gap`] in an answer. Its [`GapKind`] says what closes it. A wrong request is an [`Error`].
//! - A [`Position`] counts characters from 1. [`LineIndex`] converts it to a server's [`Utf16Position`] and back.
//!
//! Everything blocks, and everything is `Send + Sync`. The crate never prints; it logs through the `log` crate, with
//! the servers' traffic at the `trace` level.

// A module imports only those above it. ARCHITECTURE.md is the map, and `layers.rs` holds the order.
mod base;

mod api;

mod vfs;

mod sandbox;

mod lsp;

mod extension;

mod languages;

mod pool;

mod analysis;

mod features;

mod config;
#[cfg(fuzzing)]
pub mod fuzzing;
mod launch;
#[cfg(test)]
mod layers;
mod server_pool;
mod workspace;

pub use api::{
    Answer, Baseline, Checked, Completeness, Diagnostic, Diagnostics, Fix, Hover, Occasion, Options, Page, Patch,
    Place, Scope, ServerSpec, ServerStatus, Severity, StoredSession, Symbol, Target,
};
pub use base::deadline::{Cancel, Progress};
pub use base::error::{Error, ErrorKind, Result};
pub use base::gap::{Gap, GapKind};
pub use base::line_index::{LineIndex, Position, Utf16Position};
pub use config::{Allowed, Config, ServiceConfig};
pub use pool::RunningServer;
pub use sandbox::{CacheUsage, Sandbox};
pub use server_pool::{ServerPool, ServerPoolBuilder};
pub use workspace::Workspace;
