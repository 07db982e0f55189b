//! The arguments of `setup`.

use argh::FromArgs;

use crate::agents::Agent;

/// Register the MCP server and the hooks with your coding agents.
#[derive(FromArgs)]
#[argh(
    subcommand,
    name = "setup",
    help_triggers("-h", "--help"),
    example = "{command_name}\n{command_name} claude --project --dry-run\n{command_name} --remove",
    error_code(2, "no agent was found, or a file was left alone")
)]
pub(crate) struct Setup {
    /// claude, codex, gemini, copilot, cursor or opencode (default: each that is installed)
    #[argh(positional, arg_name = "agent")]
    pub(crate) agents: Vec<Agent>,
    /// show what would change, and write nothing
    #[argh(switch)]
    pub(crate) dry_run: bool,
    /// take out what setup added
    #[argh(switch)]
    pub(crate) remove: bool,
    /// use the settings of the project in the working folder, and not your own
    #[argh(switch)]
    pub(crate) project: bool,
    /// check only before the agent stops, and not after each edit
    #[argh(switch)]
    pub(crate) stop_only: bool,
}
