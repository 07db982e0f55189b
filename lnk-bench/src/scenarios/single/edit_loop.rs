//! The group `loop`: as many random edits as the user asks for, to find a wrong answer.

use std::time::Instant;

use anyhow::Result;
use lnk_testkit::{Server, Stepper};

use super::Bench;
use super::trial::{Budget, Shape};
use crate::results::Metric;
use crate::subjects::{self, BARE_CLIENT, LINK_CODE, QUIET_RULE};

pub(crate) const RANDOM_EDITS: Metric = Metric::new("loop", "random edit to answer", "ms");
/// A metric of its own, since a server that reloads its configuration takes far longer.
const WITH_CONFIG_EDITS: Metric = Metric::new("loop", "random edit to answer, with configuration edits", "ms");

pub(super) fn measure(bench: &mut Bench) -> Result<()> {
    let edits = bench.options.edits;
    // The quiet rule takes seconds for each edit, so it plays only if it was chosen by name.
    let is_chosen = !bench.options.quick && bench.options.subjects.len() < subjects::ALL.len();
    let (metric, subjects): (_, &[&str]) = if bench.options.config_edits {
        // The bare client never restarts its server, which a new configuration may need.
        (WITH_CONFIG_EDITS, &[LINK_CODE])
    } else if is_chosen {
        (RANDOM_EDITS, &[LINK_CODE, BARE_CLIENT, QUIET_RULE])
    } else {
        (RANDOM_EDITS, &[LINK_CODE, BARE_CLIENT])
    };
    for server in bench.servers() {
        bench.run.announce(&format!("loop: {}, {edits} edits", server.name()))?;
        run_in_lockstep(bench, (metric, server.name()), server, subjects, 6, Budget::new(edits, edits, 0))?;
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
    let mut players = Vec::new();
    for trial in bench.trials(metric, case, setups)? {
        let mut stepper = Stepper::new(bench.options.seed);
        stepper.edits_configuration = metric == WITH_CONFIG_EDITS;
        players.push((trial, stepper));
    }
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
