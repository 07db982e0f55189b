//! `sandbox run`: the built-in sandbox as a command.

use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::ExitCode;

use argh::FromArgs;
use lnk_code_core::Sandbox;

use crate::failure::Failure;
use crate::terminal::Exit;

/// Run a command in the built-in sandbox.
#[derive(FromArgs)]
#[argh(subcommand, name = "sandbox", help_triggers("-h", "--help"), example = "{command_name} run -- gopls version")]
pub(crate) struct SandboxCommand {
    #[argh(subcommand)]
    run: Run,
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
struct Run {
    /// a file or folder that it may read too; may be repeated
    #[argh(option, arg_name = "path", from_str_fn(existing))]
    read: Vec<PathBuf>,
    /// a file or folder that it may read and write; may be repeated
    #[argh(option, arg_name = "path", from_str_fn(existing))]
    write: Vec<PathBuf>,
    /// auto (the default), bubblewrap, landlock or none
    #[argh(option, arg_name = "name", default = "Sandbox::built_in()")]
    sandbox: Sandbox,
    /// after `--`, the program and its arguments
    #[argh(positional, greedy)]
    command: Vec<String>,
}

/// What does not exist cannot be granted.
fn existing(path: &str) -> Result<PathBuf, String> {
    std::fs::metadata(path).map(|_| path.into()).map_err(|error| format!("{error}: make it first"))
}

impl SandboxCommand {
    pub(super) fn run(self) -> Result<ExitCode, Failure> {
        let Run { read, write, sandbox, command } = self.run;
        let sandbox = write.iter().fold(read.iter().fold(sandbox, Sandbox::read), Sandbox::write);
        let status = sandbox.run(&command, ".")?;
        let code = status.code().or(status.signal().map(|signal| 128 + signal));
        Ok(code.and_then(|code| u8::try_from(code).ok()).map_or(Exit::Failed.into(), ExitCode::from))
    }
}
