//! Registers the MCP server and the hooks in an agent's own files, and takes them out again.
//!
//! `files` says what goes where. `json` and `toml` edit one text, and keep all else in it. `disk` writes the result.

mod disk;
mod files;
mod json;
mod program;
mod toml;

use std::path::PathBuf;

use self::files::{Content, File};
pub(crate) use self::files::{Locations, next_step};
pub(crate) use self::program::Program;
use crate::agents::Agent;
use crate::base::Failure;

/// The MCP server's name in an agent's settings.
const SERVER: &str = "link-code";

const OPENCODE_PLUGIN: &str = include_str!("opencode.js");

/// What the agents' files should hold.
#[derive(Clone, Copy)]
pub(crate) enum Goal<'a> {
    Registered { program: &'a str, stop_only: bool },
    Removed,
}

/// What is to become of one file.
pub(crate) struct Change {
    pub(crate) path: PathBuf,
    /// What we keep in it, such as "the MCP server".
    pub(crate) subject: &'static str,
    /// A failure leaves the file alone.
    pub(crate) edit: Result<Edit, Failure>,
}

pub(crate) enum Edit {
    Keep,
    Write(String),
    Delete,
}

/// Writes nothing.
pub(crate) fn plan(agent: Agent, locations: &Locations, goal: Goal<'_>) -> Vec<Change> {
    let mut changes = Vec::new();
    for file in locations.files(agent) {
        let edit = locations.check_link(&file.path).and_then(|()| edit(agent, &file, goal));
        changes.push(Change { subject: file.content.subject(), path: file.path, edit });
    }
    changes
}

pub(crate) fn apply(change: &Change, locations: &Locations) -> Result<(), Failure> {
    let outcome = match &change.edit {
        Ok(Edit::Write(text)) => disk::write(&change.path, text),
        Ok(Edit::Delete) => disk::delete(&change.path, locations.top()),
        Ok(Edit::Keep) | Err(_) => Ok(()),
    };
    outcome.map_err(|error| Failure::new(format!("it cannot be written: {error}")))
}

/// Whether any agent's files still name this program.
pub(crate) fn is_registered(program: &str, locations: &Locations) -> bool {
    let mut files = Agent::ALL.into_iter().flat_map(|agent| locations.files(agent));
    files.any(|file| std::fs::read_to_string(file.path).is_ok_and(|text| text.contains(program)))
}

fn edit(agent: Agent, file: &File, goal: Goal<'_>) -> Result<Edit, Failure> {
    let stored = disk::read(&file.path).map_err(|error| Failure::new(format!("it cannot be read: {error}")))?;
    let stored = stored.as_deref().unwrap_or_default();
    let old = stored.trim_start_matches('\u{feff}');
    let new = match file.content {
        Content::Json { server, hooks } => json::edit(old, agent, server, hooks, goal)?,
        Content::TomlServer => toml::edit(old, goal)?,
        Content::OpencodePlugin => opencode_plugin(old, goal)?,
    };
    Ok(if new == old {
        Edit::Keep
    } else if new.is_empty() && !file.path.is_symlink() {
        Edit::Delete
    } else {
        let byte_order_mark = &stored[..stored.len() - old.len()];
        let empty = if matches!(file.content, Content::Json { .. }) { "{}\n" } else { "" };
        Edit::Write(format!("{byte_order_mark}{}", if new.is_empty() { empty } else { &new }))
    })
}

fn opencode_plugin(old: &str, goal: Goal<'_>) -> Result<String, Failure> {
    if !old.is_empty() && old.lines().next() != OPENCODE_PLUGIN.lines().next() {
        return Err(Failure::new("`setup` did not write it. Rename it, and run `setup` again"));
    }
    Ok(match goal {
        Goal::Registered { program, stop_only: false } => {
            OPENCODE_PLUGIN.replace("\"lnk-link-code\"", &serde_json::Value::from(program).to_string())
        }
        // opencode has no hook before it stops.
        Goal::Registered { stop_only: true, .. } | Goal::Removed => String::new(),
    })
}

fn server_name_is_taken() -> Failure {
    Failure::new(format!("it has an MCP server named {SERVER} that runs another program. Remove that one first"))
}
