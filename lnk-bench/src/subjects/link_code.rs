//! Link Code, as `lnk-link-code mcp` with its built-in sandbox.

use std::process::Command;

use anyhow::Result;
use lnk_testkit::{Findings, McpClient, Occurrence, Question, Server};
use serde_json::{Value, json};

use super::{Ability, LINK_CODE, QUIET_RULE, Session, Subject, Workspace};
use crate::system::environment::Environment;

pub(crate) struct LinkCode {
    /// Whether the server's dialect is turned off.
    pub(crate) quiet: bool,
}

impl Subject for LinkCode {
    fn name(&self) -> &'static str {
        if self.quiet { QUIET_RULE } else { LINK_CODE }
    }

    fn is_peer(&self) -> bool {
        false
    }

    fn runs_on(&self, _: Server) -> bool {
        true
    }

    fn offers(&self, _: Ability) -> bool {
        true
    }

    fn install(&self, environment: &Environment) -> Result<String> {
        environment.version_of(environment.link_code()?)
    }

    fn prepare(&self, environment: &Environment, workspace: &Workspace) -> Result<Command> {
        // A JSON list of strings is also a TOML one.
        let (language, server) =
            (workspace.server.language().name(), Value::from(workspace.server_command(environment)?));
        let dialect = if self.quiet { "dialect = \"quiet\"\n" } else { "" };
        let configuration = format!("deadline = \"270s\"\n\n[languages.{language}]\ncommand = {server}\n{dialect}");
        workspace.write("config/lnk-code/config.toml", configuration)?;
        let mut command = workspace.command(environment, environment.link_code()?)?;
        // With no background service, its servers are in its own process tree, where the bench measures and ends them.
        command.arg("mcp").arg("--files").arg(&workspace.root).env("CI", "1");
        Ok(command)
    }

    fn start(&self, command: &mut Command, _: &Workspace) -> Result<Box<dyn Session>> {
        Ok(Box::new(McpClient::spawn(command)?))
    }
}

impl Session for McpClient {
    fn process_id(&self) -> u32 {
        self.id()
    }

    fn client(&self) -> Option<&McpClient> {
        Some(self)
    }

    fn errors(&mut self, question: Question) -> Result<Findings> {
        McpClient::errors(self, question.file)
    }

    fn definition(&mut self, used: &Occurrence) -> Result<Findings> {
        self.all_pages("definition", position(used), "places")
    }

    fn references(&mut self, declared: &Occurrence) -> Result<Findings> {
        self.all_pages("references", position(declared), "places")
    }
}

fn position(at: &Occurrence) -> Value {
    json!({"file_path": at.place.path, "line": at.place.line, "character": at.column})
}

/// For each call in a debug log, the milliseconds that Link Code did not spend waiting on its server.
pub(crate) fn own_shares(log: &str) -> Result<Vec<f64>> {
    let line = regex_lite::Regex::new(r"diagnostics: total ([0-9.]+) ms.*waiting ([0-9.]+) ms")?;
    let share = |times: regex_lite::Captures| Some(times[1].parse::<f64>().ok()? - times[2].parse::<f64>().ok()?);
    Ok(line.captures_iter(log).filter_map(share).collect())
}
