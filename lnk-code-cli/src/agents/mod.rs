//! The coding agents that we work with, and the formats of their hooks.

mod event;
mod reply;

use std::str::FromStr;

pub(crate) use self::event::{Event, Moment};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Agent {
    Claude,
    Codex,
    Gemini,
    Copilot,
    Cursor,
    Opencode,
}

impl Agent {
    pub(crate) const ALL: [Agent; 6] =
        [Agent::Claude, Agent::Codex, Agent::Gemini, Agent::Copilot, Agent::Cursor, Agent::Opencode];

    /// Its name on our command line, which is also the name of its program.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Agent::Claude => "claude",
            Agent::Codex => "codex",
            Agent::Gemini => "gemini",
            Agent::Copilot => "copilot",
            Agent::Cursor => "cursor",
            Agent::Opencode => "opencode",
        }
    }

    pub(crate) fn title(self) -> &'static str {
        match self {
            Agent::Claude => "Claude Code",
            Agent::Codex => "Codex",
            Agent::Gemini => "Gemini CLI",
            Agent::Copilot => "Copilot CLI",
            Agent::Cursor => "Cursor",
            Agent::Opencode => "opencode",
        }
    }

    pub(crate) fn all_names() -> String {
        Agent::ALL.map(Agent::name).join(", ")
    }
}

impl FromStr for Agent {
    type Err = String;

    fn from_str(name: &str) -> Result<Agent, String> {
        let found = Agent::ALL.into_iter().find(|agent| agent.name() == name);
        found.ok_or_else(|| format!("no such agent: use one of {}", Agent::all_names()))
    }
}
