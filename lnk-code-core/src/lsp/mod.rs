//! The Language Server Protocol on the wire: frames, URIs, and lenient readings of what servers send.

pub(crate) mod frame;
pub(crate) mod method;
pub(crate) mod types;
pub(crate) mod uri;
