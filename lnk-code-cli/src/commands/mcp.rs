//! `mcp`: the MCP server for any client, with no set-up.

use std::process::ExitCode;
use std::time::Duration;

use super::flags::with_workspace_flags;
use crate::failure::Failure;
use crate::mcp::{self, DataIn, Languages, Service};
use crate::setup::Setup;

/// Some clients give up on a call after a minute.
const PATIENCE: Duration = Duration::from_secs(50);

with_workspace_flags! {
    /// Serve MCP over stdio, with the built-in servers and sandbox.
    #[argh(
        name = "mcp",
        example = "claude mcp add link-code -- {command_name}\ncodex mcp add link-code -- {command_name}"
    )]
    Mcp {}
    /// how long a call may take (default: 50s)
    timeout
}

impl Mcp {
    pub(super) fn run(self) -> Result<ExitCode, Failure> {
        let Setup { workspace, options, config } = Setup::new(self.flags(), PATIENCE)?;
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
