//! `lnk-link-code`: the core's answers as an MCP server and as terminal commands.

mod arguments;
mod commands;
mod failure;
mod limits;
mod logging;
mod mcp;
mod plain;
mod reply;
mod setup;
mod terminal;
mod tools;

use std::process::ExitCode;

use crate::failure::Failure;
use crate::terminal::Exit;

const NAME: &str = "lnk-link-code";
const VERSION: &str = env!("CARGO_PKG_VERSION");

fn main() -> ExitCode {
    run().unwrap_or_else(|failure| {
        terminal::report(&failure);
        Exit::Failed.into()
    })
}

fn run() -> Result<ExitCode, Failure> {
    logging::start()?;
    match arguments::parse(std::env::args_os().skip(1))? {
        arguments::Parsed::Command(command) => command.run(),
        arguments::Parsed::Print(text) => terminal::print(&text).map(|()| ExitCode::SUCCESS),
    }
}
