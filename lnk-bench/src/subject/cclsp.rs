//! cclsp.

use std::process::Command;

use anyhow::Result;
use regex_lite::Regex;
use serde_json::json;

use super::{CCLSP, Peer, Session, Site, Subject, one_file};
use crate::edit_loop::Question;
use crate::environment::Environment;
use crate::findings::Findings;
use crate::install;
use crate::mcp::McpClient;
use crate::project::Mention;

const VERSION: &str = "0.7.0";

pub(super) struct Cclsp;

impl Subject for Cclsp {
    fn name(&self) -> &'static str {
        CCLSP
    }

    fn install(&self, environment: &Environment) -> Result<String> {
        install::npm(environment, &environment.folder(CCLSP)?, CCLSP, VERSION)?;
        Ok(VERSION.into())
    }

    fn prepare(&self, environment: &Environment, site: &Site) -> Result<Command> {
        let (extensions, server) = (site.server.language().extensions(), site.server_command(environment)?);
        let servers =
            json!({"servers": [{"extensions": extensions, "command": server, "rootDir": site.root.to_string_lossy()}]});
        let mut command = site.command(environment, &environment.folder(CCLSP)?.join("node_modules/.bin/cclsp"))?;
        command.env("CCLSP_CONFIG_PATH", site.write("cclsp.json", servers.to_string())?);
        Ok(command)
    }

    fn start(&self, command: &mut Command, site: &Site) -> Result<Box<dyn Session>> {
        Ok(Box::new(Running(Peer::start(command, site)?)))
    }
}

struct Running(Peer);

impl Running {
    /// It takes a name and a file, and no position.
    fn locate(&self, tool: &str, at: &Mention) -> Result<Findings> {
        let site = &self.0.site;
        let text = self.0.text(tool, json!({"file_path": site.absolute(&at.place.path), "symbol_name": at.name}))?;
        let place = Regex::new(r"(?m)^(/.*):(\d+):\d+$")?;
        Ok(Findings::claimed(place.captures_iter(&text).filter_map(|it| site.place(&it[1], &it[2], 1)), text.clone()))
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
        let (site, file) = (&self.0.site, one_file(question)?);
        let text = self.0.text("get_diagnostics", json!({"file_path": site.absolute(file)}))?;
        let error = Regex::new(r"(?s)• Error.*?Location: Line (\d+)")?;
        Ok(Findings::claimed(error.captures_iter(&text).filter_map(|it| site.place(file, &it[1], 1)), text.clone()))
    }

    fn definition(&mut self, used: &Mention) -> Result<Findings> {
        self.locate("find_definition", used)
    }

    fn references(&mut self, declared: &Mention) -> Result<Findings> {
        self.locate("find_references", declared)
    }
}
