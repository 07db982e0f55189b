//! Starts each subject on its own copy of a generated project, and interleaves their measurements.

use std::collections::BTreeSet;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::Result;
use lnk_testkit::{Change, Edit, Findings, Place, Project, Question, Saving, Server, Tally};

use super::Bench;
use crate::results::{Cell, Metric};
use crate::subjects::{Ability, Session, Subject, Workspace};
use crate::system::machine;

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
    pub(super) workspace: Workspace,
    pub(super) project: Project,
    /// Whether its first question is about the whole project, and not only the leaf.
    pub(super) loads_whole: bool,
}

/// A running subject, with its own copy of the project.
pub(super) struct Trial {
    pub(super) subject: &'static dyn Subject,
    pub(super) project: Project,
    pub(super) session: Box<dyn Session>,
    /// What has changed since the last question.
    unasked: Vec<Change>,
}

/// How long one participant goes on: for `most` turns, but past `least` only while it has used less than `time`.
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

/// A subject whose measurements are interleaved with those of the others.
pub(super) trait Participant {
    fn name(&self) -> &'static str;
}

impl Participant for Setup {
    fn name(&self) -> &'static str {
        self.subject.name()
    }
}

impl Participant for Trial {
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
        let workspace = Workspace { server, root, scratch: scratch.join("scratch") };
        Ok(Setup { subject, workspace, project, loads_whole: subject.offers(Ability::WholeProject) })
    }

    /// Starts each subject on a project of its own, and returns when all have loaded it and gone idle.
    ///
    /// A subject that does not get that far is left out, and its cell of `metric` says why.
    pub(super) fn trials(&mut self, metric: Metric, case: &str, setups: Vec<Setup>) -> Result<Vec<Trial>> {
        let mut trials = Vec::new();
        for setup in setups {
            let subject = setup.subject;
            self.run.tick(&format!("starting {}", subject.name()))?;
            match subject.prepare(&self.environment, &setup.workspace) {
                Ok(mut command) => match Trial::start(setup, &mut command) {
                    Ok(trial) => trials.push(trial),
                    Err(why) => self.cell(metric, case, subject.name()).fail(&why),
                },
                Err(why) => self.cell(metric, case, subject.name()).skip(&why),
            }
        }
        if trials.len() > 1 {
            machine::wait_until_idle();
        }
        Ok(trials)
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

    /// Gives each participant a turn, round after round, so that changes in the machine's load affect all alike.
    ///
    /// One whose turn fails takes no more, and its cell of `metric` says why.
    pub(super) fn interleave<C: Participant>(
        &mut self,
        (metric, case): (Metric, &str),
        participants: &mut [C],
        budget: Budget,
        mut turn: impl FnMut(&mut Bench, &mut C) -> Result<()>,
    ) -> Result<()> {
        let mut playing: Vec<_> =
            participants.iter_mut().map(|participant| (participant, Some(Duration::ZERO))).collect();
        for round in 0.. {
            playing.retain(|(_, spent)| spent.is_some_and(|spent| budget.allows(round, spent)));
            if playing.is_empty() {
                break;
            }
            for (participant, spent) in &mut playing {
                self.run.tick(&format!("round {}, {}", round + 1, participant.name()))?;
                let start = Instant::now();
                match turn(self, participant) {
                    Ok(()) => *spent = spent.map(|spent| spent + start.elapsed()),
                    Err(why) => {
                        self.cell(metric, case, participant.name()).fail(&why);
                        *spent = None;
                    }
                }
            }
            playing.rotate_left(1);
        }
        Ok(())
    }
}

impl Trial {
    /// Starts the subject, and has it load the project by asking about its one error.
    pub(super) fn start(
        Setup { subject, workspace, project, loads_whole }: Setup,
        command: &mut Command,
    ) -> Result<Trial> {
        let session = subject.start(command, &workspace)?;
        let mut trial = Trial { subject, project, session, unasked: Vec::new() };
        let leaf = trial.project.language().path(LEAF);
        trial.ask(if loads_whole { None } else { Some(&leaf) })?;
        Ok(trial)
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
        timed(|| self.session.errors(Question::new(file, &sources, &changes)))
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
