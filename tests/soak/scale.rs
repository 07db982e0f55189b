//! The tool's own time and memory on a project, and on one of ten times the files.

use anyhow::{Result, ensure};
use lnk_bench::{McpClient, Server};
use serde_json::json;

use crate::processes::Usage;
use crate::rig::{Rig, edit};

const EDITS: u64 = 10;

pub(crate) fn run(server: Server, files: usize, seed: u64) -> Result<String> {
    let (usual, tenfold) = (measure(server, files, seed)?, measure(server, 10 * files, seed)?);
    let time = tenfold.ticks as f64 / usual.ticks.max(1) as f64;
    let memory = tenfold.peak_memory as f64 / usual.peak_memory as f64;
    let figures = format!(
        "{} files against {files}: {time:.1} times the processor time, {memory:.1} times the peak memory ({} MiB)",
        10 * files,
        tenfold.peak_memory / 1024,
    );
    // Sorting and caches make a little more than ten the best that can be had. A square would give a hundred.
    ensure!(time < 15.0 && memory < 10.0, "{figures}");
    Ok(figures)
}

/// A first check, then checks after edits, then the uses of a function that every file calls.
fn measure(server: Server, files: usize, seed: u64) -> Result<Usage> {
    let rig = Rig::new(server)?;
    let mut project = rig.generate(files)?;
    let client = McpClient::spawn(&mut rig.serve(&[]))?;
    for step in 0..=EDITS {
        // The first page only: reading every page asks again for each.
        let answer = client.call("diagnostics", json!({"severity": "error"}))?;
        let is_right =
            answer.data["complete"] == true && (answer.data["total"] == 0) == project.errors(None).is_empty();
        ensure!(is_right, "{}", answer.text);
        edit(&mut project, seed + step)?;
    }
    let name = if server == Server::Gopls { "Step0" } else { "step0" };
    let uses = client.call("references", json!({"symbol": name}))?;
    ensure!(uses.data["total"].as_u64() > Some(files as u64 / 2), "{}", uses.text);
    Usage::of(client.id())
}
