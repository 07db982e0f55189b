//! `lnk-bench many`: more and more agents at once, each with its own Link Code and its own project.

mod real_harness;
pub(crate) mod registry;
pub(crate) mod runner;
pub(crate) mod service;

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use lnk_testkit::Server;

use self::real_harness::{Installed, MockSetup};
use self::registry::{Agent, Record, Registry};
use self::runner::Runner;
use self::service::Service;
use crate::results::Metric;
use crate::scenarios::run::{Finished, Run};
use crate::subjects::LINK_CODE;
use crate::system::environment::Environment;
use crate::system::home::{self, Home};
use crate::system::machine::Processes;
use crate::system::{interrupt, machine};

const LATENCY: Metric = Metric::new("many", "random edit to answer, all agents at once", "ms");
const MEMORY: Metric = Metric::new("many", "memory of each agent, with its tool and server", "MB");

pub(crate) struct Options {
    pub(crate) harness: Runner,
    pub(crate) server: Server,
    /// The most agents at once.
    pub(crate) agents: usize,
    /// How many edits each agent makes at each size.
    pub(crate) edits: usize,
    pub(crate) seed: u64,
    pub(crate) prefix: String,
    pub(crate) keep: bool,
    pub(crate) programs: Option<PathBuf>,
    pub(crate) note: Option<String>,
}

pub(crate) fn run(mut options: Options) -> Result<Finished> {
    let home = if options.programs.is_some() { Some(Home::claim()?) } else { None };
    let (environment, registry) = match &home {
        Some(home) => (Environment::isolated(home, options.programs.as_deref())?, Registry::within(home.path())),
        None => (Environment::users(None)?, Registry::users()?),
    };
    refuse_names_in_use(&registry, &options.prefix)?;
    let versions = [
        (LINK_CODE, environment.version_of(environment.link_code()?)?),
        (options.server.name(), environment.server_version(options.server)?),
    ];
    let mock = match options.harness {
        Runner::Script => None,
        Runner::Real(harness) => Some(MockSetup::start(harness)?),
    };
    // A harness is installed in the bench's home even where its agents live in the user's.
    let borrowed_home = if mock.is_some() && home.is_none() { Some(Home::claim()?) } else { None };
    let mut run = Run::begin("many", options.note.take(), &environment)?;
    run.results.versions.extend(versions.map(|(name, version)| (name.to_owned(), version)));

    let mut fleet = Fleet { options: &options, environment, registry, real: None, services: Vec::new() };
    let outcome = match mock.as_ref().zip(home.as_ref().or(borrowed_home.as_ref())) {
        Some((mock, bench_home)) => fleet.grow_real(&mut run, mock, bench_home),
        None => {
            run.results.versions.insert(options.harness.name().into(), env!("CARGO_PKG_VERSION").into());
            fleet.grow(&mut run)
        }
    };
    if options.keep && !interrupt::happened() {
        if let Some(home) = home {
            home.keep();
        }
        return run.finish(outcome);
    }
    let deleted = fleet.delete();
    run.finish(outcome.and(deleted))
}

/// 1, 2, 4 and so on, and then `most`.
fn sizes(most: usize) -> impl Iterator<Item = usize> {
    std::iter::successors(Some(1), move |&size: &usize| (size < most).then(|| size.saturating_mul(2).min(most)))
}

fn refuse_names_in_use(registry: &Registry, prefix: &str) -> Result<()> {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
    ensure!(
        prefix.starts_with(|c: char| c.is_ascii_alphanumeric()) && prefix.len() <= 64 && prefix.chars().all(is_plain),
        "{prefix:?} cannot begin an agent's name: give --prefix a letter or digit, then up to 63 of those, - and _"
    );
    let is_ours = |name: &String| {
        let number = |harness: Runner| name.strip_prefix(&format!("{prefix}-{}-", harness.name()));
        Runner::all().filter_map(number).any(|number| number.parse::<usize>().is_ok())
    };
    let in_use: Vec<_> = registry.agents()?.into_iter().map(|agent| agent.name).filter(is_ours).collect();
    if !in_use.is_empty() {
        let names = in_use.join(", ");
        bail!(
            "these agents are here already: {names}. Delete each with `lnk-bench agents delete NAME`, or pass another --prefix"
        );
    }
    Ok(())
}

