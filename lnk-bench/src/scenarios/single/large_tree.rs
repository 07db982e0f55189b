//! Part of the group `scale`: a question about one file, in a tree of very many.

use std::fs;

use anyhow::Result;
use lnk_testkit::{Edit, Server};

use super::Bench;
use super::trial::{LEAF, SMALL, Setup};
use crate::results::Metric;
use crate::subjects::LINK_CODE;
use crate::system::machine::Processes;

pub(crate) const ONE_FILE: Metric = Metric::new("scale", "edit to one-file answer, in a tree of many files", "ms");
pub(crate) const MEMORY: Metric = Metric::new("scale", "own memory, in a tree of many files", "MB");
pub(crate) const FEW: &str = "100 files";
pub(crate) const MANY: &str = "100,000 files";

pub(super) fn measure(bench: &mut Bench, server: Server) -> Result<()> {
    let mut trials = Vec::new();
    for (case, files) in [(FEW, 100), (MANY, 100_000)] {
        bench.run.announce(&format!("scale: one file among {case}"))?;
        let mut setups = bench.setups(ONE_FILE, server, SMALL, |subject| subject.name() == LINK_CODE)?;
        for setup in &mut setups {
            setup.loads_whole = false;
            fill(bench, setup, files)?;
        }
        // Leaves nothing for the kernel to write back while calls are timed.
        nix::unistd::sync();
        trials.extend(bench.trials(ONE_FILE, case, setups)?.into_iter().map(|trial| (case, trial)));
    }
    for edit in [Edit::Fix(LEAF), Edit::Break(LEAF)].repeat(50) {
        bench.run.tick("editing")?;
        trials.retain_mut(|(case, trial)| {
            let cell = bench.cell(ONE_FILE, case, LINK_CODE);
            trial.measure(&[edit], Some(LEAF), cell).map_err(|why| cell.fail(&why)).is_ok()
        });
    }
    for (case, trial) in trials {
        bench.cell(MEMORY, case, LINK_CODE).add(Processes::list().megabytes(&[trial.session.process_id()]));
    }
    Ok(())
}

/// Adds source files, a hundred to a folder, that the build leaves out. So the server's work stays the same, and
/// only the tool's tracking of changes grows.
fn fill(bench: &Bench, setup: &Setup, files: usize) -> Result<()> {
    let extension = setup.project.language().extensions()[0];
    for number in 0..files - SMALL.modules {
        let folder = setup.workspace.root.join(format!("more/a{}/b{}", number / 10_000, number / 100));
        if number % 100 == 0 {
            bench.run.tick(&format!("writing file {number}"))?;
            fs::create_dir_all(&folder)?;
        }
        fs::write(folder.join(format!("f{number}.{extension}")), "")?;
    }
    Ok(())
}
