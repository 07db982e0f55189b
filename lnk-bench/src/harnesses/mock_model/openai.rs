//! OpenAI's Responses and Chat Completions APIs.

use serde_json::{Value, json};

use super::{Api, FINAL_TEXT, Reply, events, items, json_response, text_of};
use crate::harnesses::network::http::{self, Response};

pub(super) const RESPONSES: Api = Api { path: "/v1/responses", result: output, reply: response };
pub(super) const CHAT: Api = Api { path: "/v1/chat/completions", result: tool_message, reply: completion };

fn output(request: &Value, id: &str) -> Option<String> {
    items(&request["input"]).rev().filter(|item| item["call_id"] == id).find_map(|item| item.get("output")).map(text_of)
}

fn response(&Reply { id, call, request }: &Reply) -> Response {
    let item = match call {
        Some(call) if call.input.is_string() => {
            json!({"type": "custom_tool_call", "call_id": id, "name": call.name, "input": call.input})
        }
        Some(call) => {
            json!({"type": "function_call", "call_id": id, "name": call.name, "arguments": call.input.to_string()})
        }
        None => {
            json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": FINAL_TEXT}]})
        }
    };
    let id = format!("resp_{id}");
    let whole =
        json!({"id": id, "object": "response", "status": "completed", "model": request["model"], "output": [item]});
    if request["stream"] != true {
        return json_response(&whole);
    }
    events(&[
        json!({"type": "response.created", "response": {"id": id}}),
        json!({"type": "response.output_item.done", "output_index": 0, "item": item}),
        json!({"type": "response.completed", "response": whole}),
    ])
}

fn tool_message(request: &Value, id: &str) -> Option<String> {
    items(&request["messages"])
        .rfind(|message| message["tool_call_id"] == id)
        .map(|message| text_of(&message["content"]))
}

fn completion(&Reply { id, call, request }: &Reply) -> Response {
    let (message, finish_reason) = match call {
        Some(call) => {
            let function = json!({"name": call.name, "arguments": call.input.to_string()});
            let call = json!({"index": 0, "id": id, "type": "function", "function": function});
            (json!({"role": "assistant", "content": null, "tool_calls": [call]}), "tool_calls")
        }
        None => (json!({"role": "assistant", "content": FINAL_TEXT}), "stop"),
    };
    let whole = |object: &str, key: &str| {
        let choice = json!({"index": 0, key: message, "finish_reason": finish_reason});
        json!({"id": id, "object": object, "model": request["model"], "choices": [choice]})
    };
    if request["stream"] != true {
        return json_response(&whole("chat.completion", "message"));
    }
    http::respond("text/event-stream", format!("data: {}\n\ndata: [DONE]\n\n", whole("chat.completion.chunk", "delta")))
}
