//! The built-in languages, and where their servers are on this machine.

pub(crate) mod programs;
