//! Anthropic's Messages API.

use serde_json::{Value, json};

use super::{Api, FINAL_TEXT, Reply, events, items, json_response, text_of};
use crate::harnesses::network::http::Response;

pub(super) const MESSAGES: Api = Api { path: "/v1/messages", result, reply };

fn result(request: &Value, id: &str) -> Option<String> {
    let mut blocks = items(&request["messages"]).rev().flat_map(|message| items(&message["content"]));
    blocks.find(|block| block["tool_use_id"] == id).map(|block| text_of(&block["content"]))
}

fn reply(&Reply { id, call, request }: &Reply) -> Response {
    let (whole, empty, delta, stop_reason) = match call {
        Some(call) => (
            json!({"type": "tool_use", "id": id, "name": call.name, "input": call.input}),
            json!({"type": "tool_use", "id": id, "name": call.name, "input": {}}),
            json!({"type": "input_json_delta", "partial_json": call.input.to_string()}),
            "tool_use",
        ),
        None => (
            json!({"type": "text", "text": FINAL_TEXT}),
            json!({"type": "text", "text": ""}),
            json!({"type": "text_delta", "text": FINAL_TEXT}),
            "end_turn",
        ),
    };
    let message = |content: &[Value], stop_reason: Option<&str>| {
        json!({
            "id": format!("msg_{id}"), "type": "message", "role": "assistant", "model": request["model"],
            "content": content, "stop_reason": stop_reason, "usage": {"input_tokens": 1, "output_tokens": 1},
        })
    };
    if request["stream"] != true {
        return json_response(&message(&[whole], Some(stop_reason)));
    }
    events(&[
        json!({"type": "message_start", "message": message(&[], None)}),
        json!({"type": "content_block_start", "index": 0, "content_block": empty}),
        json!({"type": "content_block_delta", "index": 0, "delta": delta}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": {"output_tokens": 1}}),
        json!({"type": "message_stop"}),
    ])
}
