//! The revisions of MCP. Four open with a handshake, one is stateless, and each request says which kind it is of.

use serde_json::{Value, json};

use super::reader::{BAD_PARAMS, Fault, Params};
use crate::{NAME, VERSION};

const STATELESS: &str = "2026-07-28";
/// The newest first.
const WITH_HANDSHAKE: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];
const UNSUPPORTED_VERSION: i32 = -32022;

const VERSION_KEY: &str = "io.modelcontextprotocol/protocolVersion";
const CAPABILITIES_KEY: &str = "io.modelcontextprotocol/clientCapabilities";
const SERVER_KEY: &str = "io.modelcontextprotocol/serverInfo";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Era {
    Handshake,
    Stateless,
}

impl Era {
    pub(super) fn of(method: &str, params: &Params) -> Result<Era, Fault> {
        let meta = params.get("_meta").unwrap_or(&Value::Null);
        let Some(asked) = meta.get(VERSION_KEY).filter(|_| method != "initialize") else { return Ok(Era::Handshake) };
        let asked = asked.as_str().ok_or_else(|| Fault::new(BAD_PARAMS, format!("{VERSION_KEY} is a string")))?;
        if !supported().contains(&asked) {
            let data = Some(json!({"supported": supported(), "requested": asked}));
            return Err(Fault { data, ..Fault::new(UNSUPPORTED_VERSION, "unsupported protocol version") });
        }
        if !meta[CAPABILITIES_KEY].is_object() {
            return Err(Fault::new(BAD_PARAMS, format!("_meta lacks {CAPABILITIES_KEY}")));
        }
        Ok(Era::Stateless)
    }

    /// Clients of each era reject a result that has the other's keys.
    pub(super) fn respond(self, id: Value, mut result: Value) -> Value {
        if self == Era::Stateless {
            result["resultType"] = "complete".into();
            result["_meta"][SERVER_KEY] = server();
        }
        let mut response = json!({"jsonrpc": "2.0", "id": id});
        response["result"] = result;
        response
    }

    pub(super) fn cacheable(self, mut result: Value) -> Value {
        if self == Era::Stateless {
            result["ttlMs"] = 0.into();
            result["cacheScope"] = "private".into();
        }
        result
    }
}

pub(super) fn initialize(params: &Params, instructions: &str) -> Value {
    let asked = params.get("protocolVersion").and_then(Value::as_str);
    let version = asked.filter(|asked| WITH_HANDSHAKE.contains(asked)).unwrap_or(WITH_HANDSHAKE[0]);
    json!({
        "protocolVersion": version,
        "capabilities": {"tools": {}},
        "serverInfo": server(),
        "instructions": instructions,
    })
}

pub(super) fn discover(instructions: &str) -> Value {
    let result = json!({"supportedVersions": supported(), "capabilities": {"tools": {}}, "instructions": instructions});
    Era::Stateless.cacheable(result)
}

fn supported() -> Vec<&'static str> {
    [STATELESS].into_iter().chain(WITH_HANDSHAKE).collect()
}

fn server() -> Value {
    json!({"name": NAME, "version": VERSION})
}
