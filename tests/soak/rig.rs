//! A folder for a project, and the tool on it.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};

use anyhow::{Context, Result};
use lnk_testkit::{EditLoop, Findings, Project, Server};
use serde_json::Value;
use tempfile::TempDir;

pub(crate) const BINARY: &str = env!("CARGO_BIN_EXE_lnk-link-code");

pub(crate) struct Rig {
    outer: TempDir,
    server: Server,
}

impl Rig {
    pub(crate) fn new(server: Server) -> Result<Rig> {
        Ok(Rig { outer: tempfile::tempdir()?, server })
    }

    pub(crate) fn files(&self) -> PathBuf {
        self.outer.path().join("files")
    }

    pub(crate) fn generate(&self, modules: usize) -> Result<Project> {
        Project::generate(self.files(), self.server.language(), modules)
    }

    /// `serve` with this server, behind the built-in sandbox as a host's prefix. `wrapper` runs it.
    pub(crate) fn serve(&self, wrapper: &[&str]) -> Command {
        let mut command = self.command(wrapper, "serve");
        command.arg("--programs-path").arg(std::env::var_os("PATH").unwrap_or_default());
        command.args(["--timeout", "240s", "--servers", &self.server.spec(false), "--", BINARY, "sandbox", "run"]);
        command
    }

    /// `mcp`, which starts its servers in the built-in sandbox itself.
    pub(crate) fn mcp(&self) -> Command {
        let mut command = self.command(&[], "mcp");
        command.arg("--no-service");
        command
    }

    /// `mcp` as a client of a background service that belongs to this rig alone.
    pub(crate) fn client(&self) -> Result<Command> {
        let spec: Value = serde_json::from_str(&self.server.spec(false))?;
        let (language, server) = spec.as_object().and_then(|it| it.iter().next()).context("a spec has a language")?;
        let configuration = self.outer.path().join("config.toml");
        fs::write(&configuration, format!("deadline = '240s'\nlanguages.{language}.command = {}", server["command"]))?;
        let mut command = self.command(&[], "mcp");
        command.arg("--config").arg(configuration).env_remove("CI");
        Ok(command)
    }

    pub(crate) fn service_id(&self) -> Result<Option<u32>> {
        let status: Value = serde_json::from_slice(&self.service(&["status", "--json"])?.stdout)?;
        Ok(status["services"][0]["pid"].as_u64().map(|id| id as u32))
    }

    pub(crate) fn service(&self, arguments: &[&str]) -> Result<Output> {
        Ok(Command::new(BINARY).arg("service").args(arguments).env("XDG_STATE_HOME", self.state()).output()?)
    }

    fn state(&self) -> PathBuf {
        self.outer.path().join("state")
    }

    fn command(&self, wrapper: &[&str], subcommand: &str) -> Command {
        let words = [wrapper, &[BINARY, subcommand, "--files"]].concat();
        let mut command = Command::new(words[0]);
        command.args(&words[1..]).arg(self.files()).env("XDG_CACHE_HOME", self.outer.path().join("cache"));
        command.env("XDG_STATE_HOME", self.state());
        command
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        let _ = self.service(&["stop"]);
    }
}

/// Makes one step of the edit loop, and asks nothing.
pub(crate) fn edit(project: &mut Project, seed: u64) -> Result<()> {
    EditLoop::new(seed, 1).run(project, |_| Ok(Findings::default())).map(drop)
}
