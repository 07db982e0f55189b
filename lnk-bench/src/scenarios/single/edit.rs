//! The group `edit`: from an edit on disk to the answer, in a small project.

use anyhow::{Result, ensure};
use lnk_testkit::{Edit, HUB, McpClient, Server};

use super::Bench;
use super::trial::{Budget, LEAF, SMALL, Setup, Trial};
use crate::results::{Cell, Metric};
use crate::subjects::{Ability, LINK_CODE, link_code};

pub(crate) const ERROR: Metric = Metric::new("edit", "edit to error", "ms");
pub(crate) const CLEAN: Metric = Metric::new("edit", "edit to clean", "ms");
pub(crate) const ELSEWHERE: Metric = Metric::new("edit", "edit to a break in another file", "ms");
pub(crate) const WHOLE: Metric = Metric::new("edit", "edit to whole-project answer", "ms");
pub(crate) const OWN_SHARE: Metric = Metric::new("edit", "the tool's own share of a call", "ms");

/// In the small project, module 2 calls module 1.
const CALLEE: usize = 1;
const CALLER: usize = 2;

pub(super) fn measure(bench: &mut Bench) -> Result<()> {
    for server in bench.servers() {
        let case = server.name();
        bench.run.announce(&format!("edit: {case}"))?;
        let setups = bench.setups(ERROR, server, SMALL, |_| true)?;
        let mut trials = bench.trials(ERROR, case, setups)?;
        let budget = bench.budget(Budget::new(2, 30, 6));
        bench.interleave((ERROR, case), &mut trials, budget, |bench, trial| round(bench, trial, case))?;
        drop(trials);
        // A second start of a server is more than a quick run has time for.
        if !bench.options.quick {
            for setup in bench.setups(OWN_SHARE, server, SMALL, |subject| subject.name() == LINK_CODE)? {
                if let Err(why) = own_share(bench, server, setup) {
                    bench.cell(OWN_SHARE, case, LINK_CODE).fail(&why);
                }
            }
        }
    }
    Ok(())
}

/// Begins and ends with one error, in the leaf.
fn round(bench: &mut Bench, trial: &mut Trial, case: &str) -> Result<()> {
    let name = trial.subject.name();
    let (callee, hub) = (Edit::ChangeSignature(CALLEE), Edit::ChangeSignature(HUB));
    trial.measure(&[Edit::Fix(LEAF)], Some(LEAF), bench.cell(CLEAN, case, name))?;
    trial.measure(&[callee], Some(CALLER), bench.cell(ELSEWHERE, case, name))?;
    if trial.subject.offers(Ability::WholeProject) {
        // Fix those callers, break every other module, and fix them all.
        for edit in [callee, hub, hub] {
            trial.measure(&[edit], None, bench.cell(WHOLE, case, name))?;
        }
    } else {
        trial.edit(&[callee])?;
    }
    trial.measure(&[Edit::Break(LEAF)], Some(LEAF), bench.cell(ERROR, case, name))
}

/// Reads Link Code's own account of its calls, from a start of its own so that logging slows no other figure.
fn own_share(bench: &mut Bench, server: Server, setup: Setup) -> Result<()> {
    const CALLS: usize = 20;
    bench.run.tick("the tool's own share")?;
    let mut command = setup.subject.prepare(&bench.environment, &setup.workspace)?;
    let (mut trial, mut answers) = (Trial::start(setup, command.env("LNK_CODE_LOG", "debug"))?, Cell::default());
    for _ in 0..CALLS {
        trial.measure(&[Edit::ChangeSignature(HUB)], None, &mut answers)?;
    }
    let shares = link_code::own_shares(&trial.session.client().map(McpClient::finish).unwrap_or_default())?;
    ensure!(shares.len() == CALLS + 1, "its debug log has the times of {} calls, not {}", shares.len(), CALLS + 1);
    let cell = bench.cell(OWN_SHARE, server.name(), LINK_CODE);
    cell.absorb(Cell { samples: Vec::new(), ..answers });
    // The first call started the server.
    for &share in &shares[1..] {
        cell.add(share);
    }
    Ok(())
}
