//! Has the harness edit a file and call Link Code, and checks that each answer reaches the model as it was sent.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use lnk_testkit::{Edit, Project, Saving, output_tail};
use serde_json::{Value, json};

use super::{Agent, Case};
use crate::harnesses::adapters::answers;
use crate::harnesses::mock_model::Call;
use crate::results::Metric;
use crate::scenarios::single::Bench;
use crate::scenarios::single::trial::{LEAF, Shape, judge, timed};
use crate::scenarios::single::with_harness::MESSAGE;
use crate::subjects::LINK_CODE;

const TURN: Metric = Metric::new(MESSAGE, "a turn that edits a file and asks for its errors", "ms");
const WHOLE: Metric = Metric::new(MESSAGE, "answers that reached the model whole", "bytes");

/// Enough uses of the hub that they fill the longest answer.
pub(super) const SHAPE: Shape = Shape { modules: 19, hub_calls: 11 };
const TURNS: usize = 10;

struct Delivery<'a, 'b> {
    bench: &'a mut Bench,
    case: &'a Case<'b>,
    agent: &'a mut Agent<'b>,
    tap: &'a Path,
}

pub(super) fn measure<'b>(bench: &mut Bench, case: &Case<'b>, agent: &mut Agent<'b>, project: Project, tap: &Path) {
    if let Err(why) = (Delivery { bench, case, agent, tap }).run(project) {
        bench.cell(TURN, &case.name, LINK_CODE).fail(&why);
    }
}

impl Delivery<'_, '_> {
    fn run(&mut self, mut project: Project) -> Result<()> {
        let leaf = project.language().path(LEAF);
        let file = project.root().join(&leaf);
        for turn in 0..=TURNS {
            self.bench.run.tick(&format!("turn {}", turn + 1))?;
            // The project learns of the edit, and the harness is left to make it.
            let before = fs::read_to_string(&file)?;
            project.edit(&[if turn % 2 == 0 { Edit::Fix(LEAF) } else { Edit::Break(LEAF) }], Saving::InPlace)?;
            let after = fs::read_to_string(&file)?;
            fs::write(&file, &before)?;
            let (old, new) = before.lines().zip(after.lines()).find(|(old, new)| old != new).context("no edit")?;

            let edit = self.case.harness.edit(&file, old, new);
            let question = json!({"file_path": leaf, "severity": "error"});
            let (time, text) = timed(|| self.ask(Some(edit), "diagnostics", question))?;
            ensure!(fs::read_to_string(&file)? == after, "the harness did not make the edit");
            let mut cell = crate::results::Cell::default();
            judge(&mut cell, time, project.errors(Some(&leaf)), answers::errors(&text)?, &format!("turn {}", turn + 1));
            if turn == 0 {
                // It waited for the server to load.
                cell.samples.clear();
            }
            self.bench.cell(TURN, &self.case.name, LINK_CODE).absorb(cell);
        }

        let hub = project.hub_occurrences().0.into_iter().next().context("the project has no hub")?;
        let uses = json!({"file_path": hub.place.path, "line": hub.place.line, "character": hub.column, "context": 5});
        let long = self.ask(None, "references", uses)?;
        ensure!(long.contains("</untrusted") && long.contains("offset"), "no full page came: {}", output_tail(&long));

        project.edit(&[Edit::Break(LEAF)], Saving::InPlace)?;
        // The bench sets up no server for Kotlin.
        fs::write(project.root().join("Unchecked.kt"), "fun main() {}\n")?;
        let gap = self.ask(None, "diagnostics", json!({}))?;
        ensure!(gap.starts_with("Incomplete:") && gap.contains("</untrusted"), "no gap came: {}", output_tail(&gap));
        Ok(())
    }

    /// One turn. Counts whether the answer reached the model whole, and returns it as it was sent.
    fn ask(&mut self, edit: Option<Call>, tool: &str, arguments: Value) -> Result<String> {
        let calls = edit.into_iter().chain([self.case.harness.call(tool, arguments)]).collect();
        let result = self.agent.turn(calls)?.results.pop().unwrap_or_default();
        let sent = answers::sent(self.tap)?.pop();
        fs::write(self.tap, "")?;
        let sent = sent.with_context(|| format!("the harness did not call {tool}: {}", output_tail(&result)))?;
        let cell = self.bench.cell(WHOLE, &self.case.name, LINK_CODE);
        if self.case.harness.tool_text(&result).is_some_and(|got| got.contains(&sent)) {
            cell.add(sent.len() as f64);
        } else {
            cell.add_wrong(format!("{tool} sent {} bytes, and the model got: …{}", sent.len(), output_tail(&result)));
        }
        Ok(sent)
    }
}
