//! From the command line to a command.

use std::ffi::OsString;
use std::time::Duration;

use argh::FromArgs;
use lnk_code_core::Options;

use crate::commands::Command;
use crate::failure::Failure;
use crate::{NAME, VERSION};

/// Diagnostics and navigation from a project's own language servers, each in a sandbox.
#[derive(FromArgs)]
#[argh(
    help_triggers("-h", "--help", "help"),
    example = "{command_name} diagnostics\n{command_name} references Parser::new\n{command_name} definition src/main.rs:12:9\nclaude mcp add link-code -- {command_name} mcp",
    error_code(1, "diagnostics found errors"),
    error_code(2, "the command failed, or its answer is incomplete")
)]
struct Top {
    /// print the version
    #[argh(switch, short = 'V')]
    version: bool,
    #[argh(subcommand)]
    command: Option<Command>,
}

pub(crate) enum Parsed {
    Command(Box<Command>),
    /// The help or the version.
    Print(String),
}

pub(crate) fn parse(words: impl Iterator<Item = OsString>) -> Result<Parsed, Failure> {
    let not_text = |word| Failure::new(format!("the argument {word:?} is not UTF-8: rename it, or give a link to it"));
    let words: Vec<String> = words.map(|word| word.into_string().map_err(not_text)).collect::<Result<_, _>>()?;
    let (ours, rest) = words.split_at(words.iter().position(|word| word == "--").unwrap_or(words.len()));
    let split: Vec<&str> =
        ours.iter().flat_map(|word| split_flag(word)).chain(rest.iter().map(String::as_str)).collect();
    match Top::from_args(&[NAME], &split) {
        Ok(Top { version: true, .. }) => Ok(Parsed::Print(format!("{NAME} {VERSION}\n"))),
        Ok(Top { command: Some(command), .. }) => {
            command.check_trailing(rest.get(1..).unwrap_or_default())?;
            Ok(Parsed::Command(Box::new(command)))
        }
        Ok(_) => Err(Failure::new(format!("no command was given: try `{NAME} diagnostics`, or see `{NAME} --help`"))),
        Err(exit) if exit.status.is_ok() => Ok(Parsed::Print(format!("{}\n", exit.output.trim_end()))),
        Err(exit) => Err(Failure::new(format!("{}\nSee `{NAME} --help`.", exit.output.trim_end()))),
    }
}

/// argh does not take `--flag=value`.
fn split_flag(word: &str) -> Vec<&str> {
    if word.starts_with("--") { word.splitn(2, '=').collect() } else { vec![word] }
}

pub(crate) fn duration(text: &str) -> Result<Duration, String> {
    Options::parse_deadline(text).map_err(|error| error.to_string())
}
