//! The peer cclsp, whose answers are read from its text.

use std::process::Command;

use anyhow::Result;
use lnk_testkit::{Findings, McpClient, Occurrence, Question};
use regex_lite::Regex;
use serde_json::json;

use super::{CCLSP, Peer, Session, Subject, Workspace, one_file};
use crate::system::environment::Environment;
use crate::system::packages;

const VERSION: &str = "0.7.0";

pub(super) struct Cclsp;

impl Subject for Cclsp {
    fn name(&self) -> &'static str {
        CCLSP
    }

    fn install(&self, environment: &Environment) -> Result<String> {
        packages::npm(environment, &environment.folder(CCLSP)?, CCLSP, VERSION)?;
        Ok(VERSION.into())
    }

    fn prepare(&self, environment: &Environment, workspace: &Workspace) -> Result<Command> {
        let (extensions, server) = (workspace.server.language().extensions(), workspace.server_command(environment)?);
        let servers = json!({"servers": [{"extensions": extensions, "command": server, "rootDir": workspace.root.to_string_lossy()}]});
        let mut command =
            workspace.command(environment, &environment.folder(CCLSP)?.join("node_modules/.bin/cclsp"))?;
        command.env("CCLSP_CONFIG_PATH", workspace.write("cclsp.json", servers.to_string())?);
        Ok(command)
    }

    fn start(&self, command: &mut Command, workspace: &Workspace) -> Result<Box<dyn Session>> {
        Ok(Box::new(Running(Peer::start(command, workspace)?)))
    }
}

struct Running(Peer);

impl Running {
    /// It takes a name and a file, and no position.
    fn locate(&self, tool: &str, at: &Occurrence) -> Result<Findings> {
        let workspace = &self.0.workspace;
        let text =
            self.0.text(tool, json!({"file_path": workspace.absolute(&at.place.path), "symbol_name": at.name}))?;
        let place = Regex::new(r"(?m)^(/.*):(\d+):\d+$")?;
        Ok(Findings::claimed(
            place.captures_iter(&text).filter_map(|it| workspace.place(&it[1], &it[2], 1)),
            text.clone(),
        ))
    }
}

impl Session for Running {
    fn process_id(&self) -> u32 {
        self.0.client.id()
    }

    fn client(&self) -> Option<&McpClient> {
        Some(&self.0.client)
    }

    fn errors(&mut self, question: Question) -> Result<Findings> {
        let (workspace, file) = (&self.0.workspace, one_file(question)?);
        let text = self.0.text("get_diagnostics", json!({"file_path": workspace.absolute(file)}))?;
        let error = Regex::new(r"(?s)• Error.*?Location: Line (\d+)")?;
        Ok(Findings::claimed(
            error.captures_iter(&text).filter_map(|it| workspace.place(file, &it[1], 1)),
            text.clone(),
        ))
    }

    fn definition(&mut self, used: &Occurrence) -> Result<Findings> {
        self.locate("find_definition", used)
    }

    fn references(&mut self, declared: &Occurrence) -> Result<Findings> {
        self.locate("find_references", declared)
    }
}
