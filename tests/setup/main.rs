//! Link Code as a new user meets it: the built-in sandbox, finding servers, configuration, caches and `doctor`.

#![cfg(target_os = "linux")]
#![allow(clippy::unwrap_used, clippy::print_stdout, reason = "a test's helpers fail and print as the test does")]

mod agents;
mod allow;
mod caches;
mod configuration;
mod csharp;
mod discovery;
mod doctor;
mod guards;
mod hooks;
mod hostile;
mod java;
mod lua;
mod manual;
mod python;
mod python_checkers;
mod rust;
mod servers;
mod service;
mod shell;
mod shims;
mod support;
mod user_checkers;
