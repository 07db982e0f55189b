//! From a tool's name and arguments to its MCP result.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::OnceLock;

use lnk_code_core::{Baseline, Config, Options, Workspace};
use serde_json::{Value, json};

use super::instructions::Languages;
use super::reader::Params;
use crate::failure::Failure;
use crate::reply::cap::Cap;
use crate::reply::{data, text};
use crate::tools::{Arguments, Tool};

/// Where a result carries its data.
#[derive(Clone, Copy)]
pub(crate) enum DataIn {
    StructuredContent,
    /// For clients that hide the text from the model when there is `structuredContent`.
    Meta,
}

pub(crate) struct Service {
    workspace: Workspace,
    pub(super) options: Options,
    config: Option<Config>,
    pub(super) instructions: String,
    data_in: DataIn,
    cap: OnceLock<Cap>,
}

impl Service {
    /// One client is one agent, so all its calls share a baseline.
    pub(crate) fn new(workspace: Workspace, options: Options, languages: &Languages, data_in: DataIn) -> Service {
        let options = options.baseline(&Baseline::new());
        Service {
            workspace,
            options,
            config: None,
            instructions: languages.instructions(),
            data_in,
            cap: OnceLock::new(),
        }
    }

    /// An agent that is told to exclude a path does so in the project's file, which must count at its next call.
    pub(crate) fn following(self, config: Config) -> Service {
        Service { config: Some(config), ..self }
    }

    /// Learns from the parameters of `initialize` how much text the client lets through.
    pub(super) fn meet(&self, params: &Params) {
        let name = params.get("clientInfo").and_then(|client| client["name"].as_str());
        self.cap.get_or_init(|| Cap::of_client(name.unwrap_or_default()));
    }

    pub(super) fn cap(&self) -> Cap {
        self.cap.get().copied().unwrap_or_default()
    }

    pub(super) fn call(&self, tool: &Tool, given: &Params, options: Options) -> Value {
        match Arguments::from_json(tool, given) {
            Ok(arguments) => surviving(|| self.answer(tool, &arguments, options))
                .unwrap_or_else(|failure| refusal(&failure, arguments.subject(), self.cap())),
            Err(failure) => refusal(&failure, tool.name, self.cap()),
        }
    }

    fn answer(&self, tool: &Tool, arguments: &Arguments, options: Options) -> Result<Value, Failure> {
        let options = self.config.iter().try_fold(options, |options, config| config.apply(options))?;
        let reply = tool.ask(&self.workspace, arguments, options)?;
        let text::Text { text, shown } = text::of_reply(&reply, arguments.subject(), self.cap())
            .map_err(|unfit| unfit.into_failure(self.cap(), &arguments.command_line(tool)))?;
        let mut result = json!({"content": [{"type": "text", "text": text}], "isError": false});
        let place = match self.data_in {
            DataIn::StructuredContent => &mut result["structuredContent"],
            DataIn::Meta => &mut result["_meta"]["lnk-code/answer"],
        };
        *place = data::of_reply(&reply, shown);
        Ok(result)
    }
}

pub(super) fn refusal(failure: &Failure, subject: &str, cap: Cap) -> Value {
    json!({"content": [{"type": "text", "text": text::of_failure(failure, subject, cap)}], "isError": true})
}

/// A panic in one call is that call's error. The core's locks do not poison.
fn surviving(call: impl FnOnce() -> Result<Value, Failure>) -> Result<Value, Failure> {
    catch_unwind(AssertUnwindSafe(call)).unwrap_or_else(|_| {
        Err(Failure::new("Link Code met a bug in this call, and wrote the details to stderr. Other calls still work"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_an_error_result() {
        let result = refusal(&surviving(|| panic!("a bug")).unwrap_err(), "a.rs", Cap::Usual);
        assert_eq!(result["isError"], true);
        assert!(result["content"][0]["text"].as_str().unwrap().contains("met a bug"));
    }
}
