//! Diagnostics and navigation from a project's own language servers, each in a sandbox.

mod catalog;
mod error;
mod sandbox;
mod spec;

pub use error::{Error, ErrorKind, Result};
pub use sandbox::Sandbox;
pub use spec::ServerSpec;
