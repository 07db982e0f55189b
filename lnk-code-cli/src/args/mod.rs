//! Parses the command line into a `Command`. Doc comments on argh's structs and fields are the text of `--help`.

mod allow;
mod cache;
mod flags;
mod location;
mod sandbox;
mod serve;
mod service;
mod setup;
mod subcommands;

use std::ffi::OsString;
use std::path::PathBuf;

use argh::FromArgs;

pub(crate) use self::allow::Allow;
pub(crate) use self::sandbox::SandboxRun;
pub(crate) use self::serve::Serve;
pub(crate) use self::setup::Setup;
use self::subcommands::Subcommand;
use crate::agents::Agent;
use crate::base::{Failure, NAME, VERSION};
use crate::protocol::Request;
use crate::render::Format;
use crate::service::Settings;

/// What the user asked for.
pub(crate) enum Command {
    /// Call one tool, and print its answer.
    Query {
        request: Request,
        settings: Settings,
        format: Format,
    },
    Mcp(Settings),
    Serve(Serve),
    Setup(Setup),
    Hook {
        agent: Agent,
        settings: Settings,
    },
    Doctor(Settings),
    Allow(Allow),
    ServiceStatus {
        project: Option<PathBuf>,
        as_json: bool,
    },
    ServiceStart(Settings),
    ServiceStop {
        project: Option<PathBuf>,
    },
    ServiceRun {
        name: String,
        settings: Settings,
    },
    SandboxRun(SandboxRun),
    CacheShow,
    CacheClear,
    /// Print the help or the version.
    Print(String),
}

/// Diagnostics and navigation from a project's own language servers, each in a sandbox.
#[derive(FromArgs)]
#[argh(
    help_triggers("-h", "--help", "help"),
    example = "{command_name} diagnostics\n{command_name} references Parser::new\n{command_name} definition src/main.rs:12:9\n{command_name} setup",
    error_code(1, "diagnostics found errors"),
    error_code(2, "the command failed, or its answer is incomplete")
)]
struct TopLevel {
    /// print the version
    #[argh(switch, short = 'V')]
    version: bool,
    #[argh(subcommand)]
    command: Option<Subcommand>,
}

/// `args` does not include the program's name.
pub(crate) fn parse(args: impl Iterator<Item = OsString>) -> Result<Command, Failure> {
    let not_utf8 = |arg| Failure::new(format!("the argument {arg:?} is not UTF-8: rename it, or give a link to it"));
    let args: Vec<String> = args.map(OsString::into_string).collect::<Result<_, _>>().map_err(not_utf8)?;
    let separator = args.iter().position(|arg| arg == "--").unwrap_or(args.len());

    let mut words = Vec::new();
    for (index, arg) in args.iter().enumerate() {
        match arg.split_once('=') {
            // argh does not take `--flag=value`.
            Some((flag, value)) if index < separator && flag.starts_with("--") => words.extend([flag, value]),
            _ => words.push(arg),
        }
    }
    match TopLevel::from_args(&[NAME], &words) {
        Ok(TopLevel { version: true, .. }) => Ok(Command::Print(format!("{NAME} {VERSION}\n"))),
        Ok(TopLevel { command: Some(command), .. }) => {
            command.into_command(args.get(separator + 1..).unwrap_or_default())
        }
        Ok(_) => Err(Failure::new(format!("no command was given: try `{NAME} diagnostics`, or see `{NAME} --help`"))),
        Err(exit) if exit.status.is_ok() => Ok(Command::Print(format!("{}\n", exit.output.trim_end()))),
        Err(exit) => Err(Failure::new(format!("{}\nSee `{NAME} --help`.", exit.output.trim_end()))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::protocol::tools;
    use crate::render::command_line;

    #[test]
    fn each_tool_has_a_command_that_takes_all_its_arguments() {
        for tool in tools::ALL {
            // A target is a name or a position, never both.
            for left_out in ["symbol", "character"] {
                let mut arguments = tool.sample_arguments();
                arguments.remove(left_out);
                let expected = tool.parse(&arguments).unwrap();
                let line = command_line::render(&expected);
                match parse(shlex::split(&line).unwrap().into_iter().skip(1).map(OsString::from)) {
                    Ok(Command::Query { request, .. }) => assert_eq!(request, expected, "{line}"),
                    Ok(_) => panic!("`{line}` is not a query"),
                    Err(failure) => panic!("`{line}`: {}", failure.message),
                }
            }
        }
    }
}
