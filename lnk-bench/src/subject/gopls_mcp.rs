//! `gopls mcp`, which has the server in its own process.

use std::collections::BTreeSet;
use std::process::Command;

use anyhow::Result;
use serde_json::json;

use super::{Ability, GOPLS_MCP, Peer, Session, Site, Subject};
use crate::edit_loop::Question;
use crate::environment::Environment;
use crate::findings::Findings;
use crate::mcp::McpClient;
use crate::project::Mention;
use crate::server::Server;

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

    fn prepare(&self, environment: &Environment, site: &Site) -> Result<Command> {
        let mut command = site.command(environment, &environment.find("gopls")?)?;
        command.arg("mcp");
        Ok(command)
    }

    fn start(&self, command: &mut Command, site: &Site) -> Result<Box<dyn Session>> {
        Ok(Box::new(Running(Peer::start(command, site)?)))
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
        let changed: BTreeSet<_> = question.changes.iter().map(|change| self.0.site.absolute(&change.path)).collect();
        let text = self.0.text("go_diagnostics", json!({"files": changed}))?;
        let (mut file, mut places) = ("", Vec::new());
        for line in text.lines() {
            if let Some((path, _)) = line.strip_prefix("File `").and_then(|rest| rest.split_once('`')) {
                file = path;
            } else if let Some((number, _)) = line.split_once(':').filter(|_| line.contains(": [Error] ")) {
                places.extend(self.0.site.place(file, number, 0));
            }
        }
        places.retain(|place| question.file.is_none_or(|file| file == place.path));
        Ok(Findings::claimed(places, text))
    }

    fn references(&mut self, declared: &Mention) -> Result<Findings> {
        let site = &self.0.site;
        let arguments = json!({"file": site.absolute(&declared.place.path), "symbol": declared.name});
        let text = self.0.text("go_symbol_references", arguments)?;
        let files = text.lines().filter_map(|line| line.strip_prefix("Located in the file: "));
        let lines =
            text.lines().filter_map(|line| line.strip_prefix("The reference is located on line ")?.split(',').next());
        Ok(Findings::claimed(files.zip(lines).filter_map(|(file, line)| site.place(file, line, 0)), text.clone()))
    }
}
