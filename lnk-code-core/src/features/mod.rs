//! One file for each method of `Workspace`. None imports another.

pub(crate) mod callers;
pub(crate) mod definition;
pub(crate) mod diagnostics;
pub(crate) mod fixes;
pub(crate) mod hover;
pub(crate) mod implementations;
pub(crate) mod moving;
pub(crate) mod news;
pub(crate) mod references;
pub(crate) mod rename;
pub(crate) mod status;
pub(crate) mod symbols;
pub(crate) mod warm;
