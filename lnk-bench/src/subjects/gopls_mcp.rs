//! `gopls mcp`, which has the server in its own process.

use std::collections::BTreeSet;
use std::process::Command;

use anyhow::Result;
use lnk_testkit::{Findings, McpClient, Occurrence, Question, Server};
use serde_json::json;

use super::{Ability, GOPLS_MCP, Peer, Session, Subject, Workspace};
use crate::system::environment::Environment;

pub(super) struct GoplsMcp;

impl Subject for GoplsMcp {
    fn name(&self) -> &'static str {
        GOPLS_MCP
    }

    fn runs_on(&self, server: Server) -> bool {
        server == Server::Gopls
    }

    fn offers(&self, ability: Ability) -> bool {
        ability == Ability::WholeProject
    }

    /// It is the very gopls that the other subjects run.
    fn install(&self, environment: &Environment) -> Result<String> {
        environment.server_version(Server::Gopls)
    }

    fn prepare(&self, environment: &Environment, workspace: &Workspace) -> Result<Command> {
        let mut command = workspace.command(environment, &environment.find("gopls")?)?;
        command.arg("mcp");
        Ok(command)
    }

    fn start(&self, command: &mut Command, workspace: &Workspace) -> Result<Box<dyn Session>> {
        Ok(Box::new(Running(Peer::start(command, workspace)?)))
    }
}

struct Running(Peer);

impl Session for Running {
    fn process_id(&self) -> u32 {
        self.0.client.id()
    }

    fn client(&self) -> Option<&McpClient> {
        Some(&self.0.client)
    }

    /// It always reports on the whole project, but sees a change at once only in the files that are named.
    fn errors(&mut self, question: Question) -> Result<Findings> {
        let changed: BTreeSet<_> =
            question.changes.iter().map(|change| self.0.workspace.absolute(&change.path)).collect();
        let text = self.0.text("go_diagnostics", json!({"files": changed}))?;
        let (mut file, mut places) = ("", Vec::new());
        for line in text.lines() {
            if let Some((path, _)) = line.strip_prefix("File `").and_then(|rest| rest.split_once('`')) {
                file = path;
            } else if let Some((number, _)) = line.split_once(':').filter(|_| line.contains(": [Error] ")) {
                places.extend(self.0.workspace.place(file, number, 0));
            }
        }
        places.retain(|place| question.file.is_none_or(|file| file == place.path));
        Ok(Findings::claimed(places, text))
    }

    fn references(&mut self, declared: &Occurrence) -> Result<Findings> {
        let workspace = &self.0.workspace;
        let arguments = json!({"file": workspace.absolute(&declared.place.path), "symbol": declared.name});
        let text = self.0.text("go_symbol_references", arguments)?;
        let files = text.lines().filter_map(|line| line.strip_prefix("Located in the file: "));
        let lines =
            text.lines().filter_map(|line| line.strip_prefix("The reference is located on line ")?.split(',').next());
        Ok(Findings::claimed(files.zip(lines).filter_map(|(file, line)| workspace.place(file, line, 0)), text.clone()))
    }
}
