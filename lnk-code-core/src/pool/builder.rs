//! How a pool is set up.

use std::ffi::OsString;
use std::sync::Arc;
use std::time::Duration;

use super::{ServerPool, Shared};
use crate::error::{Error, ErrorKind, Result};
use crate::limits;
use crate::sandbox::{Launcher, Sandbox};
use crate::spec::{ServerSpec, check_variable_name};

/// Sets up a [`ServerPool`].
#[derive(Clone, Debug)]
#[must_use]
pub struct ServerPoolBuilder {
    launcher: Launcher,
    /// `None` stands for the built-in languages.
    specs: Option<Vec<ServerSpec>>,
    max_servers: usize,
    idle: Duration,
}

impl Default for ServerPoolBuilder {
    fn default() -> ServerPoolBuilder {
        ServerPoolBuilder {
            launcher: Launcher { sandbox: Sandbox::built_in(), programs_path: None, variables: Vec::new() },
            specs: None,
            max_servers: limits::SERVERS,
            idle: limits::IDLE,
        }
    }
}

impl ServerPoolBuilder {
    /// What confines the servers.
    pub fn sandbox(mut self, sandbox: Sandbox) -> ServerPoolBuilder {
        self.launcher.sandbox = sandbox;
        self
    }

    /// Adds a language, or replaces the one of the same name. It takes its extensions over from any other.
    pub fn server(mut self, spec: ServerSpec) -> ServerPoolBuilder {
        let specs = self.specs.get_or_insert_with(ServerSpec::built_in);
        specs.retain(|other| other.language != spec.language);
        specs.iter_mut().for_each(|other| other.extensions.retain(|extension| !spec.extensions.contains(extension)));
        specs.push(spec);
        self
    }

    /// Serves these languages and no others.
    pub fn servers(mut self, specs: impl IntoIterator<Item = ServerSpec>) -> ServerPoolBuilder {
        self.specs = Some(specs.into_iter().collect());
        self
    }

    /// Where the servers' programs are looked for, written like `PATH`.
    pub fn programs_path(mut self, path: impl Into<OsString>) -> ServerPoolBuilder {
        self.launcher.programs_path = Some(path.into());
        self
    }

    /// Sets an environment variable for the servers, inside the sandbox.
    pub fn variable(mut self, name: impl Into<String>, value: impl Into<String>) -> ServerPoolBuilder {
        self.launcher.variables.push((name.into(), value.into()));
        self
    }

    /// How many servers may run at once: 8 by default. The least recently used makes way.
    pub fn max_servers(mut self, count: usize) -> ServerPoolBuilder {
        self.max_servers = count.max(1);
        self
    }

    /// How long an unused server is kept: 10 minutes by default.
    pub fn idle_timeout(mut self, idle: Duration) -> ServerPoolBuilder {
        self.idle = idle.clamp(Duration::from_millis(1), limits::LONGEST_DEADLINE);
        self
    }

    /// Checks the set-up. No server starts until a question needs it.
    pub fn build(self) -> Result<ServerPool> {
        let specs = self.specs.unwrap_or_else(ServerSpec::built_in);
        ServerSpec::validate_all(&specs)?;
        for (name, _) in &self.launcher.variables {
            check_variable_name(name).map_err(|why| Error::new(ErrorKind::Configuration, why))?;
        }
        Ok(ServerPool(Arc::new(Shared {
            specs: specs.into(),
            launcher: Arc::new(self.launcher),
            max_servers: self.max_servers,
            idle: self.idle,
            trees: Default::default(),
            seats: Default::default(),
        })))
    }
}
