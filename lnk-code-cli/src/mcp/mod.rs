//! MCP over stdio. This thread only reads, so a cancellation is heard at once; each call has a thread of its own.

mod era;
mod instructions;
mod outbox;
mod reader;
mod service;

use std::process::ExitCode;
use std::sync::Arc;
use std::thread::{self, Scope};

use serde_json::{Value, json};

use self::era::Era;
pub(crate) use self::instructions::Languages;
use self::outbox::{Envelope, NoRoom, Outbox};
use self::reader::{BAD_PARAMS, Fault, Line, Message, NOT_A_REQUEST, Params, Reader, UNKNOWN_METHOD};
pub(crate) use self::service::{DataIn, Service};
use crate::failure::Failure;
use crate::tools::{self, Tool};
use crate::{limits, plain};

/// Serves until the input ends and the calls in flight have finished.
pub(crate) fn serve(service: &Service) -> Result<ExitCode, Failure> {
    let outbox = Arc::new(Outbox::default());
    let input = std::io::stdin().lock();
    let mut reader = Reader { input, line_bytes: limits::MCP_LINE_BYTES, batch_messages: limits::BATCH_MESSAGES };
    thread::scope(|threads| {
        let connection = Connection { service, outbox: &outbox, threads };
        while let Some(line) =
            reader.next_line().map_err(|error| Failure::new(format!("cannot read stdin: {error}")))?
        {
            let (messages, is_batch) = match line {
                Line::Single(message) => (vec![message], false),
                Line::Batch(messages) => (messages, true),
            };
            let envelope = Arc::new(Envelope::new(&outbox, is_batch));
            messages.into_iter().for_each(|message| connection.receive(message, &envelope));
        }
        outbox.cancel_once_unread();
        Ok(ExitCode::SUCCESS)
    })
}

struct Connection<'scope, 'env> {
    service: &'env Service,
    outbox: &'env Arc<Outbox>,
    threads: &'scope Scope<'scope, 'env>,
}

impl<'env> Connection<'_, 'env> {
    fn receive(&self, message: Message, envelope: &Arc<Envelope<'env>>) {
        match message {
            Message::Request { id, method, params } => {
                if let Err(fault) = self.request(&id, &method, params, envelope) {
                    envelope.put(fault.into_response(Some(id)));
                }
            }
            Message::Notification { method, params } if method == "notifications/cancelled" => {
                params.get("requestId").into_iter().for_each(|id| self.outbox.cancel(id));
            }
            Message::Invalid { id, fault } => envelope.put(fault.into_response(id)),
            Message::Notification { .. } | Message::Nothing => {}
        }
    }

    fn request(&self, id: &Value, method: &str, params: Params, envelope: &Arc<Envelope<'env>>) -> Result<(), Fault> {
        let era = Era::of(method, &params)?;
        let result = match (method, era) {
            ("initialize", _) => {
                self.service.meet(&params);
                era::initialize(&params, &self.service.instructions)
            }
            ("ping", Era::Handshake) => json!({}),
            ("server/discover", Era::Stateless) => era::discover(&self.service.instructions),
            ("tools/list", _) => era.cacheable(json!({"tools": tools::ALL.map(Tool::listing)})),
            ("tools/call", _) => match self.start_call(id, era, params, envelope)? {
                Ok(()) => return Ok(()),
                Err(failure) => service::refusal(&failure, method, self.service.cap()),
            },
            _ => return Err(Fault::new(UNKNOWN_METHOD, format!("unknown method `{}`", plain::label(method)))),
        };
        envelope.put(era.respond(id.clone(), result));
        Ok(())
    }

    /// A fault is the client's; a failure is for the model to read.
    fn start_call(
        &self,
        id: &Value,
        era: Era,
        mut params: Params,
        envelope: &Arc<Envelope<'env>>,
    ) -> Result<Result<(), Failure>, Fault> {
        let name = params.get("name").and_then(Value::as_str).unwrap_or_default();
        let tool = Tool::named(name).ok_or_else(|| {
            let known = tools::ALL.map(|tool| tool.name).join(", ");
            Fault::new(BAD_PARAMS, format!("unknown tool `{}`: the tools are {known}", plain::label(name)))
        })?;
        let arguments = match params.remove("arguments") {
            Some(Value::Object(arguments)) => arguments,
            None | Some(Value::Null) => Params::new(),
            Some(_) => return Err(Fault::new(BAD_PARAMS, "arguments is an object")),
        };
        let busy = |why: String| Ok(Err(Failure::new(format!("{why}: ask again when some calls have finished"))));
        let cancel = match self.outbox.admit(id) {
            Ok(cancel) => cancel,
            Err(NoRoom::IdInUse) => return Err(Fault::new(NOT_A_REQUEST, "a call with this id is still running")),
            Err(NoRoom::TooMany) => return busy(format!("{} calls are already running", limits::CALLS_IN_FLIGHT)),
        };
        let mut options = self.service.options.clone().cancel(&cancel);
        let token = params.get("_meta").and_then(|meta| meta.get("progressToken"));
        if let Some(token) = token.filter(|token| reader::is_id(token)) {
            options = options.on_progress(self.outbox.reporter(token.clone(), cancel.clone()));
        }
        let (service, outbox, envelope, call_id) = (self.service, self.outbox, envelope.clone(), id.clone());
        let call = move || {
            let result = service.call(tool, &arguments, options);
            // A call is in flight until its turn to write, or a client that does not read would pile up threads.
            let _turn = std::io::stdout().lock();
            outbox.release(&call_id);
            if !cancel.is_cancelled() {
                envelope.put(era.respond(call_id, result));
            }
            drop(envelope);
        };
        if let Err(error) = thread::Builder::new().name("call".to_owned()).spawn_scoped(self.threads, call) {
            self.outbox.release(id);
            return busy(format!("no thread could be started ({error})"));
        }
        Ok(Ok(()))
    }
}
