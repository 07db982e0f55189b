//! Serena, with its plain tools instead of its REPL, on the same servers as everyone else.

use std::fs;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use lnk_testkit::{Findings, Language, McpClient, Occurrence, Place, Question, Server, one_line};
use regex_lite::Regex;
use serde_json::{Value, json};

use super::{Peer, SERENA, Session, Subject, Workspace, one_file};
use crate::system::environment::Environment;
use crate::system::packages;

const VERSION: &str = "2.1.0";

pub(super) struct Serena;

impl Subject for Serena {
    fn name(&self) -> &'static str {
        SERENA
    }

    fn install(&self, environment: &Environment) -> Result<String> {
        packages::pip(environment, &environment.folder(SERENA)?, &[&format!("serena-agent=={VERSION}")])?;
        Ok(VERSION.into())
    }

    fn prepare(&self, environment: &Environment, workspace: &Workspace) -> Result<Command> {
        ensure!(
            workspace.server != Server::Jdtls,
            "it needs a Lombok jar to use this jdtls, and the bench installs none"
        );
        let language =
            if workspace.server.language() == Language::C { "cpp" } else { workspace.server.language().name() };
        let root = workspace.root.to_string_lossy();
        // JSON is YAML.
        let settings = json!({
            "projects": [], "web_dashboard": false, "agent_interface": "tools",
            "trusted_project_path_patterns": [root],
            "ls_specific_settings": {language: {"ls_path": workspace.server_command(environment)?[0]}},
        });
        workspace.write("serena/serena_config.yml", settings.to_string())?;
        fs::create_dir_all(workspace.root.join(".serena"))?;
        let project = json!({"project_name": "sample", "language_servers": [language]});
        fs::write(workspace.root.join(".serena/project.yml"), project.to_string())?;
        let mut command = workspace.command(environment, &environment.folder(SERENA)?.join("bin/serena"))?;
        command.args([
            "start-mcp-server",
            "--context",
            "claude-code",
            "--enable-web-dashboard",
            "false",
            "--project",
            &root,
        ]);
        command.env("SERENA_HOME", workspace.scratch.join("serena")).env("SERENA_USAGE_REPORTING", "false");
        Ok(command)
    }

    fn start(&self, command: &mut Command, workspace: &Workspace) -> Result<Box<dyn Session>> {
        Ok(Box::new(Running(Peer::start(command, workspace)?)))
    }
}

struct Running(Peer);

impl Running {
    fn json(&self, tool: &str, arguments: Value) -> Result<(Value, String)> {
        let text = self.0.text(tool, arguments)?;
        let json = serde_json::from_str(&text).with_context(|| format!("{tool} answered: {}", one_line(&text, 300)))?;
        Ok((json, text))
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
        let file = one_file(question)?;
        let (json, text) = self.json("get_diagnostics_for_file", json!({"relative_path": file, "min_severity": 1}))?;
        let lines = grouped(&json[file]["Error"]).map(|error| error["range"]["start"]["line"].to_string());
        Ok(Findings::claimed(lines.filter_map(|line| self.0.workspace.place(file, &line, 0)), text))
    }

    fn definition(&mut self, used: &Occurrence) -> Result<Findings> {
        // The pattern must match once, and the question is about a file's first use.
        let regex = format!(r"\A.*?({})\(", used.name);
        let (json, text) = self.json("find_declaration", json!({"relative_path": used.place.path, "regex": regex}))?;
        let (path, line) = (json["relative_path"].as_str(), json["body_location"]["start_line"].to_string());
        Ok(Findings::claimed(path.and_then(|path| self.0.workspace.place(path, &line, 0)), text))
    }

    fn references(&mut self, declared: &Occurrence) -> Result<Findings> {
        let arguments = json!({"name_path": declared.name, "relative_path": declared.place.path});
        let (json, text) = self.json("find_referencing_symbols", arguments)?;
        let marked_line = Regex::new(r"(?m)^\s*>\s*(\d+):")?;
        let mut places: Vec<Place> = Vec::new();
        for (path, kinds) in json.as_object().into_iter().flatten() {
            let excerpts = grouped(kinds).filter_map(|reference| reference["content_around_reference"].as_str());
            places.extend(
                excerpts.filter_map(|excerpt| self.0.workspace.place(path, &marked_line.captures(excerpt)?[1], 0)),
            );
        }
        Ok(Findings::claimed(places, text))
    }
}

/// The items of an object whose values are lists.
fn grouped(groups: &Value) -> impl Iterator<Item = &Value> {
    groups.as_object().into_iter().flat_map(|groups| groups.values()).filter_map(Value::as_array).flatten()
}
