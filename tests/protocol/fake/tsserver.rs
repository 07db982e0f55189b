//! typescript-language-server passes requests on to its child, and answers with nothing once that has died.

use std::path::Path;
use std::process::Child;

use serde_json::{Value, json};

use super::language::Files;

pub(super) const COMMAND: &str = "typescript.tsserverRequest";

pub(super) struct Tsserver(pub(super) Child);

impl Tsserver {
    pub(super) fn is_dead(&mut self) -> bool {
        self.0.try_wait().unwrap().is_some()
    }

    pub(super) fn answer(&mut self, files: &Files, params: &Value) -> Value {
        if self.is_dead() {
            return json!({"type": "noServer"});
        }
        let (command, arguments) = (&params["arguments"][0], &params["arguments"][1]);
        let convert = |problem: Value| {
            let start = |key: &str| problem["range"]["start"][key].as_u64().unwrap() + 1;
            let start = json!({"line": start("line"), "offset": start("character")});
            json!({"start": start, "end": start, "category": "error", "text": problem["message"]})
        };
        let body = match command.as_str().unwrap() {
            "semanticDiagnosticsSync" => {
                files.problems(Path::new(arguments["file"].as_str().unwrap())).into_iter().map(convert).collect()
            }
            "projectInfo" => json!({"configFileName": "/dev/null/inferredProject1*"}),
            _ => json!([]),
        };
        json!({"type": "response", "success": true, "body": body})
    }
}
