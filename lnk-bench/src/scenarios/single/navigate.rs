//! The group `navigate`: the definition of a function from one of its uses, and all of its uses.

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use lnk_testkit::{Occurrence, Place};

use super::Bench;
use super::trial::{Budget, Shape, Trial, judge, timed};
use crate::results::Metric;
use crate::subjects::{Ability, QUIET_RULE};

const DEFINITION: Metric = Metric::new("navigate", "definition", "ms");
const DEFINITION_TEXT: Metric = Metric::new("navigate", "text of a definition", "bytes");
const REFERENCES: Metric = Metric::new("navigate", "references to a function with 198 uses", "ms");
const RECALL: Metric = Metric::new("navigate", "recall of those references", "%");
const REFERENCES_TEXT: Metric = Metric::new("navigate", "text of those references", "bytes");

/// With its declarations, the hub's function is in just under 200 places: one full page of Link Code's.
const SHAPE: Shape = Shape { modules: 19, hub_calls: 11 };

pub(super) fn measure(bench: &mut Bench) -> Result<()> {
    for server in bench.servers() {
        let case = server.name();
        bench.run.announce(&format!("navigate: {case}"))?;
        let setups = bench.setups(REFERENCES, server, SHAPE, |subject| subject.name() != QUIET_RULE)?;
        let mut trials = bench.trials(REFERENCES, case, setups)?;
        let budget = bench.budget(Budget::new(3, 30, 3));
        bench.interleave((REFERENCES, case), &mut trials, budget, |bench, trial| references(bench, trial, case))?;
        trials.retain(|trial| trial.subject.offers(Ability::Definition));
        bench.interleave((DEFINITION, case), &mut trials, budget, |bench, trial| definition(bench, trial, case))?;
    }
    Ok(())
}

fn definition(bench: &mut Bench, trial: &mut Trial, case: &str) -> Result<()> {
    let (name, (declarations, uses)) = (trial.subject.name(), trial.project.hub_occurrences());
    let used = uses.first().context("the project has no use of its hub")?;
    let (time, answer) = timed(|| trial.session.definition(used))?;
    // In C, the header's declaration will do as well as the body.
    let declared = places(&declarations);
    let is_right = !answer.places.is_empty() && answer.places.is_subset(&declared);
    if is_right && trial.session.client().is_some() {
        bench.cell(DEFINITION_TEXT, case, name).add(answer.text.len() as f64);
    }
    let expected = if is_right { answer.places.clone() } else { declared };
    judge(bench.cell(DEFINITION, case, name), time, expected, answer, &format!("the definition from {}", used.place));
    Ok(())
}

fn references(bench: &mut Bench, trial: &mut Trial, case: &str) -> Result<()> {
    let (name, (declarations, uses)) = (trial.subject.name(), trial.project.hub_occurrences());
    let declared = declarations.first().context("the project has no hub")?;
    let (time, mut answer) = timed(|| trial.session.references(declared))?;
    // Tools differ on whether a declaration is a reference, and either is right.
    answer.places = &answer.places - &places(&declarations);
    let uses = places(&uses);
    bench.cell(RECALL, case, name).add(100.0 * answer.places.intersection(&uses).count() as f64 / uses.len() as f64);
    if answer.places == uses && trial.session.client().is_some() {
        bench.cell(REFERENCES_TEXT, case, name).add(answer.text.len() as f64);
    }
    judge(bench.cell(REFERENCES, case, name), time, uses, answer, &format!("the references to {}", declared.name));
    Ok(())
}

fn places(occurrences: &[Occurrence]) -> BTreeSet<Place> {
    occurrences.iter().map(|occurrence| occurrence.place.clone()).collect()
}
