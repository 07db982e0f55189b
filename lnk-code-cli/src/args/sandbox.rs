//! The arguments of `sandbox run`.

use std::path::PathBuf;

use argh::FromArgs;
use lnk_code_core::Sandbox;

/// Run a command in the built-in sandbox.
#[derive(FromArgs)]
#[argh(subcommand, name = "sandbox", help_triggers("-h", "--help"), example = "{command_name} run -- gopls version")]
pub(super) struct SandboxCommand {
    #[argh(subcommand)]
    pub(super) run: SandboxRun,
}

/// Run a command as a server of the project in the working folder would be run.
#[derive(FromArgs)]
#[argh(
    subcommand,
    name = "run",
    help_triggers("-h", "--help"),
    example = "{command_name} -- rust-analyzer --version\n{command_name} --read ../common -- ls ../common\nlnk-link-code serve --files \"$PWD\" ... -- {command_name} --read \"$PWD\"",
    note = "The exit status is the command's, or 128 plus the signal that ended it.",
    error_code(2, "the command could not be started")
)]
pub(crate) struct SandboxRun {
    /// a file or folder that it may read too; may be repeated
    #[argh(option, arg_name = "path", from_str_fn(parse_existing_path))]
    pub(crate) read: Vec<PathBuf>,
    /// a file or folder that it may read and write; may be repeated
    #[argh(option, arg_name = "path", from_str_fn(parse_existing_path))]
    pub(crate) write: Vec<PathBuf>,
    /// auto (the default), bubblewrap, landlock or none
    #[argh(option, arg_name = "name", default = "Sandbox::built_in()")]
    pub(crate) sandbox: Sandbox,
    /// after `--`, the program and its arguments
    #[argh(positional, greedy)]
    pub(crate) command: Vec<String>,
}

/// A sandbox cannot grant a path that does not exist.
fn parse_existing_path(path: &str) -> Result<PathBuf, String> {
    match std::fs::metadata(path) {
        Ok(_) => Ok(path.into()),
        Err(error) => Err(format!("{error}: make it first")),
    }
}
