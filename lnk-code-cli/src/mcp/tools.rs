//! The results of `tools/list` and `tools/call`.

use std::panic::{AssertUnwindSafe, catch_unwind};

use serde_json::{Value, json};

use super::jsonrpc::{INVALID_PARAMS, Params, RpcError};
use crate::base::{Failure, escape};
use crate::protocol::Request;
use crate::protocol::tools::{self, Tool};
use crate::render::{TextLimit, command_line, model};
use crate::service::{CallOptions, Service};

/// Where a result carries its JSON, beside its text.
#[derive(Clone, Copy)]
pub(crate) enum JsonIn {
    StructuredContent,
    /// For clients that hide the text from the model when there is `structuredContent`.
    Meta,
}

pub(super) fn list_result() -> Value {
    let mut listed = Vec::new();
    for tool in tools::ALL {
        listed.push(json!({
            "name": tool.name,
            "description": tool.description(),
            "inputSchema": tool.input_schema(),
            "annotations": {"readOnlyHint": true, "openWorldHint": false},
        }));
    }
    json!({"tools": listed})
}

/// A `tools/call` of a known tool, whose arguments are not yet checked.
pub(super) struct ToolCall {
    tool: &'static Tool,
    arguments: Params,
}

impl ToolCall {
    pub(super) fn from_params(params: &mut Params) -> Result<ToolCall, RpcError> {
        let name = params.get("name").and_then(Value::as_str).unwrap_or_default();
        let Some(tool) = tools::find(name) else {
            let known: Vec<&str> = tools::ALL.iter().map(|tool| tool.name).collect();
            let message = format!("unknown tool `{}`: the tools are {}", escape::label(name), known.join(", "));
            return Err(RpcError::new(INVALID_PARAMS, message));
        };
        let arguments = match params.remove("arguments") {
            Some(Value::Object(arguments)) => arguments,
            None | Some(Value::Null) => Params::new(),
            Some(_) => return Err(RpcError::new(INVALID_PARAMS, "arguments is an object")),
        };
        Ok(ToolCall { tool, arguments })
    }

    /// Gives the result. A failure is a result too, since the model has to read it.
    pub(super) fn run(&self, service: &dyn Service, options: &CallOptions, json_in: JsonIn, limit: TextLimit) -> Value {
        let request = match self.tool.parse(&self.arguments) {
            Ok(request) => request,
            Err(failure) => return error_result(&failure, self.tool.name, limit),
        };
        match catch_panic(|| self.answer(service, &request, options, json_in, limit)) {
            Ok(result) => result,
            Err(failure) => error_result(&failure, self.subject(), limit),
        }
    }

    fn answer(
        &self,
        service: &dyn Service,
        request: &Request,
        options: &CallOptions,
        json_in: JsonIn,
        limit: TextLimit,
    ) -> Result<Value, Failure> {
        let response = service.call(request, options)?;
        let rendered = model::response(&response, self.subject(), limit)
            .map_err(|error| error.into_failure(&command_line::render(request)))?;
        let mut result = json!({"content": [{"type": "text", "text": rendered.text}], "isError": false});
        let json = response.to_public_json(rendered.shown);
        match json_in {
            JsonIn::StructuredContent => result["structuredContent"] = json,
            JsonIn::Meta => result["_meta"]["lnk-code/answer"] = json,
        }
        Ok(result)
    }

    /// What the call is about, in a few words.
    fn subject(&self) -> &str {
        for name in ["file_path", "symbol", "query"] {
            if let Some(Value::String(text)) = self.arguments.get(name)
                && !text.is_empty()
            {
                return text;
            }
        }
        "the project"
    }
}

pub(super) fn error_result(failure: &Failure, subject: &str, limit: TextLimit) -> Value {
    json!({"content": [{"type": "text", "text": model::failure(failure, subject, limit)}], "isError": true})
}

/// A panic in one call is that call's error. The core's locks do not poison.
fn catch_panic(call: impl FnOnce() -> Result<Value, Failure>) -> Result<Value, Failure> {
    catch_unwind(AssertUnwindSafe(call)).unwrap_or_else(|_| {
        Err(Failure::new("Link Code hit a bug in this call, and wrote the details to stderr. Other calls still work"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::protocol::Response;

    struct Panicking;

    impl Service for Panicking {
        fn call(&self, _: &Request, _: &CallOptions) -> Result<Response, Failure> {
            panic!("a bug")
        }
    }

    #[test]
    fn a_panic_becomes_an_error_result() {
        let call = ToolCall { tool: tools::find("diagnostics").unwrap(), arguments: Params::new() };
        let result = call.run(&Panicking, &CallOptions::default(), JsonIn::Meta, TextLimit::Standard);
        assert_eq!(result["isError"], true);
        assert!(result["content"][0]["text"].as_str().unwrap().contains("hit a bug"));
    }
}
