//! The server's `instructions`: what a model is told before its first call.

use std::ffi::OsStr;

use crate::base::escape;

/// Claude Code cuts instructions at 2 KB.
const MAX_BYTES: usize = 2000;

/// Short, because Codex repeats it in each tool's description.
const WHEN_TO_CALL: &str =
    "After editing code, call diagnostics: it checks the whole project, and shows first what you broke.
To find a definition, uses or callers, prefer these tools to a text search. A symbol's name is enough.";

/// Which languages have a server.
#[derive(Default)]
pub(crate) struct Languages {
    available: Vec<String>,
    unavailable: Vec<String>,
}

impl Languages {
    pub(crate) fn add_available(&mut self, language: &str, program: Option<&OsStr>) {
        let program = program.map(|name| format!(" ({})", escape::label(&name.to_string_lossy())));
        self.available.push(format!("{language}{}", program.unwrap_or_default()));
    }

    pub(crate) fn add_unavailable(&mut self, language: &str, reason: &str) {
        self.unavailable.push(format!("{language} ({})", escape::label(reason)));
    }

    pub(super) fn instructions(&self) -> String {
        let available = if self.available.is_empty() { "none".to_owned() } else { self.available.join(", ") };
        let mut text = format!("{WHEN_TO_CALL}\nLanguages with a server: {available}.");
        if !self.unavailable.is_empty() {
            text += &format!("\nNot available: {}.", self.unavailable.join(", "));
        }
        escape::clip(&text, MAX_BYTES)
    }
}
