//! Reads JSON-RPC messages, one line at a time and within limits.
//!
//! The fuzz target includes this file by its path, so it imports nothing of this crate.

use std::io::{self, BufRead, Read};

use serde_json::{Map, Value, json};

const PARSE_ERROR: i32 = -32700;
pub(super) const INVALID_REQUEST: i32 = -32600;
pub(super) const METHOD_NOT_FOUND: i32 = -32601;
pub(super) const INVALID_PARAMS: i32 = -32602;

pub(super) type Params = Map<String, Value>;

/// What one line of input holds.
pub(super) enum Line {
    Single(Message),
    Batch(Vec<Message>),
}

pub(super) enum Message {
    Request {
        id: Value,
        method: String,
        params: Params,
    },
    Notification {
        method: String,
        params: Params,
    },
    Invalid {
        id: Option<Value>,
        error: RpcError,
    },
    /// A blank line, a response, or a malformed notification. It gets no response.
    Ignored,
}

pub(super) struct RpcError {
    pub(super) code: i32,
    pub(super) message: String,
    pub(super) data: Option<Value>,
}

impl RpcError {
    pub(super) fn new(code: i32, message: impl Into<String>) -> RpcError {
        RpcError { code, message: message.into(), data: None }
    }

    /// An id that could not be read is left out, since clients reject a null one.
    pub(super) fn into_response(self, id: Option<Value>) -> Value {
        let mut response = json!({"jsonrpc": "2.0", "error": {"code": self.code, "message": self.message}});
        if let Some(data) = self.data {
            response["error"]["data"] = data;
        }
        if let Some(id) = id {
            response["id"] = id;
        }
        response
    }
}

pub(super) struct Reader<R> {
    pub(super) input: R,
    pub(super) max_line_bytes: usize,
    pub(super) max_batch_messages: usize,
}

impl<R: BufRead> Reader<R> {
    /// `None` at the end of the input.
    pub(super) fn next_line(&mut self) -> io::Result<Option<Line>> {
        let mut bytes = Vec::new();
        if (&mut self.input).take(self.max_line_bytes as u64 + 1).read_until(b'\n', &mut bytes)? == 0 {
            return Ok(None);
        }
        if bytes.len() > self.max_line_bytes && !bytes.ends_with(b"\n") {
            self.input.skip_until(b'\n')?;
            let message = format!("the line is longer than {} bytes: send less", self.max_line_bytes);
            return Ok(Some(Line::Single(invalid(None, INVALID_REQUEST, message))));
        }
        Ok(Some(self.parse_line(&bytes)))
    }

    fn parse_line(&self, bytes: &[u8]) -> Line {
        if bytes.trim_ascii().is_empty() {
            return Line::Single(Message::Ignored);
        }
        match serde_json::from_slice(bytes) {
            Ok(Value::Array(batch)) if (1..=self.max_batch_messages).contains(&batch.len()) => {
                Line::Batch(batch.into_iter().map(parse_message).collect())
            }
            Ok(Value::Array(_)) => {
                let message = format!("a batch holds 1 to {} messages", self.max_batch_messages);
                Line::Single(invalid(None, INVALID_REQUEST, message))
            }
            Ok(single) => Line::Single(parse_message(single)),
            Err(error) => Line::Single(invalid(None, PARSE_ERROR, format!("send one JSON object a line: {error}"))),
        }
    }
}

fn parse_message(value: Value) -> Message {
    let Value::Object(mut fields) = value else { return invalid(None, INVALID_REQUEST, "a message is a JSON object") };
    if !fields.contains_key("method") && (fields.contains_key("result") || fields.contains_key("error")) {
        return Message::Ignored;
    }
    let id = fields.remove("id");
    if id.as_ref().is_some_and(|id| !is_id(id)) {
        return invalid(None, INVALID_REQUEST, "an id is a string or an integer");
    }
    let has_version = fields.get("jsonrpc").is_some_and(|version| version == "2.0");
    let method = match fields.remove("method") {
        Some(Value::String(method)) if has_version => method,
        _ => return invalid(id, INVALID_REQUEST, r#"a request has "jsonrpc":"2.0" and a method"#),
    };
    let params = match fields.remove("params") {
        Some(Value::Object(params)) => params,
        None | Some(Value::Null) => Params::new(),
        Some(_) if id.is_none() => return Message::Ignored,
        Some(_) => return invalid(id, INVALID_PARAMS, "params is an object"),
    };
    match id {
        Some(id) => Message::Request { id, method, params },
        None => Message::Notification { method, params },
    }
}

/// Progress tokens have the same type.
pub(super) fn is_id(value: &Value) -> bool {
    value.is_string() || value.is_i64() || value.is_u64()
}

fn invalid(id: Option<Value>, code: i32, message: impl Into<String>) -> Message {
    Message::Invalid { id, error: RpcError::new(code, message) }
}
