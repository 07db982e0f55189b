//! The tasks of the group `real`, and the running of their checks.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use serde::Deserialize;

use crate::system::environment::{Environment, output};
use crate::system::interrupt;

/// Printed by a check that reached its end, which code that merely exits does not.
const PASSED: &str = "the check passed";

#[derive(Deserialize)]
pub(super) struct Task {
    pub(super) name: String,
    pub(super) prompt: String,
    /// Python, which the model never sees.
    check: String,
    files: BTreeMap<String, String>,
}

pub(super) fn all() -> Result<Vec<Task>> {
    let mut tables: BTreeMap<String, Vec<Task>> = toml::from_str(include_str!("tasks.toml"))?;
    tables.remove("task").context("there are no tasks")
}

impl Task {
    pub(super) fn write(&self, root: &Path) -> Result<()> {
        fs::create_dir_all(root)?;
        fs::write(root.join("pyproject.toml"), "[tool.pyright]\n")?;
        for (name, text) in &self.files {
            fs::write(root.join(name), text)?;
        }
        Ok(())
    }

    pub(super) fn is_solved(&self, environment: &Environment, root: &Path) -> Result<bool> {
        let printed = run(environment, root, &self.check);
        interrupt::check()?;
        Ok(printed.is_ok_and(|printed| printed.contains(PASSED)))
    }
}

/// Fails where no check could pass.
pub(super) fn try_checker(environment: &Environment) -> Result<()> {
    let root = environment.new_folder()?;
    fs::write(root.join("empty.py"), "")?;
    run(environment, &root, "import ast, empty").map(drop).context("Python cannot run in Link Code's sandbox")
}

/// A check runs code that a model wrote, so it does that in Link Code's sandbox, and for a limited time.
fn run(environment: &Environment, root: &Path, check: &str) -> Result<String> {
    let python = environment.find("python3")?.canonicalize()?;
    let mut command = environment.command(environment.link_code()?);
    command.current_dir(root).args(["sandbox", "run", "--read"]).arg(root);
    command.arg("--read").arg(python.ancestors().nth(2).context("Python has no folder of its own")?);
    let program = format!("import signal\nsignal.alarm(60)\n{check}\nprint({PASSED:?})");
    output(command.arg("--").arg(python).args(["-B", "-c", &program]))
}
