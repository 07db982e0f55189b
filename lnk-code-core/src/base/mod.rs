//! Errors, limits, deadlines, gaps and text. This imports nothing else of the crate.

pub(crate) mod deadline;
pub(crate) mod environment;
pub(crate) mod error;
pub(crate) mod exclusive;
pub(crate) mod gap;
pub(crate) mod limits;
pub(crate) mod line_diff;
pub(crate) mod line_index;
pub(crate) mod path;
pub(crate) mod programs;
pub(crate) mod spool;
pub(crate) mod sync;
pub(crate) mod text;
pub(crate) mod toml_document;
