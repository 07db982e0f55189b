//! What a process needs to know before it shares one pool between many clients.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::Path;
use std::time::Duration;

use super::{Config, UserFile};
use crate::api::Options;
use crate::base::environment::Environment;
use crate::base::error::Result;
use crate::base::limits;
use crate::base::text::fingerprint;
use crate::base::toml_document::Document;
use crate::languages::LANGUAGES;
use crate::server_pool::ServerPoolBuilder;

/// The `service` keys of the user's file.
#[derive(Clone, Debug, Default)]
pub(super) struct Settings {
    is_off: bool,
    idle_timeout: Option<Duration>,
    memory_budget: Option<u64>,
}

impl Settings {
    pub(super) fn read(document: &Document, user: &UserFile) -> Result<Settings> {
        let parse = |text: &str| Options::parse_deadline(text).map_err(|error| error.to_string());
        Ok(Settings {
            is_off: user.service == Some(false),
            idle_timeout: user.service_idle.as_ref().map(|text| document.read(text, parse)).transpose()?,
            memory_budget: user.service_memory_mib.map(|mib| u64::from(mib) << 20),
        })
    }
}

/// How a background service is set up for a [`Config`]. This crate never starts one.
#[non_exhaustive]
pub struct ServiceConfig {
    /// Within one build of this crate, configurations with the same fingerprint can share a pool. It covers the folder,
    /// the sandbox, the languages and the [variables](Self::variables), but nothing that [`Config::apply`] sets.
    pub fingerprint: u64,
    /// Those of this process's variables that can change an answer. The service needs no others.
    pub variables: BTreeMap<String, OsString>,
    /// How long it waits for a client before it ends.
    pub idle_timeout: Duration,
    /// Its pool. No client's deadline has a say in when one of these servers counts as hung.
    pub pool: ServerPoolBuilder,
}

impl Config {
    /// The workspace root, with links resolved.
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// The deadline that [`apply`](Self::apply) sets, if any.
    pub fn given_deadline(&self) -> Option<Duration> {
        self.deadline
    }

    /// The paths that the user's file and [`exclude`](Self::exclude) leave out.
    pub fn excluded(&self) -> &[String] {
        &self.exclude
    }

    /// Leaves out these paths in place of those, as a service does for each of its clients.
    #[must_use]
    pub fn exclude_only(self, patterns: Vec<String>) -> Config {
        Config { exclude: patterns, ..self }
    }

    /// `None` if the user's file turns the service off, or if the servers are not in the built-in sandbox: a client can
    /// write build scripts, and a service must not run those with all its own rights.
    pub fn service(&self) -> Option<ServiceConfig> {
        // With no `..`, so that whoever adds a field must say whether it shapes the pool.
        let Config { folder, sandbox, read, languages, checkers, service, file: _, deadline: _, exclude: _ } = self;
        let backend = sandbox.built_in_name().filter(|_| !service.is_off)?;
        let variables = Environment::current().read_by(LANGUAGES.toolchains());
        let settings = format!("{languages:?} {checkers:?} {service:?}");
        let fingerprint =
            fingerprint((folder.path(), backend, &sandbox.read, &sandbox.write, read, settings, &variables));

        let idle_timeout = service.idle_timeout.unwrap_or(limits::IDLE);
        let mut pool = self.pool().usual_deadline(limits::DEFAULT_DEADLINE).idle_timeout(idle_timeout);
        if let Some(bytes) = service.memory_budget {
            pool = pool.memory_budget(bytes);
        }
        Some(ServiceConfig { fingerprint, variables, idle_timeout, pool })
    }
}
