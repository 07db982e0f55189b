//! A bare LSP client, with no sandbox and no MCP, that is told exactly what changed.
//!
//! Its time is the server's own, and so a lower bound for any tool. Flags and results call it `floor`.

mod connection;
mod diagnostics;

use std::collections::{BTreeMap, BTreeSet};
use std::process::Command;

use anyhow::Result;
use lnk_testkit::{Findings, McpClient, Occurrence, Place, Question, Server};
use serde_json::{Value, json};

use self::connection::{Connection, first_line, list};
use super::{Ability, BARE_CLIENT, Session, Subject, Workspace};
use crate::system::environment::Environment;

const REFERENCES: &str = "textDocument/references";

pub(crate) struct BareClient;

impl Subject for BareClient {
    fn name(&self) -> &'static str {
        BARE_CLIENT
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

    fn install(&self, _: &Environment) -> Result<String> {
        Ok(env!("CARGO_PKG_VERSION").into())
    }

    fn prepare(&self, environment: &Environment, workspace: &Workspace) -> Result<Command> {
        let mut command = workspace.command(environment, &environment.find(workspace.server.program())?)?;
        command.args(&workspace.server.command()[1..]).env("CARGO_TARGET_DIR", workspace.scratch.join("target"));
        if workspace.server == Server::Jdtls {
            command
                .arg("-data")
                .arg(workspace.scratch.join("data"))
                .arg("-configuration")
                .arg(workspace.scratch.join("eclipse"));
        }
        Ok(command)
    }

    fn start(&self, command: &mut Command, workspace: &Workspace) -> Result<Box<dyn Session>> {
        Ok(Box::new(BareSession::start(command, workspace)?))
    }
}

pub(crate) struct BareSession {
    server: Server,
    lsp: Connection,
}

impl BareSession {
    pub(crate) fn start(command: &mut Command, workspace: &Workspace) -> Result<BareSession> {
        let server = workspace.server;
        let (options, settings) = diagnostics::configuration(server);
        let mut lsp = Connection::spawn(command, &workspace.root, server.language(), settings)?;
        let capabilities = json!({
            "workspace": {
                "configuration": true,
                "workspaceFolders": true,
                "didChangeWatchedFiles": {"dynamicRegistration": true, "relativePatternSupport": true},
            },
            "textDocument": {
                "publishDiagnostics": {"versionSupport": true},
                "diagnostic": {"dynamicRegistration": true},
                "documentSymbol": {"hierarchicalDocumentSymbolSupport": true},
            },
            "window": {"workDoneProgress": true},
            "experimental": {"serverStatusNotification": true},
        });
        let folder = lsp.folder();
        let hello = json!({
            "processId": null, "rootUri": folder["uri"], "workspaceFolders": [folder],
            "capabilities": capabilities, "initializationOptions": options,
        });
        lsp.request("initialize", hello)?;
        lsp.notify("initialized", json!({}))?;
        Ok(BareSession { server, lsp })
    }

    /// The file's tree of LSP `DocumentSymbol`s.
    pub(crate) fn outline(&mut self, path: &str) -> Result<Value> {
        self.lsp.open(path)?;
        self.lsp.request("textDocument/documentSymbol", self.lsp.document(path))
    }

    /// The references with each file searched again alone. rust-analyzer's own list may hold, for any file, what it
    /// found by reading that file as a part of another target.
    pub(crate) fn true_references(&mut self, declared: &Occurrence) -> Result<BTreeSet<Place>> {
        if self.server != Server::RustAnalyzer {
            let mut places = self.references(declared)?.places;
            if self.server == Server::Ty {
                // It leaves out the entry in `__all__`, which pyright lists.
                let text = std::fs::read_to_string(self.lsp.root.join(&declared.place.path))?;
                let mut list = (1..).zip(text.lines()).skip_while(|(_, line)| !line.starts_with("__all__"));
                let is_entry = |line: &str| line.contains(&format!("\"{}\"", declared.name));
                let entry = list.find(|(_, line)| is_entry(line) || line.contains(']'));
                let entry = entry.filter(|(_, line)| is_entry(line));
                places.extend(entry.map(|(number, _)| Place::new(&declared.place.path, number)));
            }
            return Ok(places);
        }
        let reply = self.ask_at(REFERENCES, declared)?;
        let mut places = BTreeSet::new();
        for (path, start) in
            BTreeMap::from_iter(list(&reply).map(|it| (self.lsp.path(&it["uri"]), &it["range"]["start"])))
        {
            let mut params = self.lsp.document(&path);
            params["position"] = start.clone();
            let highlights = self.lsp.request("textDocument/documentHighlight", params)?;
            // With a trait, the uses of its items are highlighted too.
            let text = std::fs::read_to_string(self.lsp.root.join(&path))?;
            let lines: Vec<&str> = text.lines().collect();
            let has_name = |line: &u32| {
                lines.get(*line as usize - 1).is_some_and(|line| line.contains(&declared.name) || line.contains("Self"))
            };
            let found = list(&highlights).filter_map(|highlight| first_line(&highlight["range"])).filter(has_name);
            places.extend(found.map(|line| Place::new(&path, line)));
        }
        Ok(places)
    }

    fn ask_at(&mut self, method: &str, at: &Occurrence) -> Result<Value> {
        self.lsp.open(&at.place.path)?;
        let mut params = self.lsp.document(&at.place.path);
        params["position"] = json!({"line": at.place.line - 1, "character": at.column - 1});
        if method == REFERENCES {
            params["context"] = json!({"includeDeclaration": true});
        }
        self.lsp.request(method, params)
    }

    fn locate(&mut self, method: &str, at: &Occurrence) -> Result<Findings> {
        let reply = self.ask_at(method, at)?;
        let locations = if reply.is_object() { json!([reply]) } else { reply };
        let place =
            |location: &Value| Some(Place::new(self.lsp.path(&location["uri"]), first_line(&location["range"])?));
        Ok(Findings::claimed(list(&locations).filter_map(place), String::new()))
    }
}

impl Session for BareSession {
    fn process_id(&self) -> u32 {
        self.lsp.process.id()
    }

    fn client(&self) -> Option<&McpClient> {
        None
    }

    fn errors(&mut self, question: Question) -> Result<Findings> {
        let errors = diagnostics::check(self.server, &mut self.lsp, question)?;
        let mut findings = Findings::claimed(errors, String::new());
        findings.confirmed = true;
        Ok(findings)
    }

    fn definition(&mut self, used: &Occurrence) -> Result<Findings> {
        self.locate("textDocument/definition", used)
    }

    fn references(&mut self, declared: &Occurrence) -> Result<Findings> {
        self.locate(REFERENCES, declared)
    }
}
