//! Runs a parsed `Command`. Each file wires up one command.

mod allow;
mod cache;
mod doctor;
mod hook;
mod mcp;
mod query;
mod sandbox;
mod serve;
mod service;
mod setup;

use std::process::ExitCode;

use crate::args::Command;
use crate::base::{Failure, output};

pub(crate) fn run(command: Command) -> Result<ExitCode, Failure> {
    match command {
        Command::Query { request, settings, format } => query::run(&request, settings, format),
        Command::Mcp(settings) => mcp::run(settings),
        Command::Serve(args) => serve::run(args),
        Command::Setup(args) => setup::run(&args),
        Command::Hook { agent, settings } => hook::run(agent, settings),
        Command::Doctor(settings) => doctor::run(settings),
        Command::Allow(args) => allow::run(&args),
        Command::ServiceStatus { project, as_json } => service::status(project.as_deref(), as_json),
        Command::ServiceStart(settings) => service::start(settings),
        Command::ServiceStop { project } => service::stop(project.as_deref()),
        Command::ServiceRun { name, settings } => service::run(&name, settings),
        Command::SandboxRun(args) => sandbox::run(args),
        Command::CacheShow => cache::show(),
        Command::CacheClear => cache::clear(),
        Command::Print(text) => {
            output::print(&text)?;
            Ok(ExitCode::SUCCESS)
        }
    }
}
