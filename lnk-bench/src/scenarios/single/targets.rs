//! The group `targets`: navigation on published projects, by the names that an agent would use.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, anyhow};
use lnk_testkit::{McpClient, Place, Question};
use serde::Deserialize;
use serde_json::json;

use super::Bench;
use super::checker::Checker;
use super::declarations::{self, Declaration};
use super::published::{self, Published};
use super::trial::{judge, timed};
use crate::results::Metric;
use crate::subjects::bare_client::{BareClient, BareSession};
use crate::subjects::{BARE_CLIENT, LINK_CODE, Session, Subject, Workspace};
use crate::system::environment::output;
use crate::system::machine;

pub(crate) const BY_NAME: Metric = Metric::new("targets", "definition of 100 declarations by qualified name", "ms");
pub(crate) const REFERENCES: Metric = Metric::new("targets", "warm references", "ms");
pub(crate) const RENAME: Metric =
    Metric::new("targets", "ten renames that leave the checker's errors as they were", "ms");

const REFERENCE_ROUNDS: usize = 4;

pub(super) fn measure(bench: &mut Bench) -> Result<()> {
    for server in bench.servers() {
        if bench.options.quick {
            bench.cell(BY_NAME, server.name(), LINK_CODE).skip(&anyhow!("--quick fetches no published project"));
        } else {
            published::on_each(bench, BY_NAME, server, on_project)?;
        }
    }
    Ok(())
}

fn on_project(
    bench: &mut Bench,
    link: &dyn Subject,
    project: &Published,
    workspace: &Workspace,
    case: &str,
) -> Result<()> {
    bench.run.tick("listing declarations")?;
    let (sources, bare_workspace) = (
        project.sources(&workspace.root),
        Workspace { scratch: workspace.scratch.join(BARE_CLIENT), ..workspace.clone() },
    );
    let mut bare = BareSession::start(&mut BareClient.prepare(&bench.environment, &bare_workspace)?, &bare_workspace)?;
    bare.errors(Question::new(None, &sources, &[]))?;
    let mut declarations = declarations::list(&mut bare, workspace.server.language(), &sources)?;
    fastrand::Rng::with_seed(bench.options.seed).shuffle(&mut declarations);

    let mut client = McpClient::spawn(&mut link.prepare(&bench.environment, workspace)?)?;
    // The bare client's server has checked the whole project too, which warms it.
    McpClient::errors(&client, None)?;
    by_name(bench, &client, &declarations, case)?;
    if let Err(why) = references(bench, &mut client, &mut bare, &declarations, case) {
        bench.cell(REFERENCES, case, LINK_CODE).fail(&why);
    }
    drop(bare);
    if let Err(why) = renames(bench, &client, &declarations, workspace, case) {
        bench.cell(RENAME, case, LINK_CODE).fail(&why);
    }
    Ok(())
}

/// Right is an answer with the declaration in it, or with one of its overloads. A refusal counts as incomplete.
fn by_name(bench: &mut Bench, client: &McpClient, declarations: &[Declaration], case: &str) -> Result<()> {
    for Declaration { qualified, at, .. } in declarations.iter().take(100) {
        bench.run.tick(qualified)?;
        let (time, answer) = timed(|| client.call("definition", json!({"symbol": qualified})))?;
        let places = Vec::<Place>::deserialize(&answer.data["places"]).unwrap_or_default();
        let mut overloads =
            declarations.iter().filter(|it| it.qualified == *qualified && it.at.place.path == at.place.path);
        let (cell, example) =
            (bench.cell(BY_NAME, case, LINK_CODE), format!("{qualified} is at {}: {}", at.place, answer.text));
        if overloads.any(|overload| places.contains(&overload.at.place)) {
            cell.add_time(time);
        } else if answer.is_error || answer.data["complete"] == false {
            cell.add_incomplete(example);
        } else {
            cell.add_wrong(example);
        }
    }
    Ok(())
}

