//! The commands. Each turns its flags into a workspace, and hands over.

mod cache;
mod doctor;
mod flags;
mod mcp;
mod questions;
mod sandbox;
mod serve;

use std::process::ExitCode;

use argh::FromArgs;

use crate::failure::Failure;

#[derive(FromArgs)]
#[argh(subcommand)]
pub(crate) enum Command {
    Diagnostics(questions::Diagnostics),
    Definition(questions::Definition),
    References(questions::References),
    Implementations(questions::Implementations),
    Callers(questions::Callers),
    Symbols(questions::Symbols),
    Hover(questions::Hover),
    Rename(questions::Rename),
    Fixes(questions::Fixes),
    Mcp(mcp::Mcp),
    Serve(serve::Serve),
    Doctor(doctor::Doctor),
    Sandbox(sandbox::SandboxCommand),
    Cache(cache::Cache),
}

impl Command {
    /// argh cannot tell the words after `--` from bare ones before it.
    pub(crate) fn check_trailing(&self, trailing: &[String]) -> Result<(), Failure> {
        match self {
            Command::Serve(serve) => serve.check_sandbox(trailing),
            _ => Ok(()),
        }
    }

    pub(crate) fn run(self) -> Result<ExitCode, Failure> {
        match self {
            Command::Diagnostics(command) => command.run(),
            Command::Definition(command) => command.run(),
            Command::References(command) => command.run(),
            Command::Implementations(command) => command.run(),
            Command::Callers(command) => command.run(),
            Command::Symbols(command) => command.run(),
            Command::Hover(command) => command.run(),
            Command::Rename(command) => command.run(),
            Command::Fixes(command) => command.run(),
            Command::Mcp(command) => command.run(),
            Command::Serve(command) => command.run(),
            Command::Doctor(command) => command.run(),
            Command::Sandbox(command) => command.run(),
            Command::Cache(command) => command.run(),
        }
    }
}
