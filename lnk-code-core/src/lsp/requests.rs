//! The protocol's standard requests, with typed parameters and results.

use std::path::Path;

use serde_json::{Value, json};

use super::json::{items, string};
use super::proto::{
    CallItem, IncomingCall, Location, QuickFix, Span, SymbolInfo, WorkspaceEdit, document, write_position,
};
use super::{Connection, Pending, Problem, method, uri};
use crate::base::deadline::{Outcome, unless_refused};
use crate::base::limits;
use crate::base::text::clip;
use crate::vfs::{Change, ChangeKind};

impl<'a> Connection<'a> {
    /// For the requests that take a position and give locations, such as `textDocument/definition`.
    pub(crate) fn locations(&self, method: &'static str, file: &Path, offset: usize) -> Outcome<Vec<Location>> {
        let mut params = self.position_params(file, offset)?;
        if method == method::REFERENCES {
            params["context"] = json!({"includeDeclaration": true});
        }
        Ok(Location::read_all(&self.request(method, params)?))
    }

    pub(crate) fn highlights(&self, file: &Path, offset: usize) -> Outcome<Vec<Span>> {
        let reply = self.request(method::HIGHLIGHT, self.position_params(file, offset)?)?;
        Ok(items(&reply).iter().map(|highlight| Span::read(&highlight["range"])).collect())
    }

    /// In Markdown.
    pub(crate) fn hover(&self, file: &Path, offset: usize) -> Outcome<String> {
        Ok(markdown(&self.request(method::HOVER, self.position_params(file, offset)?)?["contents"]))
    }

    pub(crate) fn document_symbols(&self, file: &Path) -> Outcome<Vec<SymbolInfo>> {
        Ok(SymbolInfo::read_all(&self.request(method::OUTLINE, json!({"textDocument": document(file)}))?))
    }

    pub(crate) fn workspace_symbols(&self, query: &str) -> Outcome<Vec<SymbolInfo>> {
        Ok(SymbolInfo::read_all(&self.request(method::SYMBOLS, json!({"query": query}))?))
    }

    pub(crate) fn prepare_call_hierarchy(&self, file: &Path, offset: usize) -> Outcome<Vec<CallItem>> {
        let reply = self.request(method::PREPARE_CALLS, self.position_params(file, offset)?)?;
        Ok(items(&reply).iter().filter_map(CallItem::read).collect())
    }

    pub(crate) fn incoming_calls(&self, callee: &CallItem) -> Outcome<Vec<IncomingCall>> {
        let reply = self.request(method::INCOMING_CALLS, json!({"item": callee.raw}))?;
        let read = |call: &Value| {
            let spans = items(&call["fromRanges"]).iter().map(Span::read).collect();
            Some(IncomingCall { from: CallItem::read(&call["from"])?, spans })
        };
        Ok(items(&reply).iter().filter_map(read).collect())
    }

    pub(crate) fn rename(&self, file: &Path, offset: usize, new_name: &str) -> Outcome<WorkspaceEdit> {
        let mut params = self.position_params(file, offset)?;
        params["newName"] = new_name.into();
        Ok(WorkspaceEdit::read(&self.request(method::RENAME, params)?))
    }

    pub(crate) fn will_rename_file(&self, from: &Path, to: &Path) -> Outcome<WorkspaceEdit> {
        let params = json!({"files": [{"oldUri": uri::from_path(from), "newUri": uri::from_path(to)}]});
        Ok(WorkspaceEdit::read(&self.request(method::WILL_RENAME_FILES, params)?))
    }

    /// The fixes for problems that share a span, the preferred ones first.
    pub(crate) fn quick_fixes(&self, file: &Path, span: Span, problems: &[&Problem]) -> Outcome<Vec<QuickFix>> {
        let diagnostics: Vec<Value> = problems.iter().map(|problem| problem.write()).collect();
        let context = json!({"diagnostics": diagnostics, "only": ["quickfix"], "triggerKind": 1});
        let params = json!({"textDocument": document(file), "range": span.write(), "context": context});
        let mut actions = items(&self.request(method::CODE_ACTION, params)?).to_vec();
        actions.sort_by_key(|action| action["isPreferred"] != true);
        let mut fixes = Vec::new();
        for action in actions {
            if !action["disabled"].is_null() || action["kind"].as_str().is_some_and(|it| !it.starts_with("quickfix")) {
                continue;
            }
            let title = clip(string(&action["title"]), limits::LINE_CHARS);
            let action = if action["edit"].is_null() && self.client.offers("/codeActionProvider/resolveProvider") {
                unless_refused(self.request(method::RESOLVE_CODE_ACTION, action))?.unwrap_or_default()
            } else {
                action
            };
            fixes.push(QuickFix { title, edit: WorkspaceEdit::read(&action["edit"]) });
        }
        Ok(fixes)
    }

    /// Sends `textDocument/diagnostic`.
    pub(crate) fn pull_diagnostics(&self, file: &Path) -> Pending<'a> {
        self.send(method::PULL, json!({"textDocument": document(file)}))
    }

    /// Updates the documents that are open, and reports every change with `workspace/didChangeWatchedFiles`.
    pub(crate) fn notify_changes(&self, changes: &[Change]) {
        let mut events = Vec::new();
        for change in changes {
            self.refresh(&change.path);
            let kind = match change.kind {
                ChangeKind::Created => lsp_types::FileChangeType::CREATED,
                ChangeKind::Changed => lsp_types::FileChangeType::CHANGED,
                ChangeKind::Deleted => lsp_types::FileChangeType::DELETED,
            };
            events.push(json!({"uri": uri::from_path(&change.path), "type": kind}));
        }
        self.notify(method::WATCHED, json!({"changes": events}));
    }

    fn position_params(&self, file: &Path, offset: usize) -> Outcome<Value> {
        let position = write_position(self.positions(file)?.position(offset));
        Ok(json!({"textDocument": document(file), "position": position}))
    }
}

/// The contents are a string, marked-up text, code with its language, or a list of those.
fn markdown(contents: &Value) -> String {
    match (contents, contents["language"].as_str()) {
        (Value::Array(parts), _) => parts.iter().map(markdown).collect::<Vec<_>>().join("\n\n"),
        (Value::String(text), _) => text.clone(),
        (_, Some(language)) => format!("```{language}\n{}\n```", string(&contents["value"])),
        (_, None) => string(&contents["value"]).to_owned(),
    }
}
