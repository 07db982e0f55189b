//! Edits the MCP servers of Codex's `config.toml` in place, so that comments, order and layout stay as they were.

use toml_edit::{Array, DocumentMut, Item, Table, value};

use super::{Goal, SERVER, program, server_name_is_taken};
use crate::base::Failure;

const SERVERS: &str = "mcp_servers";

pub(super) fn edit(text: &str, goal: Goal<'_>) -> Result<String, Failure> {
    let mut document: DocumentMut = text.parse().map_err(|error: toml_edit::TomlError| {
        // The error's own text quotes the line, which may hold a key.
        let line = text.bytes().take(error.span().unwrap_or_default().start).filter(|&byte| byte == b'\n').count() + 1;
        Failure::new(format!("it is not valid TOML: {} on line {line}. Fix it, and run `setup` again", error.message()))
    })?;
    let entry = document.get(SERVERS).and_then(|servers| servers.get(SERVER));
    let our_program = entry.and_then(|entry| entry.get("command")?.as_str()).filter(|old| program::is_ours(old));
    match (goal, our_program) {
        (Goal::Registered { program, .. }, None) if entry.is_none() => add(&mut document, program)?,
        (Goal::Registered { .. }, None) => return Err(server_name_is_taken()),
        (Goal::Registered { program, .. }, Some(old)) if old != program => set_program(&mut document, program),
        (Goal::Removed, Some(_)) => remove(&mut document),
        _ => return Ok(text.to_owned()),
    }
    // toml_edit ends lines with LF, except inside a string.
    let edited = document.to_string();
    Ok(if text.contains("\r\n") { edited.replace("\r\n", "\n").replace('\n', "\r\n") } else { edited })
}

fn add(document: &mut DocumentMut, program: &str) -> Result<(), Failure> {
    let mut entry = Table::new();
    entry["command"] = value(program);
    entry["args"] = value(Array::from_iter(["mcp"]));
    let mut no_servers = Table::new();
    no_servers.set_implicit(true);
    let Some(servers) = document.entry(SERVERS).or_insert(Item::Table(no_servers)).as_table_like_mut() else {
        return Err(Failure::new(format!("{SERVERS} in it is not a table. Fix that, and run `setup` again")));
    };
    servers.insert(SERVER, Item::Table(entry));
    Ok(())
}

fn set_program(document: &mut DocumentMut, program: &str) {
    if let Some(command) = document[SERVERS][SERVER]["command"].as_value_mut() {
        let comments = command.decor().clone();
        *command = program.into();
        *command.decor_mut() = comments;
    }
}

fn remove(document: &mut DocumentMut) {
    let removed = document[SERVERS].as_table_like_mut().and_then(|servers| servers.remove(SERVER));
    // The comments above a table go with it, but they are the user's.
    let above = removed.as_ref().and_then(|entry| entry.as_table()?.decor().prefix()?.as_str());
    if let Some(comments) = above.filter(|above| above.contains('#')) {
        let trailing = format!("{comments}{}", document.trailing().as_str().unwrap_or_default());
        document.set_trailing(trailing);
    }
}
