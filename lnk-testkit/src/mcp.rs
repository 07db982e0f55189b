//! A blocking MCP client over a child's standard input and output.

use std::collections::HashMap;
use std::io::{BufRead, Read, Write};
use std::process::Command;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use anyhow::{Result, bail};
use crossbeam_channel::{RecvTimeoutError, Sender};
use serde_json::{Value, json};

use crate::process::{Process, lock};
use crate::text::one_line;

const MESSAGE_LIMIT: u64 = 64 << 20;
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(300);

/// Who waits for which reply. `None` once the server has closed its output.
type Waiting = Mutex<Option<HashMap<u64, Sender<Value>>>>;

/// A running MCP server. Threads may share it and call at once. Dropping it ends the server's process group.
pub struct McpClient {
    process: Process,
    waiting: Arc<Waiting>,
    next_id: AtomicU64,
    timeout: Duration,
    handshake: Value,
}

/// What a tool answered.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ToolResult {
    /// The text blocks, joined: what a model would read.
    pub text: String,
    /// `structuredContent`, or else Link Code's data under `_meta`, or else null.
    pub data: Value,
    /// Whether the tool refused the call or failed.
    pub is_error: bool,
}

impl McpClient {
    /// Starts the server, and returns when it has answered `initialize`.
    pub fn spawn(command: &mut Command) -> Result<McpClient> {
        let (process, stdout) = Process::spawn(command)?;
        let waiting = Arc::new(Mutex::new(Some(HashMap::new())));
        let shared = Arc::clone(&waiting);
        thread::spawn(move || deliver_replies(stdout, &shared));
        let mut client = McpClient {
            process,
            waiting,
            next_id: AtomicU64::new(1),
            timeout: DEFAULT_TIMEOUT,
            handshake: Value::Null,
        };
        let about = json!({"name": "lnk-bench", "version": env!("CARGO_PKG_VERSION")});
        let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": about});
        client.handshake = client.request("initialize", hello)?;
        client.send(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}))?;
        Ok(client)
    }

    /// Sets how long a request waits for its reply. The default is five minutes.
    pub fn set_timeout(&mut self, timeout: Duration) {
        self.timeout = timeout;
    }

    /// Sends a request and returns its result. A JSON-RPC error is an error.
    pub fn request(&self, method: &str, params: Value) -> Result<Value> {
        let id = self.next_id.fetch_add(1, Ordering::Relaxed);
        let (sender, reply) = crossbeam_channel::bounded(1);
        if let Some(waiting) = lock(&self.waiting).as_mut() {
            waiting.insert(id, sender);
        } else {
            drop(sender);
        }
        self.send(&json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}))?;
        let name = self.process.name();
        match reply.recv_timeout(self.timeout) {
            Ok(mut reply) => match reply.get_mut("result") {
                Some(result) => Ok(result.take()),
                None => bail!("{name} refused {method}: {}", one_line(&reply["error"].to_string(), 300)),
            },
            Err(RecvTimeoutError::Timeout) => bail!("{name} did not answer {method} within {:?}", self.timeout),
            Err(RecvTimeoutError::Disconnected) => Err(self.process.ended()),
        }
    }

    /// Calls a tool. A result marked `isError` is still a result.
    pub fn call(&self, tool: &str, arguments: Value) -> Result<ToolResult> {
        let result = self.request("tools/call", json!({"name": tool, "arguments": arguments}))?;
        let blocks = result["content"].as_array().into_iter().flatten();
        Ok(ToolResult {
            text: blocks.filter_map(|block| block["text"].as_str()).collect::<Vec<_>>().join("\n"),
            data: result.get("structuredContent").unwrap_or(&result["_meta"]["lnk-code/answer"]).clone(),
            is_error: result["isError"] == true,
        })
    }

    /// The result of `initialize`.
    pub fn handshake(&self) -> &Value {
        &self.handshake
    }

    /// The server's process id.
    pub fn id(&self) -> u32 {
        self.process.id()
    }

    /// The last megabyte or more that the server has written to standard error so far.
    pub fn stderr(&self) -> String {
        self.process.stderr()
    }

    /// Asks the server to exit, and returns its standard error to the end.
    pub fn finish(&self) -> String {
        self.process.finish();
        self.process.stderr()
    }

    fn send(&self, message: &Value) -> Result<()> {
        let line = format!("{message}\n");
        self.process.send(|stdin| stdin.write_all(line.as_bytes()))
    }
}

/// Hands each reply to its caller. The client offers no capability, so nothing else needs an answer.
fn deliver_replies(mut stdout: impl BufRead, waiting: &Waiting) {
    let mut line = Vec::new();
    while matches!(stdout.by_ref().take(MESSAGE_LIMIT).read_until(b'\n', &mut line), Ok(1..)) {
        if let Ok(message) = serde_json::from_slice::<Value>(&line)
            && message.get("method").is_none()
            && let Some(id) = message["id"].as_u64()
            && let Some(caller) = lock(waiting).as_mut().and_then(|waiting| waiting.remove(&id))
        {
            let _ = caller.send(message);
        }
        line.clear();
    }
    lock(waiting).take();
}
