//! Reads the event that an agent gives its hook.
//!
//! Only the moment, the session and the folder are taken from it. What a tool did is read from the disk, so an edit by a
//! shell command counts as any other, and no path that the model chose is ever opened.

use std::io::Read;
use std::path::PathBuf;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::Agent;
use crate::base::{Failure, limits};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Moment {
    Start,
    AfterTool,
    Stop,
}

#[derive(Default)]
pub(crate) struct Event {
    /// `None` if there is nothing for us to do, as when the user has interrupted the agent.
    pub(crate) moment: Option<Moment>,
    /// The agent's name for the event, which some replies repeat.
    pub(super) name: Option<String>,
    session: String,
    pub(crate) folder: Option<PathBuf>,
    /// Whether a hook has already kept the agent from stopping in this turn.
    pub(crate) was_sent_back: bool,
}

/// The keys of all the agents. None uses another's key with a different meaning.
#[derive(Deserialize)]
struct Fields {
    hook_event_name: Option<String>,
    session_id: Option<String>,
    cwd: Option<PathBuf>,
    stop_hook_active: Option<bool>,
    // Cursor's.
    conversation_id: Option<String>,
    workspace_roots: Option<Vec<PathBuf>>,
    status: Option<String>,
    loop_count: Option<u32>,
    // Copilot's, whose events have no name.
    #[serde(rename = "sessionId")]
    copilot_session: Option<String>,
    #[serde(rename = "toolName")]
    tool_name: Option<IgnoredAny>,
    #[serde(rename = "stopReason")]
    stop_reason: Option<IgnoredAny>,
    source: Option<IgnoredAny>,
}

impl Event {
    pub(crate) fn read(input: impl Read) -> Result<Event, Failure> {
        // This stops at the object's end, and so does not depend on the agent's closing the pipe.
        let mut json = serde_json::Deserializer::from_reader(input.take(limits::HOOK_EVENT_BYTES));
        let fields = Fields::deserialize(&mut json).map_err(|error| Failure {
            detail: Some(error.to_string()),
            ..Failure::new("the agent's event was not understood")
        })?;
        let moment = fields.moment();
        let session = fields.conversation_id.or(fields.session_id).or(fields.copilot_session).unwrap_or_default();
        // Cursor runs a user's hooks in ~/.cursor.
        let folder = fields.workspace_roots.into_iter().flatten().next().or(fields.cwd);
        let was_sent_back = fields.stop_hook_active == Some(true) || fields.loop_count > Some(0);
        Ok(Event { moment, name: fields.hook_event_name, session, folder, was_sent_back })
    }

    /// Without an id, the events of one folder are one session.
    pub(crate) fn session_name(&self, agent: Agent) -> String {
        match self.session.as_str() {
            "" => format!("{} in {:?}", agent.name(), self.folder.clone().or(std::env::current_dir().ok())),
            id => format!("{} {id}", agent.name()),
        }
    }
}

impl Fields {
    fn moment(&self) -> Option<Moment> {
        let was_interrupted = matches!(self.status.as_deref(), Some("aborted" | "error"));
        match self.hook_event_name.as_deref() {
            Some("SessionStart" | "sessionStart") => Some(Moment::Start),
            Some(
                "PostToolBatch" | "PostToolUse" | "PostToolUseFailure" | "AfterTool" | "postToolUse"
                | "postToolUseFailure",
            ) => Some(Moment::AfterTool),
            Some("Stop" | "AfterAgent" | "stop" | "agentStop") if !was_interrupted => Some(Moment::Stop),
            None if self.tool_name.is_some() => Some(Moment::AfterTool),
            None if self.stop_reason.is_some() || self.stop_hook_active.is_some() => Some(Moment::Stop),
            None if self.source.is_some() => Some(Moment::Start),
            _ => None,
        }
    }
}
