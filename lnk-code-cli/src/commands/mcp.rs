//! `mcp`: the MCP server for any client, with no set-up.

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use argh::FromArgs;
use lnk_code_core::Sandbox;

use crate::arguments::duration;
use crate::failure::Failure;
use crate::mcp::{self, DataIn, Languages, Service};
use crate::setup::{Flags, Setup};

/// Some clients give up on a call after a minute.
const PATIENCE: Duration = Duration::from_secs(50);

/// Serve MCP over stdio, with the built-in servers and sandbox.
#[derive(FromArgs)]
#[argh(
    subcommand,
    name = "mcp",
    help_triggers("-h", "--help"),
    example = "claude mcp add link-code -- {command_name}\ncodex mcp add link-code -- {command_name}"
)]
pub(crate) struct Mcp {
    /// the folder to answer about (default: the working folder)
    #[argh(option, arg_name = "folder")]
    files: Option<PathBuf>,
    /// how long a call may take (default: 50s)
    #[argh(option, arg_name = "time", from_str_fn(duration))]
    timeout: Option<Duration>,
    /// a path to leave out of answers about a folder, written as in .gitignore; may be repeated
    #[argh(option, arg_name = "pattern")]
    exclude: Vec<String>,
    /// auto (the default), bubblewrap, landlock or none
    #[argh(option, arg_name = "name")]
    sandbox: Option<Sandbox>,
    /// your configuration (default: ~/.config/lnk-code/config.toml)
    #[argh(option, arg_name = "file")]
    config: Option<PathBuf>,
}

impl Mcp {
    pub(super) fn run(self) -> Result<ExitCode, Failure> {
        let Mcp { files, timeout, exclude, sandbox, config } = self;
        let Setup { workspace, options, config } =
            Setup::new(Flags { files, config, sandbox, timeout, exclude }, PATIENCE)?;
        let mut languages = Languages::default();
        for spec in config.languages() {
            match spec.locate(workspace.folder()) {
                Ok(Some(program)) => languages.usable(spec.language(), program.file_name()),
                Ok(None) => languages.unusable(spec.language(), "turned off"),
                Err(_) => languages.unusable(spec.language(), "no server found"),
            }
        }
        mcp::serve(&Service::new(workspace, options, &languages, DataIn::Meta).following(config))
    }
}
