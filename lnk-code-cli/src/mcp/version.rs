//! The protocol versions of MCP, and what differs between them.

use serde_json::{Value, json};

use super::jsonrpc::{INVALID_PARAMS, Params, RpcError};
use crate::base::{NAME, VERSION};

const STATELESS_VERSION: &str = "2026-07-28";
/// The newest first.
const HANDSHAKE_VERSIONS: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];
const UNSUPPORTED_VERSION: i32 = -32022;

const VERSION_KEY: &str = "io.modelcontextprotocol/protocolVersion";
const CAPABILITIES_KEY: &str = "io.modelcontextprotocol/clientCapabilities";
const SERVER_INFO_KEY: &str = "io.modelcontextprotocol/serverInfo";

/// The two families of versions. Within a family, we answer alike.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum ProtocolVersion {
    /// The connection opens with `initialize`.
    Handshake,
    /// Each request has its version in `_meta`.
    Stateless,
}

impl ProtocolVersion {
    pub(super) fn of_request(method: &str, params: &Params) -> Result<ProtocolVersion, RpcError> {
        let meta = params.get("_meta").unwrap_or(&Value::Null);
        let requested = match meta.get(VERSION_KEY) {
            Some(requested) if method != "initialize" => requested,
            _ => return Ok(ProtocolVersion::Handshake),
        };
        let Some(requested) = requested.as_str() else {
            return Err(RpcError::new(INVALID_PARAMS, format!("{VERSION_KEY} is a string")));
        };
        if !supported_versions().contains(&requested) {
            let data = Some(json!({"supported": supported_versions(), "requested": requested}));
            return Err(RpcError { data, ..RpcError::new(UNSUPPORTED_VERSION, "unsupported protocol version") });
        }
        if !meta[CAPABILITIES_KEY].is_object() {
            return Err(RpcError::new(INVALID_PARAMS, format!("_meta lacks {CAPABILITIES_KEY}")));
        }
        Ok(ProtocolVersion::Stateless)
    }

    /// The JSON-RPC response. Clients of each family reject a result that has the other's keys.
    pub(super) fn response(self, id: Value, mut result: Value) -> Value {
        if self == ProtocolVersion::Stateless {
            result["resultType"] = "complete".into();
            result["_meta"][SERVER_INFO_KEY] = server_info();
        }
        let mut response = json!({"jsonrpc": "2.0", "id": id});
        // `json!` would copy the result.
        response["result"] = result;
        response
    }

    pub(super) fn with_cache_hints(self, mut result: Value) -> Value {
        if self == ProtocolVersion::Stateless {
            result["ttlMs"] = 0.into();
            result["cacheScope"] = "private".into();
        }
        result
    }
}

pub(super) fn initialize_result(params: &Params, instructions: &str) -> Value {
    let version = match params.get("protocolVersion").and_then(Value::as_str) {
        Some(requested) if HANDSHAKE_VERSIONS.contains(&requested) => requested,
        _ => HANDSHAKE_VERSIONS[0],
    };
    json!({
        "protocolVersion": version,
        "capabilities": {"tools": {}},
        "serverInfo": server_info(),
        "instructions": instructions,
    })
}

pub(super) fn discover_result(instructions: &str) -> Value {
    ProtocolVersion::Stateless.with_cache_hints(json!({
        "supportedVersions": supported_versions(),
        "capabilities": {"tools": {}},
        "instructions": instructions,
    }))
}

fn supported_versions() -> Vec<&'static str> {
    [STATELESS_VERSION].into_iter().chain(HANDSHAKE_VERSIONS).collect()
}

fn server_info() -> Value {
    json!({"name": NAME, "version": VERSION})
}
