//! Runs the `lnk-bench` command as a user would, in folders of the test's own.

// Helpers outside `#[test]` functions may panic too.
#![allow(clippy::expect_used, clippy::unwrap_used)]

mod corpus;
mod harnesses;
mod many;
#[path = "../released/bench.rs"]
mod released;
mod report;
mod servers;
mod single;
mod support;
