//! The workspace of `mcp`, `doctor` and the terminal commands: the configuration, with the flags laid over it.

use std::path::{Path, PathBuf};
use std::time::Duration;

use lnk_code_core::{Config, Options, Sandbox, Workspace};

use crate::failure::Failure;

/// What the user chose on the command line.
pub(crate) struct Flags {
    pub(crate) files: Option<PathBuf>,
    pub(crate) config: Option<PathBuf>,
    pub(crate) sandbox: Option<Sandbox>,
    pub(crate) timeout: Option<Duration>,
    pub(crate) exclude: Vec<String>,
}

pub(crate) struct Setup {
    pub(crate) workspace: Workspace,
    pub(crate) options: Options,
    pub(crate) config: Config,
}

impl Setup {
    /// `patience` is the deadline unless the user set one.
    pub(crate) fn new(flags: Flags, patience: Duration) -> Result<Setup, Failure> {
        let folder = flags.files.as_deref().unwrap_or(Path::new("."));
        let config = flags.config.map_or_else(|| Config::load(folder), |file| Config::load_from(file, folder))?;
        let config = flags.sandbox.into_iter().fold(config, Config::sandbox);
        let config = flags.timeout.into_iter().fold(config, Config::deadline).exclude(flags.exclude);
        let options = config.apply(Options::default().deadline(patience))?;
        Ok(Setup { workspace: config.workspace()?, options, config })
    }
}
