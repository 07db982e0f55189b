//! A subject at work on its own copy of a generated project, and the taking of turns.

use std::collections::BTreeSet;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::Bench;
use crate::edit_loop::{Question, Tally};
use crate::findings::{Findings, Place};
use crate::machine;
use crate::project::{Change, Edit, Project, Saving};
use crate::results::{Cell, Metric};
use crate::server::Server;
use crate::subject::{Ability, Session, Site, Subject};

/// The size of a generated project.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    pub(super) modules: usize,
    /// How often each module calls the hub.
    pub(super) hub_calls: usize,
}

pub(super) const SMALL: Shape = Shape { modules: 5, hub_calls: 1 };
/// A module of the small project that no other calls.
pub(super) const LEAF: usize = 4;

/// A project with one error, in the leaf, and a place for a subject to work on it.
pub(super) struct Setup {
    pub(super) subject: &'static dyn Subject,
    pub(super) site: Site,
    pub(super) project: Project,
    /// Whether its first question is about the whole project, and not only the leaf.
    pub(super) loads_whole: bool,
}

pub(super) struct Rig {
    pub(super) subject: &'static dyn Subject,
    pub(super) project: Project,
    pub(super) session: Box<dyn Session>,
    /// What has changed since the last question.
    unasked: Vec<Change>,
}

/// How long one contestant goes on: for `most` turns, but past `least` only while it has used less than `time`.
#[derive(Clone, Copy)]
pub(super) struct Budget {
    pub(super) least: usize,
    pub(super) most: usize,
    pub(super) time: Duration,
}

impl Budget {
    pub(super) const fn new(least: usize, most: usize, seconds: u64) -> Budget {
        Budget { least, most, time: Duration::from_secs(seconds) }
    }

    pub(super) fn allows(self, turns: usize, spent: Duration) -> bool {
        turns < self.least || (turns < self.most && spent < self.time)
    }
}

/// Someone who takes turns.
pub(super) trait Contestant {
    fn name(&self) -> &'static str;
}

impl Contestant for Setup {
    fn name(&self) -> &'static str {
        self.subject.name()
    }
}

impl Contestant for Rig {
    fn name(&self) -> &'static str {
        self.subject.name()
    }
}

impl Bench {
    /// `full`, or under `--quick` a fifth of it and as little as one turn.
    pub(super) fn budget(&self, full: Budget) -> Budget {
        if self.options.quick { Budget { least: 1, most: full.most.div_ceil(5), time: full.time / 5 } } else { full }
    }

    pub(super) fn setup(&self, subject: &'static dyn Subject, server: Server, shape: Shape) -> Result<Setup> {
        let scratch = self.environment.new_folder()?;
        let root = scratch.join("project");
        let mut project = Project::with_hub_calls(&root, server.language(), shape.modules, shape.hub_calls)?;
        project.edit(&[Edit::Break(LEAF)], Saving::InPlace)?;
        let site = Site { server, root, scratch: scratch.join("scratch") };
        Ok(Setup { subject, site, project, loads_whole: subject.offers(Ability::WholeProject) })
    }

    /// Starts each subject on a project of its own, and returns when all have loaded it and gone idle.
    ///
    /// A subject that does not get that far is left out, and its cell of `metric` says why.
    pub(super) fn rigs(&mut self, metric: Metric, case: &str, setups: Vec<Setup>) -> Result<Vec<Rig>> {
        let mut rigs = Vec::new();
        for setup in setups {
            let subject = setup.subject;
            self.run.tick(&format!("starting {}", subject.name()))?;
            match subject.prepare(&self.environment, &setup.site) {
                Ok(mut command) => match Rig::start(setup, &mut command) {
                    Ok(rig) => rigs.push(rig),
                    Err(why) => self.cell(metric, case, subject.name()).fail(&why),
                },
                Err(why) => self.cell(metric, case, subject.name()).skip(&why),
            }
        }
        if rigs.len() > 1 {
            machine::settle();
        }
        Ok(rigs)
    }

