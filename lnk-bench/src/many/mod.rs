//! `lnk-bench many`: more and more agents at once, each with its own Link Code and its own project.

pub(crate) mod harness;
mod real;
pub(crate) mod registry;
pub(crate) mod service;

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};

use self::harness::Runner;
use self::real::{Installed, Stage};
use self::registry::{Record, Registry};
use self::service::Service;
use crate::environment::Environment;
use crate::home::Home;
use crate::machine::Processes;
use crate::results::{Metric, Results};
use crate::run::Run;
use crate::server::Server;
use crate::subject::LINK_CODE;
use crate::{interrupt, machine};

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

pub(crate) fn run(mut options: Options) -> Result<Results> {
    let home = options.programs.is_some().then(Home::claim).transpose()?;
    let (environment, registry) = match &home {
        Some(home) => (Environment::isolated(home, options.programs.as_deref())?, Registry::within(home.path())),
        None => (Environment::users(None)?, Registry::users()?),
    };
    refuse_namesakes(&registry, &options.prefix)?;
    let versions = [
        (LINK_CODE, environment.version_of(environment.link_code()?)?),
        (options.server.name(), environment.server_version(options.server)?),
    ];
    let stage = match options.harness {
        Runner::Script => None,
        Runner::Real(harness) => Some(Stage::set(harness)?),
    };
    // A harness is installed in the bench's home even where its agents live in the user's.
    let borrowed_home = (stage.is_some() && home.is_none()).then(Home::claim).transpose()?;
    let mut run = Run::begin("many", options.note.take(), &environment)?;
    run.results.versions.extend(versions.map(|(name, version)| (name.to_owned(), version)));

    let mut fleet = Fleet { options: &options, environment, registry, real: None, services: Vec::new() };
    let outcome = match stage.as_ref().zip(home.as_ref().or(borrowed_home.as_ref())) {
        Some((stage, benchs)) => fleet.grow_real(&mut run, stage, benchs),
        None => {
            run.results.versions.insert(options.harness.name().into(), env!("CARGO_PKG_VERSION").into());
            fleet.grow(&mut run)
        }
    };
    if options.keep && !interrupt::happened() {
        home.into_iter().for_each(Home::keep);
        return run.finish(outcome);
    }
    let deleted = fleet.delete();
    run.finish(outcome.and(deleted))
}

/// 1, 2, 4 and so on, and then `most`.
fn sizes(most: usize) -> impl Iterator<Item = usize> {
    std::iter::successors(Some(1), move |&size: &usize| (size < most).then(|| size.saturating_mul(2).min(most)))
}

fn refuse_namesakes(registry: &Registry, prefix: &str) -> Result<()> {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
    ensure!(
        prefix.starts_with(|c: char| c.is_ascii_alphanumeric()) && prefix.len() <= 64 && prefix.chars().all(is_plain),
        "{prefix:?} cannot begin an agent's name: give --prefix a letter or digit, then up to 63 of those, - and _"
    );
    let is_ours = |name: &String| {
        let number = |harness: Runner| name.strip_prefix(&format!("{prefix}-{}-", harness.name()));
        Runner::all().filter_map(number).any(|number| number.parse::<usize>().is_ok())
    };
    let namesakes: Vec<_> = registry.agents()?.into_iter().map(|agent| agent.name).filter(is_ours).collect();
    if !namesakes.is_empty() {
        let names = namesakes.join(", ");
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
    real: Option<(&'a Stage, Installed)>,
    services: Vec<Service>,
}

impl<'a> Fleet<'a> {
    fn grow(&mut self, run: &mut Run) -> Result<()> {
        sizes(self.options.agents).try_for_each(|size| self.measure(run, size))
    }

    fn grow_real(&mut self, run: &mut Run, stage: &'a Stage, home: &Home) -> Result<()> {
        run.announce(&format!("many: installing {}", self.options.harness.name()))?;
        self.real = Some((stage, stage.install(home, self.options.programs.is_some(), &mut run.results)?));
        let outcome = stage.enclosure.inside(|| self.grow(run));
        stage.record(&mut run.results);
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
            service.order(1)?;
            let mut first = service.report()?;
            first.samples.clear();
            run.results.cell(LATENCY, &case, LINK_CODE).absorb(first);
        }
        machine::settle();
        run.tick(&format!("{edits} edits each"))?;
        self.services.iter_mut().try_for_each(|service| service.order(edits))?;
        for service in &mut self.services {
            run.results.cell(LATENCY, &case, LINK_CODE).absorb(service.report()?);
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
            seat: self.real.as_ref().map(|(stage, installed)| stage.seat(installed, &name)).transpose()?,
        };
        let agent = self.registry.create(name, &record)?;
        let folder = agent.folder.clone();
        let shared = self.real.iter().try_for_each(|(_, installed)| installed.share_with(&folder));
        let service = shared
            .and_then(|()| Service::spawn(agent, &self.environment))
            .inspect_err(|_| drop(crate::home::remove(&folder)))?;
        self.services.push(service);
        Ok(&mut self.services[index])
    }

    fn delete(self) -> Result<()> {
        // By our own record of them: an agent that has only just started has not written its id yet.
        let processes = Processes::list();
        let children = processes.descendants(std::process::id());
        let ours = self.services.iter().filter(|service| children.contains(&service.id()));
        machine::stop(&ours.flat_map(|service| processes.tree(service.id())).collect::<Vec<_>>());
        self.services.iter().map(|service| service.agent.delete()).fold(Ok(()), Result::and)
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
