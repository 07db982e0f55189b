//! What the groups with real harnesses share: their options, and each harness's install.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, bail, ensure};
use lnk_testkit::Server;

use super::Bench;
use super::real::Spending;
use crate::harnesses::adapters::{self, Access, Harness, Launch, Tool};
use crate::harnesses::network::InstallProxy;
use crate::harnesses::network::mounts::OwnMounts;
use crate::harnesses::spend::{Dollars, UsersKey};
use crate::subjects::Workspace;
use crate::system::environment::Environment;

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
    /// With these the mock model plays the providers, and without them it is a model on this machine.
    pub(super) mounts: Option<OwnMounts>,
    pub(super) counting_key: Option<UsersKey>,
    pub(super) spending: Option<Spending>,
}

impl Request<'_> {
    /// Checks everything, then starts the bench again if it needs a mount namespace, then asks before any spending.
    pub(crate) fn into_options(self) -> Result<Options> {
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
        let spending = if has(REAL) { Some(Spending::new(&self)?) } else { None };
        let counting_key = if self.count_tokens { Some(UsersKey::read("--count-tokens")?) } else { None };
        let mounts = if plays_providers { Some(OwnMounts::enter()?) } else { None };
        if let Some(spending) = &spending {
            spending.ask()?;
        }
        Ok(Options { harnesses: self.harnesses, servers: self.servers, mounts, counting_key, spending })
    }
}

impl Bench {
    /// Runs an install, stores the hosts that it reached, and returns its outcome with its time.
    pub(super) fn record_install<T>(
        &mut self,
        name: &str,
        install: impl FnOnce(&mut Bench) -> T,
    ) -> Result<(T, Duration)> {
        self.run.tick(&format!("installing {name}"))?;
        let (watch, start) = (InstallProxy::begin(&mut self.environment)?, Instant::now());
        let outcome = (install(self), start.elapsed());
        self.run.results.add_hosts(watch.end(&mut self.environment, name));
        Ok(outcome)
    }

    /// Installs a harness on its first use. Returns its folder, or why it has none.
    pub(super) fn harness(&mut self, harness: &dyn Harness) -> Result<Result<PathBuf>> {
        let (name, folder) = (harness.name(), self.environment.folder(harness.name())?);
        if !self.installs.contains_key(name) {
            let failure = match self.record_install(name, |bench| harness.install(&bench.environment, &folder))?.0 {
                Ok(version) => {
                    self.run.results.versions.extend(adapters::versions(harness, version));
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
    workspace: &Workspace,
    tool: Option<Tool>,
    access: Access,
) -> Result<Launch> {
    let (home, folder) = (environment.home()?.into(), workspace.scratch.join("harness"));
    Ok(Launch { installed: installed.into(), home, folder, project: workspace.root.clone(), tool, access })
}
