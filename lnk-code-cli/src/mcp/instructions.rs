//! What a model is told before its first call.

use std::ffi::OsStr;

use crate::plain;

/// Claude Code cuts instructions at 2 KB.
const BYTES: usize = 2000;

/// Short, because Codex repeats it in each tool's description.
const WHEN: &str = "After editing code, call diagnostics: it checks the whole project, and shows first what you broke.
To find a definition, uses or callers, prefer these tools to a text search. A symbol's name is enough.";

/// Which languages have a server.
#[derive(Default)]
pub(crate) struct Languages {
    usable: Vec<String>,
    unusable: Vec<String>,
}

impl Languages {
    pub(crate) fn usable(&mut self, language: &str, program: Option<&OsStr>) {
        let program = program.map(|name| format!(" ({})", plain::label(&name.to_string_lossy())));
        self.usable.push(format!("{language}{}", program.unwrap_or_default()));
    }

    pub(crate) fn unusable(&mut self, language: &str, why: &str) {
        self.unusable.push(format!("{language} ({})", plain::label(why)));
    }

    pub(super) fn instructions(&self) -> String {
        let usable = if self.usable.is_empty() { "none".to_owned() } else { self.usable.join(", ") };
        let mut text = format!("{WHEN}\nLanguages with a server: {usable}.");
        if !self.unusable.is_empty() {
            text += &format!("\nNot available: {}.", self.unusable.join(", "));
        }
        plain::clip(&text, BYTES)
    }
}
