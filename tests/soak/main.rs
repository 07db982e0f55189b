//! Long trials of the real tool on real servers. They are no part of the test run:
//!
//! ```text
//! cargo test -p lnk-code-cli --test soak -- [TRIAL...] [--server NAME]... [--checker NAME]... [--count N] [--seed N]
//! ```
#![allow(clippy::print_stdout, reason = "the figures are its output")]

mod calls;
mod checkers;
mod inotify;
mod kills;
mod processes;
mod rig;
mod scale;

use std::process::ExitCode;

use anyhow::{Result, bail};
use argh::FromArgs;
use lnk_testkit::Server;

/// Runs long trials of lnk-link-code, one after another.
#[derive(FromArgs)]
struct Arguments {
    /// which to run: calls, service-calls, server-kills, tool-kills, service-kills, overflow, watches, scale, checkers (default: all)
    #[argh(positional)]
    trials: Vec<String>,
    /// a server to use in place of the trial's own; may be repeated
    #[argh(option)]
    server: Vec<String>,
    /// a checker for the trial `checkers` (default: all); may be repeated
    #[argh(option)]
    checker: Vec<String>,
    /// how many calls, kills, edits or files, in place of the trial's own number
    #[argh(option)]
    count: Option<usize>,
    /// the seed of all random choices (default: 1)
    #[argh(option, default = "1")]
    seed: u64,
}

struct Trial {
    name: &'static str,
    /// Gives its figures, or why it failed.
    run: fn(Server, usize, u64) -> Result<String>,
    /// Shared out among the servers.
    count: usize,
    servers: &'static [Server],
}

const WITH_CHILDREN: &[Server] =
    &[Server::RustAnalyzer, Server::Gopls, Server::Pyright, Server::TypescriptLanguageServer];

const TRIALS: &[Trial] = &[
    Trial { name: "calls", run: calls::to_serve, count: 20_000, servers: &[Server::Ty] },
    Trial { name: "service-calls", run: calls::to_the_service, count: 5000, servers: &[Server::Ty] },
    Trial { name: "server-kills", run: kills::of_the_server, count: 200, servers: WITH_CHILDREN },
    Trial { name: "tool-kills", run: kills::of_the_tool, count: 200, servers: WITH_CHILDREN },
    Trial { name: "service-kills", run: kills::of_the_service, count: 200, servers: &[Server::Gopls, Server::Ty] },
    Trial { name: "overflow", run: inotify::overflow, count: 100, servers: &[Server::Gopls] },
    Trial { name: "watches", run: inotify::exhaustion, count: 100, servers: &[Server::Gopls] },
    Trial { name: "scale", run: scale::run, count: 1000, servers: &[Server::Ty] },
];

const CHECKERS: &str = "checkers";

fn main() -> Result<ExitCode> {
    let Arguments { trials, server, checker, count, seed } = argh::from_env();
    if let Some(unknown) = trials.iter().find(|it| *it != CHECKERS && TRIALS.iter().all(|trial| trial.name != *it)) {
        bail!("no trial is named {unknown:?}: see --help");
    }
    let cases = checkers::cases()?;
    if let Some(unknown) = checker.iter().find(|name| !cases.contains_key(*name)) {
        bail!("no checker is named {unknown:?}: choose from {:?}", cases.keys());
    }
    let chosen = server.iter().map(|name| Server::named(name)).collect::<Result<Vec<_>>>()?;

    let mut status = ExitCode::SUCCESS;
    let mut report = |trial: &str, subject: &str, outcome: Result<String>| {
        let figures = outcome.unwrap_or_else(|error| {
            status = ExitCode::FAILURE;
            format!("FAILED: {error:#}")
        });
        println!("{trial}, {subject}: {figures}");
    };
    for trial in TRIALS.iter().filter(|trial| is_chosen(&trials, trial.name)) {
        let servers = if chosen.is_empty() { trial.servers } else { &chosen };
        for &server in servers {
            let count = count.unwrap_or(trial.count).div_ceil(servers.len());
            report(trial.name, server.name(), (trial.run)(server, count, seed));
        }
    }
    for (name, case) in cases.iter().filter(|(name, _)| is_chosen(&trials, CHECKERS) && is_chosen(&checker, name)) {
        report(CHECKERS, name, checkers::run(case, count.unwrap_or(checkers::EDITS), seed));
    }
    Ok(status)
}

/// With no names, everything is.
fn is_chosen(names: &[String], name: &str) -> bool {
    names.is_empty() || names.iter().any(|it| it == name)
}
