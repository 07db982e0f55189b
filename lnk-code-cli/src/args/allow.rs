//! The arguments of `allow`.

use std::path::PathBuf;

use argh::FromArgs;

/// Let servers read a file or folder outside the repository, by adding it to your own configuration.
#[derive(FromArgs)]
#[argh(
    subcommand,
    name = "allow",
    help_triggers("-h", "--help"),
    example = "{command_name} /opt/vendor/include\n{command_name} ../shared-crates",
    note = "It holds for every project, and so for their build scripts too."
)]
pub(crate) struct Allow {
    /// a file or folder that exists
    #[argh(positional)]
    pub(crate) path: PathBuf,
    /// your configuration (default: ~/.config/lnk-code/config.toml)
    #[argh(option, arg_name = "file")]
    pub(crate) config: Option<PathBuf>,
}
