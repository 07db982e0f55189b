//! The floor: a bare LSP client with no sandbox and no MCP, which is told exactly what changed.

mod connection;
mod recipes;

use std::path::Path;
use std::process::Command;

use anyhow::Result;
use serde_json::{Value, json};

use self::connection::{Connection, first_line, list};
use super::Session;
use crate::edit_loop::Question;
use crate::findings::{Findings, Place};
use crate::project::Mention;
use crate::server::Server;

pub(super) struct Floor {
    server: Server,
    lsp: Connection,
}

impl Floor {
    /// `command` runs the server's program, with no arguments yet. `scratch` is a folder that the server may write.
    pub(super) fn start(server: Server, mut command: Command, root: &Path, scratch: &Path) -> Result<Floor> {
        command.args(&server.command()[1..]).current_dir(root);
        if server == Server::Jdtls {
            command.arg("-data").arg(scratch.join("data")).arg("-configuration").arg(scratch.join("configuration"));
        }
        let (options, settings) = recipes::configuration(server);
        let mut lsp = Connection::spawn(&mut command, root, server.language(), settings)?;
        let capabilities = json!({
            "workspace": {
                "configuration": true,
                "workspaceFolders": true,
                "didChangeWatchedFiles": {"dynamicRegistration": true, "relativePatternSupport": true},
            },
            "textDocument": {"publishDiagnostics": {"versionSupport": true}, "diagnostic": {"dynamicRegistration": true}},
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
        Ok(Floor { server, lsp })
    }

    fn locate(&mut self, method: &str, at: &Mention) -> Result<Findings> {
        self.lsp.open(&at.place.path)?;
        let mut params = self.lsp.document(&at.place.path);
        params["position"] = json!({"line": at.place.line - 1, "character": at.column - 1});
        if method == "textDocument/references" {
            params["context"] = json!({"includeDeclaration": true});
        }
        let reply = self.lsp.request(method, params)?;
        let locations = if reply.is_object() { json!([reply]) } else { reply };
        let place =
            |location: &Value| Some(Place::new(self.lsp.path(&location["uri"]), first_line(&location["range"])?));
        Ok(Findings::claimed(list(&locations).filter_map(place), String::new()))
    }
}

impl Session for Floor {
    fn process_id(&self) -> u32 {
        self.lsp.process.id()
    }

    fn errors(&mut self, question: Question) -> Result<Findings> {
        let errors = recipes::check(self.server, &mut self.lsp, question)?;
        Ok(Findings { confirmed: true, ..Findings::claimed(errors, String::new()) })
    }

    fn definition(&mut self, used: &Mention) -> Result<Findings> {
        self.locate("textDocument/definition", used)
    }

    fn references(&mut self, declared: &Mention) -> Result<Findings> {
        self.locate("textDocument/references", declared)
    }
}
