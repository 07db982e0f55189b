//! Answers a server's own requests, as a client that offers nothing but the configured settings.

use lsp_server::ErrorCode;
use serde_json::{Value, json};

use super::initialize::workspace_folder;
use super::json::{items, string};
use super::method;
use super::state::State;
use crate::base::limits;

/// The result, or the error object.
pub(super) fn answer(state: &mut State, method: &str, params: &Value) -> Result<Value, Value> {
    let refusal = |code: ErrorCode, message: &str| Err(json!({"code": code as i32, "message": message}));
    Ok(match method {
        method::CONFIGURATION if items(&params["items"]).len() > limits::SETTINGS_PER_REQUEST => {
            return refusal(ErrorCode::InvalidParams, "too many items");
        }
        method::CONFIGURATION => items(&params["items"])
            .iter()
            .map(|item| section(&state.settings, string(&item["section"])).clone())
            .collect(),
        method::REGISTER => {
            for registration in items(&params["registrations"]) {
                for folder in state.watchers.register(registration) {
                    state.note_watched(folder);
                }
            }
            Value::Null
        }
        method::UNREGISTER => {
            // The protocol spells it so.
            for registration in items(&params["unregisterations"]) {
                state.watchers.unregister(string(&registration["id"]));
            }
            Value::Null
        }
        method::WORKSPACE_FOLDERS => json!([workspace_folder(&state.root)]),
        method::APPLY_EDIT => json!({"applied": false, "failureReason": "this client applies no edits"}),
        method::SHOW_DOCUMENT => json!({"success": false}),
        method::CREATE_PROGRESS | method::SHOW_MESSAGE_REQUEST => Value::Null,
        _ if method.ends_with("/refresh") => Value::Null,
        _ => return refusal(ErrorCode::MethodNotFound, "not offered"),
    })
}

fn section<'a>(settings: &'a Value, dotted: &str) -> &'a Value {
    dotted.split('.').filter(|key| !key.is_empty()).fold(settings, |inner, key| &inner[key])
}
