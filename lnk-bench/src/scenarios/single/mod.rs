//! `lnk-bench single`: one agent's use. A new group is one file and one row of [`GROUPS`].

mod aside;
mod checker;
pub(crate) mod corpus;
mod declarations;
pub(crate) mod edit;
pub(crate) mod edit_loop;
mod install;
pub(crate) mod large_tree;
mod message;
mod navigate;
mod published;
mod real;
pub(crate) mod scale;
pub(crate) mod start;
pub(crate) mod targets;
mod trial;
pub(crate) mod with_harness;

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::{Result, anyhow};
use lnk_testkit::Server;

use crate::results::{Cell, Metric};
use crate::scenarios::run::{Finished, Run};
use crate::subjects::Subject;
use crate::system::environment::{self, Environment};
use crate::system::home::Home;
use crate::system::machine::FileCache;

/// Holds a cell for each server that is missing.
const SERVERS: Metric = Metric::new("setup", "server", "");

pub(crate) struct Group {
    pub(crate) name: &'static str,
    measure: fn(&mut Bench) -> Result<()>,
}

pub(crate) const GROUPS: &[Group] = &[
    Group { name: "start", measure: start::measure },
    Group { name: "edit", measure: edit::measure },
    Group { name: "navigate", measure: navigate::measure },
    Group { name: "scale", measure: scale::measure },
    Group { name: "targets", measure: targets::measure },
    Group { name: "loop", measure: edit_loop::measure },
    Group { name: corpus::GROUP, measure: corpus::measure },
    Group { name: with_harness::INSTALL, measure: install::measure },
    Group { name: with_harness::MESSAGE, measure: message::measure },
    Group { name: with_harness::REAL, measure: real::measure },
];

pub(crate) struct Options {
    pub(crate) groups: Vec<&'static Group>,
    pub(crate) servers: Vec<Server>,
    pub(crate) subjects: Vec<&'static dyn Subject>,
    /// Few samples, and nothing that needs an install.
    pub(crate) quick: bool,
    pub(crate) edits: usize,
    /// Whether the group `loop` edits configuration files too.
    pub(crate) config_edits: bool,
    pub(crate) seed: u64,
    pub(crate) drop_caches: bool,
    pub(crate) programs: Option<PathBuf>,
    pub(crate) note: Option<String>,
    pub(crate) corpus: corpus::Options,
    pub(crate) with_harness: with_harness::Options,
}

/// What a group works with.
pub(crate) struct Bench {
    /// Its `servers` are only those that are installed.
    options: Options,
    environment: Environment,
    run: Run,
    file_cache: Option<FileCache>,
    /// For each subject or harness whose install was tried, why it failed.
    installs: HashMap<&'static str, Option<String>>,
}

pub(crate) fn run(mut options: Options) -> Result<Finished> {
    let file_cache = if options.drop_caches { Some(FileCache::open()?) } else { None };
    let home = Home::claim()?;
    aside::put_back(environment::LINK_CODE);
    let environment = Environment::isolated(&home, options.programs.as_deref())?;
    let mut run = Run::begin("single", options.note.take(), &environment)?;
    run.results.caches_dropped = file_cache.is_some();
    options.servers.retain(|&server| match environment.server_version(server) {
        Ok(version) => {
            run.results.versions.insert(server.name().into(), version);
            true
        }
        Err(why) => {
            run.results.cell(SERVERS, server.name(), "every subject").skip(&why);
            false
        }
    });

    let mut bench = Bench { options, environment, run, file_cache, installs: HashMap::new() };
    let outcome = bench.measure_groups();
    bench.run.finish(outcome)
}

impl Bench {
    fn measure_groups(&mut self) -> Result<()> {
        for group in self.options.groups.clone() {
            (group.measure)(self)?;
        }
        Ok(())
    }

    fn servers(&self) -> Vec<Server> {
        self.options.servers.clone()
    }

    fn cell(&mut self, metric: Metric, case: &str, subject: &str) -> &mut Cell {
        self.run.results.cell(metric, case, subject)
    }

    /// The chosen subjects that run on `server`, are `wanted`, and could be installed. A cell says why one could not.
    fn subjects(
        &mut self,
        metric: Metric,
        server: Server,
        wanted: impl Fn(&dyn Subject) -> bool,
    ) -> Result<Vec<&'static dyn Subject>> {
        let mut ready = Vec::new();
        for subject in self.options.subjects.clone() {
            if subject.runs_on(server) && wanted(subject) {
                match self.install(subject)? {
                    None => ready.push(subject),
                    Some(why) => self.cell(metric, server.name(), subject.name()).skip(&anyhow!(why)),
                }
            }
        }
        Ok(ready)
    }

    /// Installs a subject on its first use. Returns why that failed, if it did.
    fn install(&mut self, subject: &dyn Subject) -> Result<Option<String>> {
        let name = subject.name();
        if let Some(failure) = self.installs.get(name) {
            return Ok(failure.clone());
        }
        self.run.tick(&format!("installing {name}"))?;
        let failure = match subject.install(&self.environment) {
            Ok(version) => {
                self.run.results.versions.insert(name.into(), version);
                None
            }
            Err(why) => Some(format!("it could not be installed: {why:#}")),
        };
        self.installs.insert(name, failure.clone());
        Ok(failure)
    }
}
