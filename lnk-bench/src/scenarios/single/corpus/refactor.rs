//! Seeded renames and moves. A diff that Link Code calls `verified` must apply, and leave the project no worse.

use std::collections::BTreeSet;
use std::time::Instant;

use anyhow::Result;
use serde_json::{Value, json};

use super::changes::{Seeder, moved};
use super::oracle::Truth;
use super::session::{Session, Verdict};
use super::{MOVE, RENAME};
use crate::results::Metric;

const RENAMES: usize = 5;

/// Inside `.git`, it is no change to the project.
const DIFF: &str = ".git/refactor.diff";

pub(super) fn measure(session: &mut Session, seeder: &mut Seeder) -> Result<()> {
    seeder.rng.shuffle(&mut seeder.functions);
    for function in seeder.functions.iter().take(RENAMES) {
        let (file, line, name) = (function.file, function.line, &function.name);
        let arguments = json!({"file_path": file, "line": line, "symbol": name, "new_name": format!("{name}2")});
        judge(session, RENAME, "rename", arguments)?;
    }
    let movable: BTreeSet<&str> =
        seeder.functions.iter().filter(|function| function.kind.can_move).map(|function| function.file).collect();
    if let Some(file) = seeder.rng.choice(movable) {
        judge(session, MOVE, "move", json!({"file_path": file, "new_path": moved(file)}))?;
    }
    Ok(())
}

fn judge(session: &mut Session, metric: Metric, tool: &str, arguments: Value) -> Result<()> {
    let step = format!("{tool} {arguments}");
    let start = Instant::now();
    let answer = session.client.call(tool, arguments)?;
    let time = start.elapsed();
    let verdict = match answer.data["diff"].as_str() {
        Some(diff) if answer.data["verified"] == true => {
            harm(session, diff)?.map_or(Verdict::Right(time), Verdict::Wrong)
        }
        _ => Verdict::Incomplete,
    };
    session.count(metric, &step, verdict, &answer.text);
    Ok(())
}

/// What goes wrong when the diff is applied, if anything does.
fn harm(session: &Session, diff: &str) -> Result<Option<String>> {
    let checkout = session.checkout;
    std::fs::write(checkout.shell.root.join(DIFF), diff)?;
    if let Err(why) = checkout.shell.run(&format!("git apply {DIFF}")) {
        return Ok(Some(format!("the diff does not apply: {why:#}")));
    }
    let truth = Truth::ask(checkout)?;
    checkout.restore()?;
    if !truth.is_worse_than(&session.untouched) {
        return Ok(None);
    }
    Ok(truth.since(&session.untouched).mismatch(&BTreeSet::new(), None))
}
