//! The settings that the command line lays over the user's configuration.

use std::path::PathBuf;
use std::time::Duration;

use lnk_code_core::{Config, Sandbox};

use crate::base::Failure;

#[derive(Clone, Default)]
pub(crate) struct Settings {
    /// The workspace root.
    pub(crate) root: PathBuf,
    pub(crate) config_file: Option<PathBuf>,
    pub(crate) sandbox: Option<Sandbox>,
    pub(crate) timeout: Option<Duration>,
    pub(crate) exclude: Vec<String>,
    pub(crate) no_service: bool,
    /// The name of a baseline that the background service keeps between commands.
    pub(crate) session: Option<String>,
}

impl Settings {
    /// A job in CI must leave nothing running, and a log must show the work, which a service would do out of sight.
    pub(super) fn may_use_service(&self) -> bool {
        let is_ci = std::env::var_os("CI").is_some_and(|value| !["", "0", "false"].iter().any(|no| value == *no));
        !self.no_service && !is_ci && !log::log_enabled!(log::Level::Debug)
    }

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
