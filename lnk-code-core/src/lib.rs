//! Diagnostics and navigation from a project's own language servers, each in a sandbox.

mod error;
mod spec;

pub use error::{Error, ErrorKind, Result};
pub use spec::ServerSpec;
