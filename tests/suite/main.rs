//! The library and the binary against real language servers, each in the built-in sandbox.
//!
//! `scripts/install-tools` installs the servers. A test whose server is missing fails, and says so.

#![allow(clippy::unwrap_used, clippy::expect_used, reason = "a helper that fails is a test that fails")]

#[macro_use]
mod support;

mod diagnostics;
mod formats;
mod java;
mod navigation;
