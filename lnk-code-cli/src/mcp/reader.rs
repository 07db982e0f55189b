//! From bytes to JSON-RPC messages, within bounds.

use std::io::{self, BufRead, Read};

use serde_json::{Map, Value, json};

const NOT_JSON: i32 = -32700;
pub(super) const NOT_A_REQUEST: i32 = -32600;
pub(super) const UNKNOWN_METHOD: i32 = -32601;
pub(super) const BAD_PARAMS: i32 = -32602;

pub(super) type Params = Map<String, Value>;

/// What one line holds.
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
        fault: Fault,
    },
    /// A blank line, a response, or a malformed notification: nothing is owed.
    Nothing,
}

/// A JSON-RPC error.
pub(super) struct Fault {
    pub(super) code: i32,
    pub(super) message: String,
    pub(super) data: Option<Value>,
}

impl Fault {
    pub(super) fn new(code: i32, message: impl Into<String>) -> Fault {
        Fault { code, message: message.into(), data: None }
    }

    /// An id that could not be read is left out, since clients reject a null one.
    pub(super) fn into_response(self, id: Option<Value>) -> Value {
        let mut response = json!({"jsonrpc": "2.0", "error": {"code": self.code, "message": self.message}});
        self.data.into_iter().for_each(|data| response["error"]["data"] = data);
        id.into_iter().for_each(|id| response["id"] = id);
        response
    }
}

pub(super) struct Reader<R> {
    pub(super) input: R,
    pub(super) line_bytes: usize,
    pub(super) batch_messages: usize,
}

impl<R: BufRead> Reader<R> {
    /// `None` at the end of the input.
    pub(super) fn next_line(&mut self) -> io::Result<Option<Line>> {
        let mut bytes = Vec::new();
        if (&mut self.input).take(self.line_bytes as u64 + 1).read_until(b'\n', &mut bytes)? == 0 {
            return Ok(None);
        }
        if bytes.len() > self.line_bytes && !bytes.ends_with(b"\n") {
            self.input.skip_until(b'\n')?;
            let message = format!("the line is longer than {} bytes: send less", self.line_bytes);
            return Ok(Some(Line::Single(invalid(None, NOT_A_REQUEST, message))));
        }
        Ok(Some(self.parse(&bytes)))
    }

    fn parse(&self, bytes: &[u8]) -> Line {
        if bytes.trim_ascii().is_empty() {
            return Line::Single(Message::Nothing);
        }
        match serde_json::from_slice(bytes) {
            Ok(Value::Array(batch)) if (1..=self.batch_messages).contains(&batch.len()) => {
                Line::Batch(batch.into_iter().map(message).collect())
            }
            Ok(Value::Array(_)) => Line::Single(invalid(
                None,
                NOT_A_REQUEST,
                format!("a batch holds 1 to {} messages", self.batch_messages),
            )),
            Ok(single) => Line::Single(message(single)),
            Err(error) => Line::Single(invalid(None, NOT_JSON, format!("send one JSON object a line: {error}"))),
        }
    }
}

fn message(value: Value) -> Message {
    let Value::Object(mut fields) = value else { return invalid(None, NOT_A_REQUEST, "a message is a JSON object") };
    if !fields.contains_key("method") && (fields.contains_key("result") || fields.contains_key("error")) {
        return Message::Nothing;
    }
    let id = fields.remove("id");
    if id.as_ref().is_some_and(|id| !is_id(id)) {
        return invalid(None, NOT_A_REQUEST, "an id is a string or an integer");
    }
    let (Some(Value::String(method)), true) = (fields.remove("method"), fields.get("jsonrpc") == Some(&json!("2.0")))
    else {
        return invalid(id, NOT_A_REQUEST, r#"a request has "jsonrpc":"2.0" and a method"#);
    };
    let params = match fields.remove("params") {
        Some(Value::Object(params)) => params,
        None | Some(Value::Null) => Params::new(),
        Some(_) if id.is_none() => return Message::Nothing,
        Some(_) => return invalid(id, BAD_PARAMS, "params is an object"),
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
    Message::Invalid { id, fault: Fault::new(code, message) }
}