/// The truth is what the server tells the bare client. Each side has been asked the same question once before.
fn references(
    bench: &mut Bench,
    client: &mut McpClient,
    bare: &mut BareSession,
    declarations: &[Declaration],
    case: &str,
) -> Result<()> {
    let sample: Vec<_> = declarations.iter().filter(|it| it.is_top_level).take(30).collect();
    let mut truths = Vec::new();
    for Declaration { qualified, at, .. } in &sample {
        bench.run.tick(qualified)?;
        truths.push(bare.true_references(at)?);
        client.references(at)?;
    }
    machine::wait_until_idle();
    for round in 0..REFERENCE_ROUNDS {
        for (Declaration { qualified, at, .. }, truth) in sample.iter().zip(&truths) {
            // A server is still tidying up after its reply, which slows whoever goes second.
            let (bare_time, time, answer);
            if round % 2 == 0 {
                (bare_time, _) = timed(|| bare.references(at))?;
                (time, answer) = timed(|| client.references(at))?;
            } else {
                (time, answer) = timed(|| client.references(at))?;
                (bare_time, _) = timed(|| bare.references(at))?;
            }
            // The bare client's time counts even where its one request falls short: it is the server's own.
            bench.cell(REFERENCES, case, BARE_CLIENT).add_time(bare_time);
            let question = format!("references to {qualified}");
            judge(bench.cell(REFERENCES, case, LINK_CODE), time, truth.clone(), answer, &question);
        }
    }
    Ok(())
}

/// Applies ten renames, one on top of the other. Only if the checker then objects are they undone to find which.
fn renames(
    bench: &mut Bench,
    client: &McpClient,
    declarations: &[Declaration],
    workspace: &Workspace,
    case: &str,
) -> Result<()> {
    let mut checker = Checker::new(&bench.environment, workspace)?;
    let before = checker.errors()?;
    let (mut names, mut applied) = (BTreeSet::new(), Vec::new());
    let distinct = declarations.iter().filter(|it| it.is_top_level && names.insert(&it.at.name));
    for Declaration { qualified, at, .. } in distinct.take(20) {
        bench.run.tick(&format!("renaming {qualified}"))?;
        // By line and name, since an earlier rename may have moved the column.
        let (Place { path, line, .. }, new_name) = (&at.place, format!("{}9", at.name));
        let arguments = json!({"file_path": path, "line": line, "symbol": at.name, "new_name": new_name});
        let (time, answer) = timed(|| client.call("rename", arguments))?;
        if answer.is_error || answer.data["complete"] == false {
            bench.cell(RENAME, case, LINK_CODE).add_incomplete(format!("{qualified}: {}", answer.text));
            continue;
        }
        let patch = workspace.scratch.join(format!("rename{}.diff", applied.len()));
        fs::write(&patch, answer.data["diff"].as_str().context("the answer of rename has no diff")?)?;
        match git_apply(bench, workspace, &patch, &[]) {
            Ok(()) => applied.push((qualified, patch, time)),
            Err(why) => bench.cell(RENAME, case, LINK_CODE).add_wrong(format!("{qualified}: {why:#}")),
        }
        if applied.len() == 10 {
            break;
        }
    }
    let mut after = checker.errors()?;
    for (qualified, patch, time) in applied.into_iter().rev() {
        if after != before {
            git_apply(bench, workspace, &patch, &["--reverse"])?;
            let with_it = std::mem::replace(&mut after, checker.errors()?);
            if let Some(place) = with_it.symmetric_difference(&after).next() {
                bench
                    .cell(RENAME, case, LINK_CODE)
                    .add_wrong(format!("renaming {qualified} changed the errors at {place}"));
                continue;
            }
        }
        bench.cell(RENAME, case, LINK_CODE).add_time(time);
    }
    Ok(())
}

fn git_apply(bench: &Bench, workspace: &Workspace, patch: &Path, options: &[&str]) -> Result<()> {
    let mut git = workspace.command(&bench.environment, &bench.environment.find("git")?)?;
    // Inside another repository, git would read the diff's paths from that one's top.
    git.envs(workspace.root.parent().map(|parent| ("GIT_CEILING_DIRECTORIES", parent)));
    output(git.arg("apply").args(options).arg(patch)).map(drop)
}
