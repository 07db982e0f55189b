//! Google's Gemini API, whose path names the model.

use serde_json::{Value, json};

use super::{Api, FINAL_TEXT, Reply, items};
use crate::harnesses::network::http::{self, Response};

pub(super) const CONTENT: Api = Api { path: "/v1beta/models/gemini-2.5-pro:streamGenerateContent", result, reply };

fn result(request: &Value, id: &str) -> Option<String> {
    let parts = items(&request["contents"]).rev().flat_map(|content| items(&content["parts"]));
    let found = parts.map(|part| &part["functionResponse"]).find(|result| result["id"] == id)?;
    Some(found["response"]["output"].as_str().unwrap_or_default().into())
}

fn reply(&Reply { id, call, .. }: &Reply) -> Response {
    let part = match call {
        Some(call) => json!({"functionCall": {"id": id, "name": call.name, "args": call.input}}),
        None => json!({"text": FINAL_TEXT}),
    };
    let chunk = json!({"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]});
    http::respond("text/event-stream", format!("data: {chunk}\n\n"))
}
