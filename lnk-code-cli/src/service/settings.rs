//! The settings that the command line lays over the user's configuration.

use std::path::PathBuf;
use std::time::Duration;

use lnk_code_core::{Config, Sandbox};

use crate::base::Failure;

pub(crate) struct Settings {
    /// The workspace root.
    pub(crate) root: PathBuf,
    pub(crate) config_file: Option<PathBuf>,
    pub(crate) sandbox: Option<Sandbox>,
    pub(crate) timeout: Option<Duration>,
    pub(crate) exclude: Vec<String>,
}

impl Settings {
    pub(crate) fn load_config(self) -> Result<Config, Failure> {
        let mut config = match self.config_file {
            Some(file) => Config::load_from(file, self.root)?,
            None => Config::load(self.root)?,
        };
        if let Some(sandbox) = self.sandbox {
            config = config.sandbox(sandbox);
        }
        if let Some(timeout) = self.timeout {
            config = config.deadline(timeout);
        }
        Ok(config.exclude(self.exclude))
    }
}
