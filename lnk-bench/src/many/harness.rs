//! What runs an agent. A new harness is one implementation and one row of [`ALL`].

use anyhow::{Context, Result};

use crate::edit_loop::Question;
use crate::environment::Environment;
use crate::findings::Findings;
use crate::mcp::McpClient;
use crate::subject::Site;

pub(crate) const ALL: &[&dyn Harness] = &[&Script];

pub(crate) trait Harness: Sync {
    fn name(&self) -> &'static str;

    /// Makes it ready to run, and returns its version. The bench calls this once, before any agent starts.
    fn install(&self, environment: &Environment) -> Result<String>;

    /// Starts it inside an agent's process. `tool` is the command that runs the agent's own Link Code.
    fn start(&self, tool: std::process::Command, site: &Site) -> Result<Box<dyn Conversation>>;
}

/// A running harness.
pub(crate) trait Conversation {
    /// Has the harness ask Link Code this question, and returns what it was told.
    fn ask(&mut self, question: Question) -> Result<Findings>;
}

pub(crate) fn named(name: &str) -> Result<&'static dyn Harness> {
    ALL.iter().copied().find(|harness| harness.name() == name).with_context(|| {
        let names: Vec<_> = ALL.iter().map(|harness| harness.name()).collect();
        format!("no harness is named {name:?}: choose from {}", names.join(", "))
    })
}

/// A scripted MCP client, with no model.
struct Script;

impl Harness for Script {
    fn name(&self) -> &'static str {
        "script"
    }

    fn install(&self, _: &Environment) -> Result<String> {
        Ok(env!("CARGO_PKG_VERSION").into())
    }

    fn start(&self, mut tool: std::process::Command, _: &Site) -> Result<Box<dyn Conversation>> {
        Ok(Box::new(McpClient::spawn(&mut tool)?))
    }
}

impl Conversation for McpClient {
    fn ask(&mut self, question: Question) -> Result<Findings> {
        self.errors(question.file)
    }
}
