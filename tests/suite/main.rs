//! The library and the binary against real language servers, each in the built-in sandbox.
//!
//! `scripts/install-tools` installs the servers. A test whose server is missing says so and passes, unless `CI` is set.

#![allow(clippy::unwrap_used, clippy::expect_used, reason = "a helper that fails is a test that fails")]

#[macro_use]
mod support;

mod diagnostics;
mod navigation;
