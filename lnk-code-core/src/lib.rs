//! Diagnostics and navigation from a project's own language servers, each in a sandbox: never falsely clean, and as
//! fast as the server itself.
//!
//! ```no_run
//! use lnk_code_core::{Options, Scope, Target, Workspace};
//!
//! let workspace = Workspace::open("path/to/project")?;
//! match workspace.diagnostics(&Scope::all(), &Options::default())?.complete() {
//!     Ok(found) => println!("{} errors", found.errors),
//!     Err(gaps) => gaps.iter().for_each(|gap| println!("not checked: {gap}")),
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
//! - A question names a [`Scope`] or a [`Target`], and takes [`Options`]: a deadline, a [`Cancel`], a page, and the
//!   [`Baseline`] against which problems are new or fixed.
//! - An [`Answer`] gives up its findings only with its [`Completeness`]. A deadline, a crash or a project that did not
//!   load is a [`Gap`] in an answer. What the caller can mend is an [`Error`].
//! - A [`Position`] counts characters from 1. [`LineIndex`] converts it to a server's [`Utf16Position`] and back.
//!
//! Everything blocks, and everything is `Send + Sync`. The crate never prints; it logs through the `log` crate, with
//! the servers' traffic at the `trace` level.

mod answer;
mod baseline;
mod call;
mod catalog;
mod config;
mod dialect;
mod error;
mod files;
mod findings;
#[cfg(fuzzing)]
pub mod fuzzing;
mod language;
mod limits;
mod lsp;
mod os;
mod pool;
mod position;
mod query;
mod question;
mod sandbox;
mod server;
mod spec;
mod sync;
mod text;
mod workspace;

pub use answer::{Answer, Completeness, Gap};
pub use baseline::Baseline;
pub use call::{Cancel, Progress};
pub use config::Config;
pub use error::{Error, ErrorKind, Result};
pub use findings::{Diagnostic, Diagnostics, Fix, Hover, Page, Patch, Place, ServerStatus, Severity, Symbol};
pub use pool::{ServerPool, ServerPoolBuilder};
pub use position::{LineIndex, Position, Utf16Position};
pub use question::{Options, Scope, Target};
pub use sandbox::{CacheUsage, Sandbox};
pub use spec::ServerSpec;
pub use workspace::Workspace;
