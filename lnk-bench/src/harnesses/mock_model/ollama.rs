//! Ollama's API.

use serde_json::{Value, json};

use super::{Api, FINAL_TEXT, Reply, items, json_response, text_of};
use crate::harnesses::network::http::{self, Response};

pub(super) const CHAT: Api = Api { path: "/api/chat", result, reply };

/// What a client asks before it chats.
pub(super) fn describe(path: &str) -> Option<Value> {
    match path {
        "/api/tags" => Some(json!({"models": [{"name": "stand-in", "model": "stand-in"}]})),
        "/api/show" => Some(json!({"capabilities": ["completion", "tools"]})),
        _ => None,
    }
}

/// Clients give calls ids of their own, or none. So the result is the one that follows the model's last message.
fn result(request: &Value, _: &str) -> Option<String> {
    let mut since = items(&request["messages"]).rev().take_while(|message| message["role"] != "assistant");
    since.find(|message| message["role"] == "tool").map(|message| text_of(&message["content"]))
}

fn reply(&Reply { call, request, .. }: &Reply) -> Response {
    let message = match call {
        Some(call) => {
            let call = json!({"function": {"name": call.name, "arguments": call.input}});
            json!({"role": "assistant", "content": "", "tool_calls": [call]})
        }
        None => json!({"role": "assistant", "content": FINAL_TEXT}),
    };
    let whole = json!({"model": request["model"], "message": message, "done": true, "done_reason": "stop"});
    // Ollama streams unless it is told not to.
    if request["stream"] == false {
        json_response(&whole)
    } else {
        http::respond("application/x-ndjson", format!("{whole}\n"))
    }
}
