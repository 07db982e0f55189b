//! Answers a server's own requests, as a client that offers nothing but the configured settings.

use serde_json::{Value, json};

use super::handshake::workspace_folder;
use super::state::State;
use crate::lsp::types::{items, string};
use crate::lsp::{method, uri};

/// `None` for a method that is not offered.
pub(super) fn answer(state: &mut State, method: &str, params: &Value) -> Option<Value> {
    Some(match method {
        method::CONFIGURATION => items(&params["items"])
            .iter()
            .map(|item| section(&state.settings, string(&item["section"])).clone())
            .collect(),
        method::REGISTER => {
            for registration in items(&params["registrations"]) {
                for watcher in items(&registration["registerOptions"]["watchers"]) {
                    let base = &watcher["globPattern"]["baseUri"];
                    if let Some(folder) = uri::to_path(string(base.get("uri").unwrap_or(base))) {
                        state.note_watched(folder);
                    }
                }
            }
            Value::Null
        }
        method::WORKSPACE_FOLDERS => json!([workspace_folder(&state.root)]),
        method::APPLY_EDIT => json!({"applied": false, "failureReason": "this client applies no edits"}),
        method::SHOW_DOCUMENT => json!({"success": false}),
        method::UNREGISTER | method::CREATE_PROGRESS | method::SHOW_MESSAGE_REQUEST => Value::Null,
        _ if method.ends_with("/refresh") => Value::Null,
        _ => return None,
    })
}

fn section<'a>(settings: &'a Value, dotted: &str) -> &'a Value {
    dotted.split('.').filter(|key| !key.is_empty()).fold(settings, |inner, key| &inner[key])
}
