//! The arguments of `cache`.

use argh::FromArgs;

/// Show or clear the servers' private caches, which make a project's next start warm.
#[derive(FromArgs)]
#[argh(subcommand, name = "cache", help_triggers("-h", "--help"), example = "{command_name}\n{command_name} clear")]
pub(super) struct Cache {
    #[argh(subcommand)]
    pub(super) clear: Option<Clear>,
}

/// Remove every cache that no running server uses.
#[derive(FromArgs)]
#[argh(subcommand, name = "clear", help_triggers("-h", "--help"), example = "{command_name}")]
pub(super) struct Clear {}
