//! The machine that the bench runs on. Nothing here knows what is measured.

pub(crate) mod environment;
pub(crate) mod home;
pub(crate) mod interrupt;
pub(crate) mod machine;
pub(crate) mod packages;
