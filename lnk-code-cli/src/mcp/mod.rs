//! The MCP server over stdio. Each tool call runs on a thread of its own, so that a cancellation is read at once.

mod calls;
mod instructions;
mod jsonrpc;
mod tools;
mod version;

use std::sync::Arc;
use std::thread::{self, Scope};

use serde_json::{Value, json};

use self::calls::{BeginError, Calls, Responder};
pub(crate) use self::instructions::Languages;
use self::jsonrpc::{INVALID_REQUEST, Line, METHOD_NOT_FOUND, Message, Params, Reader, RpcError};
pub(crate) use self::tools::JsonIn;
use self::tools::ToolCall;
use self::version::ProtocolVersion;
use crate::base::{Failure, escape, limits};
use crate::render::TextLimit;
use crate::service::{CallOptions, Service};

/// Serves until the input ends and the calls in flight have finished.
pub(crate) fn serve(service: &dyn Service, languages: &Languages, json_in: JsonIn) -> Result<(), Failure> {
    let calls = Arc::new(Calls::default());
    let mut reader = Reader {
        input: std::io::stdin().lock(),
        max_line_bytes: limits::MCP_LINE_BYTES,
        max_batch_messages: limits::BATCH_MESSAGES,
    };
    let read_failed = |error| Failure::new(format!("cannot read stdin: {error}"));
    thread::scope(|threads| {
        let instructions = languages.instructions();
        let mut connection = Connection { service, instructions, json_in, text_limit: None, calls: &calls, threads };
        while let Some(line) = reader.next_line().map_err(read_failed)? {
            connection.handle_line(line);
        }
        calls.cancel_all_when_stdout_closes();
        Ok(())
    })
}

struct Connection<'scope, 'env> {
    service: &'env dyn Service,
    instructions: String,
    json_in: JsonIn,
    /// Set by the first `initialize`.
    text_limit: Option<TextLimit>,
    calls: &'env Arc<Calls>,
    threads: &'scope Scope<'scope, 'env>,
}

impl<'env> Connection<'_, 'env> {
    fn handle_line(&mut self, line: Line) {
        let (messages, is_batch) = match line {
            Line::Single(message) => (vec![message], false),
            Line::Batch(messages) => (messages, true),
        };
        let responder = Arc::new(Responder::new(self.calls, is_batch));
        for message in messages {
            match message {
                Message::Request { id, method, params } => {
                    if let Err(error) = self.handle_request(&id, &method, params, &responder) {
                        responder.push(error.into_response(Some(id)));
                    }
                }
                Message::Notification { method, params } => self.handle_notification(&method, &params),
                Message::Invalid { id, error } => responder.push(error.into_response(id)),
                Message::Ignored => {}
            }
        }
    }

    fn handle_notification(&self, method: &str, params: &Params) {
        if method == "notifications/cancelled"
            && let Some(id) = params.get("requestId")
        {
            self.calls.cancel(id);
        }
    }

    fn handle_request(
        &mut self,
        id: &Value,
        method: &str,
        params: Params,
        responder: &Arc<Responder<'env>>,
    ) -> Result<(), RpcError> {
        let version = ProtocolVersion::of_request(method, &params)?;
        let result = match (method, version) {
            ("initialize", _) => {
                let client = params.get("clientInfo").and_then(|client| client["name"].as_str());
                self.text_limit.get_or_insert(TextLimit::for_client(client.unwrap_or_default()));
                version::initialize_result(&params, &self.instructions)
            }
            ("ping", ProtocolVersion::Handshake) => json!({}),
            ("server/discover", ProtocolVersion::Stateless) => version::discover_result(&self.instructions),
            ("tools/list", _) => version.with_cache_hints(tools::list_result()),
            ("tools/call", _) => return self.start_call(id, version, params, responder),
            _ => return Err(RpcError::new(METHOD_NOT_FOUND, format!("unknown method `{}`", escape::label(method)))),
        };
        responder.push(version.response(id.clone(), result));
        Ok(())
    }

    /// Starts the thread that runs a `tools/call` and responds to it.
    fn start_call(
        &self,
        id: &Value,
        version: ProtocolVersion,
        mut params: Params,
        responder: &Arc<Responder<'env>>,
    ) -> Result<(), RpcError> {
        let call = ToolCall::from_params(&mut params)?;
        let limit = self.text_limit.unwrap_or_default();
        // A tool result and not an `RpcError`, since it is the model that has to ask again.
        let respond_busy = |reason: String| {
            let failure = Failure::new(format!("{reason}: ask again when some calls have finished"));
            responder.push(version.response(id.clone(), tools::error_result(&failure, "tools/call", limit)));
        };
        let cancel = match self.calls.begin(id) {
            Ok(cancel) => cancel,
            Err(BeginError::IdInUse) => {
                return Err(RpcError::new(INVALID_REQUEST, "a call with this id is still running"));
            }
            Err(BeginError::TooMany) => {
                respond_busy(format!("{} calls are already running", limits::CALLS_IN_FLIGHT));
                return Ok(());
            }
        };
        let mut options = CallOptions { cancel: Some(cancel.clone()), ..CallOptions::default() };
        if let Some(token) = params.get("_meta").and_then(|meta| meta.get("progressToken"))
            && jsonrpc::is_id(token)
        {
            options.on_progress = Some(self.calls.progress_sender(token.clone(), cancel.clone()));
        }

        let Connection { service, json_in, calls, .. } = *self;
        let call_id = id.clone();
        let responder = responder.clone();
        let run = move || {
            let result = call.run(service, &options, json_in, limit);
            // A call is in flight until it can write, or a client that does not read would pile up threads.
            let _stdout = std::io::stdout().lock();
            calls.end(&call_id);
            if !cancel.is_cancelled() {
                responder.push(version.response(call_id, result));
            }
            drop(responder);
        };
        if let Err(error) = thread::Builder::new().name("call".to_owned()).spawn_scoped(self.threads, run) {
            self.calls.end(id);
            respond_busy(format!("no thread could be started ({error})"));
        }
        Ok(())
    }
}
