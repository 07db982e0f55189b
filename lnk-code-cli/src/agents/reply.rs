//! Writes a hook's reply. No one shape fits all: Codex drops a reply that has a key which it does not know.

use serde_json::{Value, json};

use super::{Agent, Event, Moment};

impl Agent {
    /// After a tool, `text` joins the tool's result. At a stop, it sends the agent back to work.
    pub(crate) fn reply(self, event: &Event, text: Option<&str>) -> Value {
        let Some(text) = text else { return json!({}) };
        match (self, event.moment) {
            (Agent::Cursor, Some(Moment::Stop)) => json!({"followup_message": text}),
            (_, Some(Moment::Stop)) => json!({"decision": "block", "reason": text}),
            (Agent::Cursor, _) => json!({"additional_context": text}),
            (Agent::Copilot, _) => json!({"additionalContext": text}),
            _ => {
                let usual_name = if self == Agent::Gemini { "AfterTool" } else { "PostToolUse" };
                let name = event.name.as_deref().unwrap_or(usual_name);
                json!({"hookSpecificOutput": {"hookEventName": name, "additionalContext": text}})
            }
        }
    }
}
