//! What we tell a server about ourselves, and what it says of itself.

use std::path::Path;

use serde_json::{Value, json};

use super::Link;
use crate::call::Outcome;
use crate::lsp::types::{items, merge, string};
use crate::lsp::{method, uri};
use crate::text::inline;

/// What a dialect adds to the start of a session. Each is an object, merged over what would be sent without it.
pub(crate) struct Handshake {
    pub(crate) options: Value,
    pub(crate) settings: Value,
    pub(crate) capabilities: Value,
}

impl Default for Handshake {
    fn default() -> Handshake {
        Handshake { options: json!({}), settings: json!({}), capabilities: json!({}) }
    }
}

/// A server's reply to `initialize`.
pub(crate) struct Identity(Value);

impl Identity {
    pub(crate) fn name(&self) -> &str {
        string(&self.0["serverInfo"]["name"])
    }

    pub(crate) fn version(&self) -> &str {
        string(&self.0["serverInfo"]["version"])
    }

    pub(crate) fn offers(&self, pointer: &str) -> bool {
        self.0["capabilities"].pointer(pointer).is_some_and(|offer| !offer.is_null() && offer != false)
    }

    pub(crate) fn offers_command(&self, command: &str) -> bool {
        items(&self.0["capabilities"]["executeCommandProvider"]["commands"]).iter().any(|offered| offered == command)
    }
}

pub(crate) fn workspace_folder(root: &Path) -> Value {
    json!({"uri": uri::from_path(root), "name": root.file_name().unwrap_or_default().to_string_lossy()})
}

impl<'a> Link<'a> {
    pub(crate) fn initialize(&self, handshake: &Handshake) -> Outcome<&'a Identity> {
        let mut params = json!({
            // A sandbox has its own PID namespace, and a server that cannot find its parent quits.
            "processId": null,
            "clientInfo": {"name": "lnk-link-code", "version": env!("CARGO_PKG_VERSION")},
            "rootUri": uri::from_path(&self.server.root),
            "workspaceFolders": [workspace_folder(&self.server.root)],
            "capabilities": capabilities(),
        });
        merge(&mut params["capabilities"], &handshake.capabilities);
        for options in [self.server.process.options(), &handshake.options].into_iter().filter(|value| has_keys(value)) {
            merge(&mut params["initializationOptions"], options);
        }
        let identity = Identity(self.request(method::INITIALIZE, params)?);
        // clangd has a key of its own for this, and a flag that overrides what the client offers.
        let units = [&identity.0["capabilities"]["positionEncoding"], &identity.0["offsetEncoding"]];
        if let Some(unit) = units.into_iter().filter_map(Value::as_str).find(|&unit| unit != "utf-16") {
            return Err(self.condemn(format!("chose to count columns in {}, not utf-16,", inline(unit))));
        }
        self.notify(method::INITIALIZED, json!({}));
        let settings = self.server.state().settings.clone();
        if has_keys(&settings) {
            self.notify(method::CONFIGURE, json!({"settings": settings}));
        }
        Ok(self.server.identity.get_or_init(|| identity))
    }
}

fn has_keys(value: &Value) -> bool {
    value.as_object().is_some_and(|object| !object.is_empty())
}

fn capabilities() -> Value {
    let symbol_kinds = json!({"valueSet": (1..=26).collect::<Vec<u8>>()});
    json!({
        "general": {"positionEncodings": ["utf-16"]},
        "window": {"workDoneProgress": true},
        "experimental": {"serverStatusNotification": true},
        "workspace": {
            "configuration": true,
            "workspaceFolders": true,
            "didChangeWatchedFiles": {"dynamicRegistration": true, "relativePatternSupport": true},
            "symbol": {"symbolKind": symbol_kinds},
            // Edits are only ever shown as diffs, and a diff can move files.
            "workspaceEdit": {"documentChanges": true, "resourceOperations": ["create", "rename", "delete"]},
        },
        "textDocument": {
            "synchronization": {"didSave": true},
            "publishDiagnostics": {"versionSupport": true, "dataSupport": true, "relatedInformation": true},
            "diagnostic": {"relatedInformation": true, "dataSupport": true},
            "definition": {"linkSupport": true},
            "implementation": {"linkSupport": true},
            "declaration": {"linkSupport": true},
            "references": {},
            "documentHighlight": {},
            "callHierarchy": {},
            "rename": {},
            "hover": {"contentFormat": ["markdown", "plaintext"]},
            "documentSymbol": {"hierarchicalDocumentSymbolSupport": true, "symbolKind": symbol_kinds},
            "codeAction": {
                "codeActionLiteralSupport": {"codeActionKind": {"valueSet": ["quickfix"]}},
                "dataSupport": true,
                "resolveSupport": {"properties": ["edit"]},
            },
        },
    })
}
