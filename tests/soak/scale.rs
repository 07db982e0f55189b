//! The tool's own time and memory on a project, and on one of ten times the files.

use std::fs;

use anyhow::{Result, ensure};
use lnk_testkit::{Language, McpClient, Server};
use serde_json::{Value, json};

use crate::processes::Usage;
use crate::rig::Rig;

const ROUNDS: usize = 2;

pub(crate) fn run(server: Server, files: usize, _seed: u64) -> Result<String> {
    ensure!(server.language() == Language::Python, "this trial has a project in Python only");
    let (usual, tenfold) = (measure(server, files)?, measure(server, 10 * files)?);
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

/// Random edits would not be the same work at both sizes, so one edit breaks every file, and the next mends them.
fn measure(server: Server, files: usize) -> Result<Usage> {
    let rig = Rig::new(server)?;
    let write = |name: &str, text: &str| fs::write(rig.files().join(name), text);
    let declare = |parameters: &str| write("hub.py", &format!("def step({parameters}) -> int:\n    return 0\n"));
    fs::create_dir(rig.files())?;
    write("pyproject.toml", "")?;
    (0..files).try_for_each(|number| write(&format!("m{number}.py"), "import hub\n\nvalue = hub.step()\n"))?;
    let client = McpClient::spawn(&mut rig.serve(&[]))?;
    let count = |tool: &str, arguments: Value, expected: usize| {
        let answer = client.call(tool, arguments)?;
        ensure!(answer.data["complete"] == true && answer.data["total"] == expected, "{}", answer.text);
        Ok(())
    };
    for (parameters, errors) in [("", 0), ("x: int", files)].repeat(ROUNDS) {
        declare(parameters)?;
        count("diagnostics", json!({"severity": "error"}), errors)?;
        count("references", json!({"symbol": "step"}), files + 1)?;
    }
    Usage::of(client.id())
}
