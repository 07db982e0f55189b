//! What the groups with real harnesses share: their options, and each harness's install.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, bail, ensure};

use super::Bench;
use super::real::Spending;
use crate::environment::Environment;
use crate::harness::{self, Access, Harness, Launch, Tool};
use crate::network::InstallWatch;
use crate::network::mounts::OwnMounts;
use crate::server::Server;
use crate::spend::{Dollars, UsersKey};
use crate::subject::Site;

pub(crate) const INSTALL: &str = "install";
pub(crate) const MESSAGE: &str = "message";
pub(crate) const REAL: &str = "real";
/// They install over a gigabyte, need root or spend money, so they run only when they are named.
pub(crate) const GROUPS: [&str; 3] = [INSTALL, MESSAGE, REAL];

/// The subject that is a harness by itself.
pub(super) const NO_TOOL: &str = "no tool";

/// What the command line says about these groups.
pub(crate) struct Request<'a> {
    pub(crate) groups: &'a [&'static str],
    pub(crate) quick: bool,
    pub(crate) harnesses: Vec<&'static dyn Harness>,
    pub(crate) servers: Vec<Server>,
    pub(crate) model_via: Option<String>,
    pub(crate) count_tokens: bool,
    pub(crate) spend: bool,
    pub(crate) max_spend: Option<Dollars>,
    pub(crate) model: Option<String>,
}

pub(crate) struct Options {
    pub(super) harnesses: Vec<&'static dyn Harness>,
    pub(super) servers: Vec<Server>,
    /// With these the stand-in plays the providers, and without them it is a model on this machine.
    pub(super) mounts: Option<OwnMounts>,
    pub(super) counting_key: Option<UsersKey>,
    pub(super) spending: Option<Spending>,
}

impl Request<'_> {
    /// Checks everything, then starts the bench again if it needs a mount namespace, then asks before any spending.
    pub(crate) fn settle(self) -> Result<Options> {
        let has = |group| self.groups.contains(&group);
        if let Some(group) = GROUPS.into_iter().find(|&group| self.quick && has(group)) {
            bail!("--quick installs nothing, and the group {group} must: leave one of them out");
        }
        for (option, is_given, group) in [
            ("--model-via", self.model_via.is_some(), MESSAGE),
            ("--count-tokens", self.count_tokens, MESSAGE),
            ("--spend", self.spend, REAL),
            ("--max-spend", self.max_spend.is_some(), REAL),
            ("--model", self.model.is_some(), REAL),
        ] {
            ensure!(!is_given || has(group), "{option} is for the group {group}: add --group {group}, or leave it out");
        }
        let plays_providers = match self.model_via.as_deref() {
            None | Some("provider") => has(MESSAGE),
            Some("local") => false,
            Some(other) => bail!("--model-via cannot be {other:?}: choose from provider, local"),
        };
        let spending = has(REAL).then(|| Spending::new(&self)).transpose()?;
        let counting_key = self.count_tokens.then(|| UsersKey::read("--count-tokens")).transpose()?;
        let mounts = plays_providers.then(OwnMounts::enter).transpose()?;
        spending.iter().try_for_each(Spending::ask)?;
        Ok(Options { harnesses: self.harnesses, servers: self.servers, mounts, counting_key, spending })
    }
}

impl Bench {
    /// Runs an install, stores the hosts that it reached, and returns its outcome with its time.
    pub(super) fn watching<T>(&mut self, name: &str, install: impl FnOnce(&mut Bench) -> T) -> Result<(T, Duration)> {
        self.run.tick(&format!("installing {name}"))?;
        let (watch, start) = (InstallWatch::begin(&mut self.environment)?, Instant::now());
        let outcome = (install(self), start.elapsed());
        self.run.results.add_hosts(watch.end(&mut self.environment, name));
        Ok(outcome)
    }

    /// Installs a harness on its first use. Returns its folder, or why it has none.
    pub(super) fn harness(&mut self, harness: &dyn Harness) -> Result<Result<PathBuf>> {
        let (name, folder) = (harness.name(), self.environment.folder(harness.name())?);
        if !self.installs.contains_key(name) {
            let failure = match self.watching(name, |bench| harness.install(&bench.environment, &folder))?.0 {
                Ok(version) => {
                    self.run.results.versions.extend(harness::versions(harness, version));
                    None
                }
                Err(why) => Some(format!("{name} could not be installed: {why:#}")),
            };
            self.installs.insert(name, failure);
        }
        Ok(self.installs[name].clone().map_or(Ok(folder), |why| Err(anyhow!(why))))
    }
}

pub(super) fn launch(
    environment: &Environment,
    installed: &Path,
    site: &Site,
    tool: Option<Tool>,
    access: Access,
) -> Result<Launch> {
    let (home, folder) = (environment.home()?.into(), site.scratch.join("harness"));
    Ok(Launch { installed: installed.into(), home, folder, project: site.root.clone(), tool, access })
}
