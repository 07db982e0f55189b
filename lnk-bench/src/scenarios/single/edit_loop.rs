//! The group `loop`: as many random edits as the user asks for, to find a wrong answer.

use std::time::Instant;

use anyhow::Result;
use lnk_testkit::{Server, Stepper};

use super::Bench;
use super::trial::{Budget, Shape};
use crate::results::Metric;
use crate::subjects::{self, BARE_CLIENT, LINK_CODE, QUIET_RULE};

pub(crate) const RANDOM_EDITS: Metric = Metric::new("loop", "random edit to answer", "ms");

pub(super) fn measure(bench: &mut Bench) -> Result<()> {
    let edits = bench.options.edits;
    // The quiet rule takes seconds for each edit, so it plays only if it was chosen by name.
    let is_chosen = !bench.options.quick && bench.options.subjects.len() < subjects::ALL.len();
    let subjects = [LINK_CODE, BARE_CLIENT, QUIET_RULE];
    let subjects = &subjects[..if is_chosen { 3 } else { 2 }];
    for server in bench.servers() {
        bench.run.announce(&format!("loop: {}, {edits} edits", server.name()))?;
        run_in_lockstep(bench, (RANDOM_EDITS, server.name()), server, subjects, 6, Budget::new(edits, edits, 0))?;
    }
    Ok(())
}

/// Runs the edit loop for these subjects, a step each by turns, so that all meet the very same edits.
pub(super) fn run_in_lockstep(
    bench: &mut Bench,
    (metric, case): (Metric, &str),
    server: Server,
    subjects: &[&str],
    modules: usize,
    budget: Budget,
) -> Result<()> {
    let shape = Shape { modules, hub_calls: 1 };
    let setups = bench.setups(metric, server, shape, |subject| subjects.contains(&subject.name()))?;
    let seed = bench.options.seed;
    let mut players: Vec<_> =
        bench.trials(metric, case, setups)?.into_iter().map(|trial| (trial, Stepper::new(seed))).collect();
    let start = Instant::now();
    for step in (0..).take_while(|&step| budget.allows(step, start.elapsed())) {
        bench.run.tick(&format!("edit {}", step + 1))?;
        players.reverse();
        players.retain_mut(|(trial, stepper)| {
            let outcome = stepper.step(&mut trial.project, |question| trial.session.errors(question));
            let cell = bench.cell(metric, case, trial.subject.name());
            cell.add_tally(&std::mem::take(&mut stepper.tally));
            outcome.map_err(|why| cell.fail(&why)).is_ok()
        });
    }
    Ok(())
}