struct Fleet<'a> {
    options: &'a Options,
    environment: Environment,
    registry: Registry,
    real: Option<(&'a MockSetup, Installed)>,
    services: Vec<Service>,
}

impl<'a> Fleet<'a> {
    fn grow(&mut self, run: &mut Run) -> Result<()> {
        for size in sizes(self.options.agents) {
            self.measure(run, size)?;
        }
        Ok(())
    }

    fn grow_real(&mut self, run: &mut Run, mock: &'a MockSetup, home: &Home) -> Result<()> {
        run.announce(&format!("many: installing {}", self.options.harness.name()))?;
        self.real = Some((mock, mock.install(home, self.options.programs.is_some(), &mut run.results)?));
        let outcome = mock.network.inside(|| self.grow(run));
        mock.record(&mut run.results);
        outcome
    }

    fn measure(&mut self, run: &mut Run, size: usize) -> Result<()> {
        let Options { harness, server, edits, .. } = *self.options;
        let case = format!("{}, {}, {size} at once", harness.name(), server.name());
        run.announce(&format!("many: {case}"))?;
        while self.services.len() < size {
            run.tick(&format!("starting agent {}", self.services.len() + 1))?;
            let service = self.add(&run.results.run)?;
            // The first answer waits for the server to load, so it is checked and not timed.
            service.request_edits(1)?;
            let mut first = service.read_results()?;
            first.samples.clear();
            run.results.cell(LATENCY, &case, LINK_CODE).absorb(first);
        }
        machine::wait_until_idle();
        run.tick(&format!("{edits} edits each"))?;
        for service in &mut self.services {
            service.request_edits(edits)?;
        }
        for service in &mut self.services {
            run.results.cell(LATENCY, &case, LINK_CODE).absorb(service.read_results()?);
        }
        let processes = Processes::list();
        for service in &self.services {
            run.results.cell(MEMORY, &case, LINK_CODE).add(processes.megabytes(&processes.tree(service.id())));
        }
        Ok(())
    }

    fn add(&mut self, run: &str) -> Result<&mut Service> {
        let (Options { harness, server, seed, prefix, .. }, index) = (self.options, self.services.len());
        let name = format!("{prefix}-{}-{}", harness.name(), index + 1);
        let record = Record {
            harness: harness.name().into(),
            server: server.name().into(),
            run: run.into(),
            link_code: self.environment.link_code()?.into(),
            seed: seed.wrapping_add(index as u64),
            real_harness: self.real.as_ref().map(|(mock, installed)| mock.register(installed, &name)).transpose()?,
        };
        let agent = self.registry.create(name, &record)?;
        let folder = agent.folder.clone();
        match self.spawn(agent) {
            Ok(service) => self.services.push(service),
            Err(why) => {
                let _ = home::remove(&folder);
                return Err(why);
            }
        }
        Ok(&mut self.services[index])
    }

    fn spawn(&self, agent: Agent) -> Result<Service> {
        if let Some((_, installed)) = &self.real {
            installed.share_with(&agent.folder)?;
        }
        Service::spawn(agent, &self.environment)
    }

    fn delete(self) -> Result<()> {
        // By our own record of them: an agent that has only just started has not written its id yet.
        let processes = Processes::list();
        let children = processes.descendants(std::process::id());
        let ours = self.services.iter().filter(|service| children.contains(&service.id()));
        machine::stop(&ours.flat_map(|service| processes.tree(service.id())).collect::<Vec<_>>());
        // One failure must not leave the other agents behind.
        let mut outcome = Ok(());
        for service in &self.services {
            outcome = outcome.and(service.agent.delete());
        }
        outcome
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn sizes_double_and_end_at_the_most() {
        assert_eq!(super::sizes(1).collect::<Vec<_>>(), [1]);
        assert_eq!(super::sizes(6).collect::<Vec<_>>(), [1, 2, 4, 6]);
    }
}
