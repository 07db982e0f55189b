//! Runs a language's command-line checker, whose errors are the truth about a published project.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use lnk_testkit::{Place, Server, output_tail};
use regex_lite::Regex;

use crate::subjects::Workspace;
use crate::system::environment::Environment;
use crate::system::interrupt;

pub(super) struct Checker {
    command: Command,
    /// Captures the path and the line of an error.
    error: Regex,
    root: PathBuf,
}

impl Checker {
    pub(super) fn new(environment: &Environment, workspace: &Workspace) -> Result<Checker> {
        const COLONS: &str = r"(?m)^\s*(\S.*?):(\d+):\d+(?::| -) error";
        const BRACKETS: &str = r"(?m)^(\S.*?)\((\d+),\d+\): error";
        let (program, arguments, error): (_, &[&str], _) = match workspace.server {
            // All targets, since that is what rust-analyzer checks.
            Server::RustAnalyzer => (
                environment.find("cargo")?,
                &["check", "--all-targets", "--keep-going", "--message-format=short"],
                COLONS,
            ),
            Server::Pyright => (environment.find("pyright")?, &[], COLONS),
            Server::Ty => (environment.find("ty")?, &["check", "--output-format=concise"], COLONS),
            Server::Tsc => (environment.find("tsc")?, &["--pretty", "false"], BRACKETS),
            Server::TypescriptLanguageServer => (typescript_5(environment)?, &["--pretty", "false"], BRACKETS),
            other => bail!("the bench knows no command-line checker for {}", other.name()),
        };
        let mut command = workspace.command(environment, &program)?;
        command.args(arguments).env("CARGO_TARGET_DIR", workspace.scratch.join("checker")).stdin(Stdio::null());
        Ok(Checker { command, error: Regex::new(error)?, root: workspace.root.clone() })
    }

    pub(super) fn errors(&mut self) -> Result<BTreeSet<Place>> {
        interrupt::check()?;
        let output = self.command.output().context("cannot start the checker")?;
        let text = String::from_utf8_lossy(&output.stdout) + String::from_utf8_lossy(&output.stderr);
        let place = |error: regex_lite::Captures| {
            let path = Path::new(&error[1]);
            Some(Place::new(path.strip_prefix(&self.root).unwrap_or(path).to_string_lossy(), error[2].parse().ok()?))
        };
        let errors: BTreeSet<_> = self.error.captures_iter(&text).filter_map(place).collect();
        ensure!(output.status.success() || !errors.is_empty(), "the checker failed: {}", output_tail(&text));
        Ok(errors)
    }
}

/// The compiler that typescript-language-server itself would load: the one installed beside it.
fn typescript_5(environment: &Environment) -> Result<PathBuf> {
    let server = environment.find(Server::TypescriptLanguageServer.program())?.canonicalize()?;
    let mut candidates = server.ancestors().map(|folder| folder.join("node_modules/typescript/bin/tsc"));
    candidates.find(|tsc| tsc.exists()).context("no TypeScript is installed beside typescript-language-server")
}
