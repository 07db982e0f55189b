//! `lnk-link-code`: the core's answers as an MCP server and as terminal commands.
//!
//! The command line (`args`) or an MCP client (`mcp`) gives a `Request` (`protocol`). A `Service` (`service`) turns it
//! into a `Response`, and a renderer (`render`) turns that into text. `commands` wires these together.

mod agents;
mod args;
mod base;
mod commands;
#[cfg(test)]
mod layers;
mod mcp;
mod protocol;
mod render;
mod service;
mod setup;

use std::process::ExitCode;

use crate::base::{Exit, Failure, logging};

fn main() -> ExitCode {
    match run() {
        Ok(code) => code,
        Err(failure) => {
            render::terminal::print_failure(&failure);
            Exit::Failed.into()
        }
    }
}

fn run() -> Result<ExitCode, Failure> {
    logging::init()?;
    commands::run(args::parse(std::env::args_os().skip(1))?)
}
