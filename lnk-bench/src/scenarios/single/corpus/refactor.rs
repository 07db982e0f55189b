//! Seeded searches, renames and moves. No use may be missed. A diff that Link Code calls `verified` must apply, and
//! leave the project no worse.

use std::collections::BTreeSet;
use std::time::Instant;

use anyhow::Result;
use lnk_testkit::Place;
use serde_json::{Value, json};

use super::changes::{Function, Seeder, moved, rename_declaration};
use super::oracle::Truth;
use super::session::{Session, Verdict};
use super::{MOVE, RENAME, USES};
use crate::results::Metric;

const RENAMES: usize = 5;

/// Inside `.git`, it is no change to the project.
const DIFF: &str = ".git/refactor.diff";

pub(super) fn measure(session: &mut Session, seeder: &mut Seeder) -> Result<()> {
    seeder.rng.shuffle(&mut seeder.functions);
    for function in seeder.functions.iter().take(RENAMES) {
        let (file, line, name) = (function.file, function.line, &function.name);
        let arguments = json!({"file_path": file, "line": line, "symbol": name, "new_name": format!("{name}2")});
        judge_references(session, function)?;
        judge(session, RENAME, "rename", arguments)?;
    }
    let movable: BTreeSet<&str> =
        seeder.functions.iter().filter(|function| function.kind.can_move).map(|function| function.file).collect();
    if let Some(file) = seeder.rng.choice(movable) {
        judge(session, MOVE, "move", json!({"file_path": file, "new_path": moved(file)}))?;
    }
    Ok(())
}

/// Once nothing declares the name, the project's commands must fail only where `references` said that it is used.
fn judge_references(session: &mut Session, function: &Function) -> Result<()> {
    let mut arguments = json!({"file_path": function.file, "line": function.line, "symbol": function.name});
    let (step, start) = (format!("references {arguments}"), Instant::now());
    let mut listed = Vec::new();
    let text = loop {
        arguments["offset"] = listed.len().into();
        let answer = session.client.call("references", arguments.clone())?;
        let Some(places) = answer.data["places"].as_array().filter(|_| answer.data["complete"] == true) else {
            session.count(USES, &step, Verdict::Incomplete, &answer.text);
            return Ok(());
        };
        let place =
            |it: &Value| Place::new(it["path"].as_str().unwrap_or_default(), it["line"].as_u64().unwrap_or(0) as u32);
        listed.extend(places.iter().map(place));
        if places.is_empty() || answer.data["total"] == listed.len() {
            break answer.text;
        }
    };
    let (time, checkout) = (start.elapsed(), session.checkout);
    let Some(change) = rename_declaration(function) else { return Ok(()) };
    checkout.shell.run(&change.script)?;
    let truth = Truth::ask(checkout)?.since(&session.untouched);
    checkout.restore()?;
    let missed = truth.places_naming(&function.name).into_iter().filter(|place| !listed.contains(place));
    let missed: Vec<String> = missed.map(Place::to_string).collect();
    let verdict =
        if missed.is_empty() { Verdict::Right(time) } else { Verdict::Wrong(format!("missed {}", missed.join(", "))) };
    session.count(USES, &step, verdict, &text);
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
