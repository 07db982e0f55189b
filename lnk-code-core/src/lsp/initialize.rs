//! The `initialize` exchange: what we tell a server about ourselves, and what it says of itself.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::json::{items, merge, string};
use super::{Connection, method, uri};
use crate::base::deadline::Outcome;
use crate::base::text::inline;

/// A kind of request that a server may offer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Feature {
    Definition,
    References,
    Implementations,
    Callers,
    Outline,
    SymbolSearch,
    Hover,
    Rename,
    MoveFiles,
    QuickFixes,
}

impl Feature {
    /// Where a server announces it, as a JSON pointer into its capabilities.
    pub(crate) fn capability(self) -> &'static str {
        match self {
            Feature::Definition => "/definitionProvider",
            Feature::References => "/referencesProvider",
            Feature::Implementations => "/implementationProvider",
            Feature::Callers => "/callHierarchyProvider",
            Feature::Outline => "/documentSymbolProvider",
            Feature::SymbolSearch => "/workspaceSymbolProvider",
            Feature::Hover => "/hoverProvider",
            Feature::Rename => "/renameProvider",
            Feature::MoveFiles => "/workspace/fileOperations/willRename",
            Feature::QuickFixes => "/codeActionProvider",
        }
    }
}

/// What an adapter adds to `initialize`. Each object is merged over what would be sent without it.
pub(crate) struct Initialization {
    pub(crate) options: Value,
    pub(crate) settings: Value,
    pub(crate) capabilities: Value,
    /// The workspace folder, if it is one above the project's root.
    pub(crate) folder: Option<PathBuf>,
    /// Not a part of the request: these are added to the server's command.
    pub(crate) arguments: Vec<String>,
}

impl Default for Initialization {
    fn default() -> Initialization {
        Initialization {
            options: json!({}),
            settings: json!({}),
            capabilities: json!({}),
            folder: None,
            arguments: Vec::new(),
        }
    }
}

/// A server's reply to `initialize`.
pub(crate) struct ServerInfo(Value);

impl ServerInfo {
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

impl<'a> Connection<'a> {
    pub(crate) fn initialize(&self, initialization: &Initialization) -> Outcome<&'a ServerInfo> {
        let folder = initialization.folder.as_deref().unwrap_or(&self.client.root);
        let mut params = json!({
            // A sandbox has its own PID namespace, and a server that cannot find its parent quits.
            "processId": null,
            "clientInfo": {"name": "lnk-link-code", "version": env!("CARGO_PKG_VERSION")},
            "rootUri": uri::from_path(folder),
            "workspaceFolders": [workspace_folder(folder)],
            "capabilities": capabilities(),
        });
        merge(&mut params["capabilities"], &initialization.capabilities);
        if has_keys(&initialization.options) {
            params["initializationOptions"] = initialization.options.clone();
        }
        let info = ServerInfo(self.request(method::INITIALIZE, params)?);
        // `offsetEncoding` is an older extension for the same purpose.
        let units = [&info.0["capabilities"]["positionEncoding"], &info.0["offsetEncoding"]];
        if let Some(unit) = units.into_iter().filter_map(Value::as_str).find(|&unit| unit != "utf-16") {
            return Err(self.kill(format!("chose to count columns in {}, not utf-16,", inline(unit))));
        }
        self.notify(method::INITIALIZED, json!({}));
        let settings = self.client.state().settings.clone();
        if has_keys(&settings) {
            self.notify(method::CONFIGURE, json!({"settings": settings}));
        }
        Ok(self.client.info.get_or_init(|| info))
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
            // No `fileOperations`: with `willRename`, a server may leave the edits out of a rename that moves files.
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
