//! What runs an agent: a scripted MCP client with no model, or one of the real harnesses.

use std::process::Command;

use anyhow::{Context, Result};

use super::real::{self, Seat};
use crate::edit_loop::Question;
use crate::findings::Findings;
use crate::harness::{self, Harness};
use crate::mcp::McpClient;
use crate::subject::Site;

#[derive(Clone, Copy)]
pub(crate) enum Runner {
    Script,
    Real(&'static dyn Harness),
}

/// A running harness.
pub(super) trait Conversation {
    /// Has the harness ask Link Code this question, and returns what it was told.
    fn ask(&mut self, question: Question) -> Result<Findings>;
}

impl Runner {
    pub(super) fn all() -> impl Iterator<Item = Runner> {
        std::iter::once(Runner::Script).chain(harness::ALL.iter().map(|&harness| Runner::Real(harness)))
    }

    pub(crate) fn named(name: &str) -> Result<Runner> {
        Runner::all().find(|runner| runner.name() == name).with_context(|| {
            let names: Vec<_> = Runner::all().map(Runner::name).collect();
            format!("no harness is named {name:?}: choose from {}", names.join(", "))
        })
    }

    pub(super) fn name(self) -> &'static str {
        match self {
            Runner::Script => "script",
            Runner::Real(harness) => harness.name(),
        }
    }

    /// Starts it inside an agent's process. `tool` is the command that runs the agent's own Link Code.
    pub(super) fn start(self, seat: Option<Seat>, mut tool: Command, site: &Site) -> Result<Box<dyn Conversation>> {
        match self {
            Runner::Script => Ok(Box::new(McpClient::spawn(&mut tool)?)),
            Runner::Real(harness) => real::start(harness, seat.context("the record names no model")?, &tool, site),
        }
    }
}

impl Conversation for McpClient {
    fn ask(&mut self, question: Question) -> Result<Findings> {
        self.errors(question.file)
    }
}
