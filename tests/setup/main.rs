//! Link Code as a new user meets it: the built-in sandbox, finding servers, configuration, caches and `doctor`.

#![cfg(target_os = "linux")]
#![allow(clippy::unwrap_used, clippy::expect_used, reason = "a test's helpers fail as the test does")]

mod caches;
mod configuration;
mod discovery;
mod doctor;
mod guards;
mod rust;
mod servers;
mod support;
