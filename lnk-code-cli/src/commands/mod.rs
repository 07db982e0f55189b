//! Runs a parsed `Command`. Each file wires up one command.

mod cache;
mod doctor;
mod mcp;
mod query;
mod sandbox;
mod serve;

use std::process::ExitCode;

use crate::args::Command;
use crate::base::{Failure, output};

pub(crate) fn run(command: Command) -> Result<ExitCode, Failure> {
    match command {
        Command::Query { request, settings, format } => query::run(&request, settings, format),
        Command::Mcp(settings) => mcp::run(settings),
        Command::Serve(args) => serve::run(args),
        Command::Doctor(settings) => doctor::run(settings),
        Command::SandboxRun(args) => sandbox::run(args),
        Command::CacheShow => cache::show(),
        Command::CacheClear => cache::clear(),
        Command::Print(text) => {
            output::print(&text)?;
            Ok(ExitCode::SUCCESS)
        }
    }
}
