//! The group `start`: the time from spawning a tool to its first right answer, and its memory by then.

use std::process::Command;

use anyhow::Result;
use lnk_testkit::Question;
use serde_json::json;

use super::Bench;
use super::trial::{Budget, LEAF, SMALL, Setup, judge, timed};
use crate::results::Metric;
use crate::subjects::{LINK_CODE, QUIET_RULE, Session};
use crate::system::environment::output;
use crate::system::machine::Processes;

pub(crate) const INITIALIZE: Metric = Metric::new("start", "spawn to initialize", "ms");
pub(crate) const COLD: Metric = Metric::new("start", "first answer, cold", "ms");
const WARM: Metric = Metric::new("start", "first answer, warm", "ms");
pub(crate) const OWN_MEMORY: Metric = Metric::new("start", "own memory", "MB");
const TREE_MEMORY: Metric = Metric::new("start", "memory with its servers", "MB");
const TOOL_LIST: Metric = Metric::new("start", "size of tools/list", "bytes");
pub(crate) const SANDBOX: Metric = Metric::new("start", "what the sandbox adds to a start", "ms");

pub(super) fn measure(bench: &mut Bench) -> Result<()> {
    for server in bench.servers() {
        let case = server.name();
        bench.run.announce(&format!("start: {case}"))?;
        // The quiet rule changes when an answer comes, which the group `edit` shows, and nothing else here.
        let mut setups = bench.setups(COLD, server, SMALL, |subject| subject.name() != QUIET_RULE)?;
        setups.retain(|setup| {
            let prepared = setup.subject.prepare(&bench.environment, &setup.workspace);
            prepared.map_err(|why| bench.cell(COLD, case, setup.subject.name()).skip(&why)).is_ok()
        });
        let budget = bench.budget(Budget::new(1, 5, 4));
        bench.interleave((COLD, case), &mut setups, budget, |bench, setup| {
            *setup = bench.setup(setup.subject, server, SMALL)?;
            if let Some(cache) = &bench.file_cache {
                cache.empty()?;
            }
            first_answer(bench, setup, COLD)?;
            let session = first_answer(bench, setup, WARM)?;
            measure_size(bench, setup, session.as_ref())
        })?;
        let budget = bench.budget(Budget::new(1, 20, 1));
        bench.interleave((INITIALIZE, case), &mut setups, budget, |bench, setup| {
            let mut command = setup.subject.prepare(&bench.environment, &setup.workspace)?;
            let (time, _session) = timed(|| setup.subject.start(&mut command, &setup.workspace))?;
            bench.cell(INITIALIZE, case, setup.subject.name()).add_time(time);
            Ok(())
        })?;
    }
    if bench.installs.get(LINK_CODE) == Some(&None)
        && let Err(why) = sandbox_cost(bench)
    {
        bench.cell(SANDBOX, "true", LINK_CODE).fail(&why);
    }
    Ok(())
}

/// Starts the subject and asks once about a broken file: an agent would believe the first answer.
fn first_answer(bench: &mut Bench, setup: &Setup, metric: Metric) -> Result<Box<dyn Session>> {
    let Setup { subject, workspace, project, .. } = setup;
    let mut command = subject.prepare(&bench.environment, workspace)?;
    let (file, sources) = (project.language().path(LEAF), project.sources());
    let (time, (session, answer)) = timed(|| {
        let mut session = subject.start(&mut command, workspace)?;
        let answer = session.errors(Question::new(Some(&file), &sources, &[]))?;
        Ok((session, answer))
    })?;
    let cell = bench.cell(metric, workspace.server.name(), subject.name());
    judge(cell, time, project.errors(Some(&file)), answer, "the first question");
    Ok(session)
}

fn measure_size(bench: &mut Bench, setup: &Setup, session: &dyn Session) -> Result<()> {
    let (case, name, processes) = (setup.workspace.server.name(), setup.subject.name(), Processes::list());
    bench.cell(TREE_MEMORY, case, name).add(processes.megabytes(&processes.tree(session.process_id())));
    if let Some(client) = session.client() {
        bench.cell(OWN_MEMORY, case, name).add(processes.megabytes(&[client.id()]));
        let tools = client.request("tools/list", json!({}))?;
        bench.cell(TOOL_LIST, case, name).add(tools.to_string().len() as f64);
    }
    Ok(())
}

/// Runs `true` inside the sandbox and outside it, by turns.
fn sandbox_cost(bench: &mut Bench) -> Result<()> {
    let (environment, folder) = (&bench.environment, bench.environment.new_folder()?);
    let nothing = environment.find("true")?;
    let mut plain = environment.command(&nothing);
    let mut confined = environment.command(environment.link_code()?);
    confined.current_dir(&folder).args(["sandbox", "run", "--read"]).arg(&folder).arg("--").arg(&nothing);
    let time = |command: &mut Command| timed(|| output(command)).map(|(time, _)| time);
    for _ in 0..bench.budget(Budget::new(20, 20, 0)).most {
        let added = time(&mut confined)?.saturating_sub(time(&mut plain)?);
        bench.cell(SANDBOX, "true", LINK_CODE).add_time(added);
    }
    Ok(())
}
