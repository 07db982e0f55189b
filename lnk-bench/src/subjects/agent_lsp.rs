//! agent-lsp, without its daemon, and told of every change.

use std::collections::HashMap;
use std::fs;
use std::process::Command;

use anyhow::{Context, Result};
use lnk_testkit::{Change, Findings, McpClient, Occurrence, Question};
use regex_lite::Regex;
use serde_json::{Value, json};

use super::{AGENT_LSP, Peer, Session, Subject, Workspace, one_file};
use crate::system::environment::Environment;
use crate::system::packages;

const VERSION: &str = "0.23.5";

pub(super) struct AgentLsp;

impl Subject for AgentLsp {
    fn name(&self) -> &'static str {
        AGENT_LSP
    }

    fn install(&self, environment: &Environment) -> Result<String> {
        packages::pip(environment, &environment.folder(AGENT_LSP)?, &[&format!("agent-lsp=={VERSION}")])?;
        Ok(VERSION.into())
    }

    fn prepare(&self, environment: &Environment, workspace: &Workspace) -> Result<Command> {
        // The program itself, since the package's Python launcher would add to its start.
        let pythons = fs::read_dir(environment.folder(AGENT_LSP)?.join("lib"))?.flatten();
        let mut programs = pythons.map(|python| python.path().join("site-packages/agent_lsp/bin/agent-lsp"));
        let program = programs.find(|program| program.exists()).context("the package holds no agent-lsp program")?;
        let mut command = workspace.command(environment, &program)?;
        command.arg(format!(
            "{}:{}",
            workspace.server.language().name(),
            workspace.server_command(environment)?.join(",")
        ));
        Ok(command)
    }

    fn start(&self, command: &mut Command, workspace: &Workspace) -> Result<Box<dyn Session>> {
        Ok(Box::new(Running { peer: Peer::start(command, workspace)?, has_server: false }))
    }
}

struct Running {
    peer: Peer,
    has_server: bool,
}

impl Running {
    fn file(&self, path: &str) -> Value {
        json!({"file_path": self.peer.workspace.absolute(path), "language_id": self.peer.workspace.server.language().name()})
    }

    fn locate(&self, tool: &str, at: &Occurrence) -> Result<Findings> {
        let mut arguments = self.file(&at.place.path);
        (arguments["line"], arguments["column"]) = (at.place.line.into(), at.column.into());
        let text = self.peer.text(tool, arguments)?;
        let rows = table(&text)?;
        let places =
            rows.iter().filter_map(|row| self.peer.workspace.place(row.get("FilePath")?, row.get("StartLine")?, 1));
        Ok(Findings::claimed(places, text.clone()))
    }
}

impl Session for Running {
    fn process_id(&self) -> u32 {
        self.peer.client.id()
    }

    fn client(&self) -> Option<&McpClient> {
        Some(&self.peer.client)
    }

    fn errors(&mut self, question: Question) -> Result<Findings> {
        let (peer, file) = (&self.peer, one_file(question)?);
        if !self.has_server {
            // With a `language_id` it would use its daemon, which is slower.
            peer.text("start_lsp", json!({"root_dir": peer.workspace.absolute("")}))?;
            self.has_server = true;
        } else if !question.changes.is_empty() {
            let event = |change: &Change| {
                let uri = format!("file://{}", peer.workspace.absolute(&change.path));
                json!({"uri": uri, "type": change.kind as u8})
            };
            peer.text(
                "did_change_watched_files",
                json!({"changes": question.changes.iter().map(event).collect::<Value>()}),
            )?;
        }
        peer.text("open_document", self.file(file))?;
        let text = peer.text("get_diagnostics", json!({"file_path": peer.workspace.absolute(file)}))?;
        let rows = table(&text)?;
        let errors = rows.iter().filter(|row| row.get("Severity") == Some(&"1"));
        let places = errors.filter_map(|row| peer.workspace.place(file, row.get("Range>Start>Line")?, 0));
        Ok(Findings::claimed(places, text.clone()))
    }

    fn definition(&mut self, used: &Occurrence) -> Result<Findings> {
        self.locate("go_to_definition", used)
    }

    fn references(&mut self, declared: &Occurrence) -> Result<Findings> {
        self.locate("find_references", declared)
    }
}

/// Reads its tables: a heading that ends in `{Name,...}`, then rows of fields between bars, quoted where they must be.
fn table(text: &str) -> Result<Vec<HashMap<&str, &str>>> {
    let field = Regex::new(r#"("(?:[^"\\]|\\.)*"|[^|]*)(?:\||$)"#)?;
    let (mut names, mut rows) = (Vec::new(), Vec::new());
    for line in text.lines() {
        if line.starts_with("##") {
            let list = line.rsplit_once('{').map_or("", |(_, list)| list.trim_end_matches('}'));
            names = list.split(',').map(|name| name.trim_matches('"')).collect();
        } else {
            let fields = field.captures_iter(line).filter_map(|field| Some(field.get(1)?.as_str().trim_matches('"')));
            rows.push(names.iter().copied().zip(fields).collect());
        }
    }
    Ok(rows)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_bar_inside_a_quoted_message_does_not_shift_the_columns() {
        let text = "## \"file:///a.py\" [1]{Code,Message,\"Range>Start>Line\",Severity}\nx|\"int | \\\"str\\\"\"|6|1";
        let rows = super::table(text).unwrap();
        assert_eq!((rows[0]["Range>Start>Line"], rows[0]["Severity"]), ("6", "1"));
    }
}
