//! Claude Code, as `claude -p` with lines of JSON in and out.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use lnk_testkit::one_line;
use serde_json::{Value, json};

use super::program::Program;
use super::{Chat, Harness, Launch, SERVER, installed_version};
use crate::harnesses::mock_model::Call;
use crate::system::environment::Environment;
use crate::system::packages;

const VERSION: &str = "2.1.358";

pub(crate) struct ClaudeCode;

impl ClaudeCode {
    /// It may edit the project, use the MCP server and run exactly these commands. Anything else is refused.
    pub(crate) fn command(launch: &Launch, commands: &[&str]) -> Result<Command> {
        let servers = launch.write("mcp.json", &json!({"mcpServers": launch.servers()}).to_string())?;
        let commands = commands.iter().map(|command| format!(",Bash({command})")).collect::<String>();
        let mut command = launch.command(&program(&launch.installed)?)?;
        command.args(["-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose"]);
        command.args(["--permission-mode", "acceptEdits", "--allowedTools", &format!("mcp__{SERVER}{commands}")]);
        // Otherwise it reads a CLAUDE.md in every folder above the project, and the user's home is one of them.
        command.args(["--setting-sources", "user", "--strict-mcp-config", "--mcp-config"]).arg(servers);
        command.env("CLAUDE_CONFIG_DIR", &launch.folder).env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1");
        command.env("CLAUDE_CODE_TMPDIR", launch.folder.join("tmp")).env("ANTHROPIC_API_KEY", &launch.access.key);
        command.envs(launch.local_url().map(|url| ("ANTHROPIC_BASE_URL", url)));
        Ok(command)
    }

    pub(crate) fn run(command: &mut Command) -> Result<Box<dyn Chat>> {
        Ok(Box::new(Running(Program::spawn(command)?)))
    }
}

impl Harness for ClaudeCode {
    fn name(&self) -> &'static str {
        "claude-code"
    }

    fn adapter_version(&self) -> u32 {
        1
    }

    fn install(&self, environment: &Environment, folder: &Path) -> Result<String> {
        let package = packages::npm(environment, folder, "@anthropic-ai/claude-code", VERSION)?;
        program(folder)?;
        installed_version(&package)
    }

    fn start(&self, launch: &Launch) -> Result<Box<dyn Chat>> {
        ClaudeCode::run(&mut ClaudeCode::command(launch, &[])?)
    }

    fn load(&self, tools: &[&str]) -> Vec<Call> {
        let names: Vec<_> = tools.iter().map(|tool| full_name(tool)).collect();
        let input =
            |names: &[String]| json!({"query": format!("select:{}", names.join(",")), "max_results": names.len()});
        // One search for 65 tools loaded only 64.
        names.chunks(32).map(|names| Call { name: "ToolSearch".into(), input: input(names) }).collect()
    }

    fn edit(&self, file: &Path, old: &str, new: &str) -> Call {
        let input = json!({"file_path": file.to_string_lossy(), "old_string": old, "new_string": new});
        Call { name: "Edit".into(), input }
    }

    fn call(&self, tool: &str, arguments: Value) -> Call {
        Call { name: full_name(tool), input: arguments }
    }

    fn tool_text(&self, result: &str) -> Option<String> {
        Some(result.into())
    }
}

fn full_name(tool: &str) -> String {
    format!("mcp__{SERVER}__{tool}")
}

/// The package's install script would copy it out of this machine's own package, and the bench runs no such script.
fn program(installed: &Path) -> Result<PathBuf> {
    let packages = fs::read_dir(installed.join("node_modules/@anthropic-ai"))?.flatten();
    let mut programs = packages.map(|package| package.path().join("claude"));
    programs.find(|program| program.is_file()).context("Claude Code has no build for this kind of machine")
}

struct Running(Program);

impl Chat for Running {
    fn send(&mut self, message: &str) -> Result<()> {
        self.0.send(&json!({"type": "user", "message": {"role": "user", "content": message}}))?;
        let end = self.0.wait_for(|line| line["type"] == "result")?;
        let why = end["result"].as_str().or(end["subtype"].as_str()).unwrap_or_default();
        ensure!(end["is_error"] == false, "the turn failed: {}", one_line(why, 500));
        Ok(())
    }
}
