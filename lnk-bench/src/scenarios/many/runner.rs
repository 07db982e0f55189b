//! What runs an agent: a scripted MCP client with no model, or one of the real harnesses.

use std::process::Command;

use anyhow::{Context, Result};
use lnk_testkit::{Findings, McpClient, Question};

use super::real_harness::{self, HarnessRecord};
use crate::harnesses::adapters::{self, Harness};
use crate::subjects::Workspace;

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
        std::iter::once(Runner::Script).chain(adapters::ALL.iter().map(|&harness| Runner::Real(harness)))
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
    pub(super) fn start(
        self,
        real_harness: Option<HarnessRecord>,
        mut tool: Command,
        workspace: &Workspace,
    ) -> Result<Box<dyn Conversation>> {
        match self {
            Runner::Script => Ok(Box::new(McpClient::spawn(&mut tool)?)),
            Runner::Real(harness) => {
                real_harness::start(harness, real_harness.context("the record names no model")?, &tool, workspace)
            }
        }
    }
}

impl Conversation for McpClient {
    fn ask(&mut self, question: Question) -> Result<Findings> {
        self.errors(question.file)
    }
}