    /// A setup for each subject that is `wanted`.
    pub(super) fn setups(
        &mut self,
        metric: Metric,
        server: Server,
        shape: Shape,
        wanted: impl Fn(&dyn Subject) -> bool,
    ) -> Result<Vec<Setup>> {
        self.subjects(metric, server, wanted)?.into_iter().map(|subject| self.setup(subject, server, shape)).collect()
    }

    /// Gives each contestant a turn, round after round, so that the machine's moods fall on all alike.
    ///
    /// One whose turn fails takes no more, and its cell of `metric` says why.
    pub(super) fn take_turns<C: Contestant>(
        &mut self,
        (metric, case): (Metric, &str),
        contestants: &mut [C],
        budget: Budget,
        mut turn: impl FnMut(&mut Bench, &mut C) -> Result<()>,
    ) -> Result<()> {
        let mut playing: Vec<_> = contestants.iter_mut().map(|contestant| (contestant, Some(Duration::ZERO))).collect();
        for round in 0.. {
            playing.retain(|(_, spent)| spent.is_some_and(|spent| budget.allows(round, spent)));
            if playing.is_empty() {
                break;
            }
            for (contestant, spent) in &mut playing {
                self.run.tick(&format!("round {}, {}", round + 1, contestant.name()))?;
                let start = Instant::now();
                match turn(self, contestant) {
                    Ok(()) => *spent = spent.map(|spent| spent + start.elapsed()),
                    Err(why) => {
                        self.cell(metric, case, contestant.name()).fail(&why);
                        *spent = None;
                    }
                }
            }
            playing.rotate_left(1);
        }
        Ok(())
    }
}

impl Rig {
    /// Starts the subject, and has it load the project by asking about its one error.
    pub(super) fn start(Setup { subject, site, project, loads_whole }: Setup, command: &mut Command) -> Result<Rig> {
        let session = subject.start(command, &site)?;
        let mut rig = Rig { subject, project, session, unasked: Vec::new() };
        let leaf = rig.project.language().path(LEAF);
        rig.ask(Some(leaf.as_str()).filter(|_| !loads_whole))?;
        Ok(rig)
    }

    pub(super) fn edit(&mut self, edits: &[Edit]) -> Result<()> {
        self.unasked.extend(self.project.edit(edits, Saving::InPlace)?);
        Ok(())
    }

    /// Makes the edits, asks at once about `module` or the whole project, and counts the answer in `cell`.
    pub(super) fn measure(&mut self, edits: &[Edit], module: Option<usize>, cell: &mut Cell) -> Result<()> {
        let file = module.map(|module| self.project.language().path(module));
        self.edit(edits)?;
        let (time, answer) = self.ask(file.as_deref())?;
        let step = format!("{edits:?}, then asked about {}", file.as_deref().unwrap_or("the whole project"));
        judge(cell, time, self.project.errors(file.as_deref()), answer, &step);
        Ok(())
    }

    fn ask(&mut self, file: Option<&str>) -> Result<(Duration, Findings)> {
        let (sources, changes) = (self.project.sources(), std::mem::take(&mut self.unasked));
        timed(|| self.session.errors(Question { file, sources: &sources, changes: &changes }))
    }
}

pub(super) fn timed<T>(work: impl FnOnce() -> Result<T>) -> Result<(Duration, T)> {
    let start = Instant::now();
    let result = work()?;
    Ok((start.elapsed(), result))
}

/// Counts an answer in `cell`: by its time if it is right, and otherwise as wrong or incomplete.
pub(super) fn judge(cell: &mut Cell, time: Duration, expected: BTreeSet<Place>, answer: Findings, step: &str) {
    let mut tally = Tally::default();
    tally.judge(time, expected, answer, || step.into());
    cell.add_tally(&tally);
}
