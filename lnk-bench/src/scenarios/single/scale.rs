//! The group `scale`: the edit loop as projects grow, and published projects beside their checker's command line.

use std::fs;
use std::time::Instant;

use anyhow::Result;
use lnk_testkit::{McpClient, Server};

use super::checker::Checker;
use super::edit_loop::run_in_lockstep;
use super::published::{self, Published};
use super::trial::{Budget, SMALL, judge, timed};
use super::{Bench, large_tree};
use crate::results::Metric;
use crate::subjects::{BARE_CLIENT, LINK_CODE, Subject, Workspace};
use crate::system::machine;

const GROWING: Metric = Metric::new("scale", "random edit to answer, as the project grows", "ms");
const FIRST: Metric = Metric::new("scale", "first whole-project answer on a published project", "ms");
pub(crate) const EDITED: Metric = Metric::new("scale", "edit to whole-project answer on a published project", "ms");
pub(crate) const CHECKER: &str = "checker";

pub(super) fn measure(bench: &mut Bench) -> Result<()> {
    let quick = bench.options.quick;
    for server in bench.servers() {
        for factor in if quick { [1, 10].as_slice() } else { &[1, 10, 100] } {
            let modules = factor * SMALL.modules;
            let case = format!("{}, {modules} modules", server.name());
            bench.run.announce(&format!("scale: {case}"))?;
            run_in_lockstep(
                bench,
                (GROWING, &case),
                server,
                &[LINK_CODE, BARE_CLIENT],
                modules,
                bench.budget(Budget::new(5, 40, 5)),
            )?;
        }
        if quick {
            continue;
        }
        if server == Server::Tsc {
            large_tree::measure(bench, server)?;
        }
        published::on_each(bench, EDITED, server, beside_checker)?;
    }
    Ok(())
}

/// Breaks and fixes one file. The truth is what the checker says of the same files.
fn beside_checker(
    bench: &mut Bench,
    link: &dyn Subject,
    project: &Published,
    workspace: &Workspace,
    case: &str,
) -> Result<()> {
    let mut checker = Checker::new(&bench.environment, workspace)?;
    let mut command = link.prepare(&bench.environment, workspace)?;
    let (checker_time, truth) = timed(|| checker.errors())?;
    bench.cell(FIRST, case, CHECKER).add_time(checker_time);
    let (time, (client, answer)) = timed(|| {
        let client = McpClient::spawn(&mut command)?;
        client.errors(None).map(|answer| (client, answer))
    })?;
    judge(bench.cell(FIRST, case, LINK_CODE), time, truth, answer, "the first question");

    let file = workspace.root.join(project.edited);
    let original = fs::read_to_string(&file)?;
    let (budget, start) = (Budget::new(1, 5, 15), Instant::now());
    for round in (0..).take_while(|&round| budget.allows(round, start.elapsed())) {
        // A comment keeps each text new, so that no cache has seen it before.
        let fixed = format!("{original}\n{} round {round}\n", project.comment);
        for (text, step) in [(format!("{fixed}{}", project.mistake), "broke"), (fixed, "fixed")] {
            bench.run.tick(&format!("round {}", round + 1))?;
            machine::wait_until_idle();
            fs::write(&file, text)?;
            let (time, answer) = timed(|| client.errors(None))?;
            machine::wait_until_idle();
            let (checker_time, truth) = timed(|| checker.errors())?;
            bench.cell(EDITED, case, CHECKER).add_time(checker_time);
            judge(bench.cell(EDITED, case, LINK_CODE), time, truth, answer, &format!("{step} {}", project.edited));
        }
    }
    Ok(fs::write(&file, original)?)
}
