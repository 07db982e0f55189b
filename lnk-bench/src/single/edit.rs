//! The group `edit`: from an edit on disk to the answer, in a small project.

use anyhow::{Result, ensure};

use super::Bench;
use super::rig::{Budget, LEAF, Rig, SMALL, Setup};
use crate::mcp::McpClient;
use crate::project::{Edit, HUB};
use crate::results::{Cell, Metric};
use crate::server::Server;
use crate::subject::{Ability, LINK_CODE, link_code};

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
        let mut rigs = bench.rigs(ERROR, case, setups)?;
        let budget = bench.budget(Budget::new(2, 30, 6));
        bench.take_turns((ERROR, case), &mut rigs, budget, |bench, rig| round(bench, rig, case))?;
        drop(rigs);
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
fn round(bench: &mut Bench, rig: &mut Rig, case: &str) -> Result<()> {
    let name = rig.subject.name();
    let (callee, hub) = (Edit::ChangeSignature(CALLEE), Edit::ChangeSignature(HUB));
    rig.measure(&[Edit::Fix(LEAF)], Some(LEAF), bench.cell(CLEAN, case, name))?;
    rig.measure(&[callee], Some(CALLER), bench.cell(ELSEWHERE, case, name))?;
    if rig.subject.offers(Ability::WholeProject) {
        // Mend those callers, break every other module, and mend them all.
        [callee, hub, hub]
            .into_iter()
            .try_for_each(|edit| rig.measure(&[edit], None, bench.cell(WHOLE, case, name)))?;
    } else {
        rig.edit(&[callee])?;
    }
    rig.measure(&[Edit::Break(LEAF)], Some(LEAF), bench.cell(ERROR, case, name))
}

/// Reads Link Code's own account of its calls, from a start of its own so that logging slows no other figure.
fn own_share(bench: &mut Bench, server: Server, setup: Setup) -> Result<()> {
    const CALLS: usize = 20;
    bench.run.tick("the tool's own share")?;
    let mut command = setup.subject.prepare(&bench.environment, &setup.site)?;
    let (mut rig, mut answers) = (Rig::start(setup, command.env("LNK_CODE_LOG", "debug"))?, Cell::default());
    (0..CALLS).try_for_each(|_| rig.measure(&[Edit::ChangeSignature(HUB)], None, &mut answers))?;
    let shares = link_code::own_shares(&rig.session.client().map(McpClient::finish).unwrap_or_default())?;
    ensure!(shares.len() == CALLS + 1, "its debug log has the times of {} calls, not {}", shares.len(), CALLS + 1);
    let cell = bench.cell(OWN_SHARE, server.name(), LINK_CODE);
    cell.absorb(Cell { samples: Vec::new(), ..answers });
    // The first call started the server.
    shares[1..].iter().for_each(|&share| cell.add(share));
    Ok(())
}
