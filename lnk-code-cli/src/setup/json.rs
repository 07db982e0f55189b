//! Edits an agent's JSON settings in place, so that comments, order and layout stay as they were.

use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstRootNode, CstStringLit};
use jsonc_parser::{ParseOptions, json};

use super::{Goal, SERVER, files, program, server_name_is_taken};
use crate::agents::{Agent, Moment};
use crate::base::{Failure, limits};

/// Comments and trailing commas, and nothing else that JSON lacks.
const SYNTAX: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// Gives an empty text if the file held nothing but what we removed.
pub(super) fn edit(text: &str, agent: Agent, server: bool, hooks: bool, goal: Goal<'_>) -> Result<String, Failure> {
    let root = CstRootNode::parse(text, &SYNTAX)
        .map_err(|error| Failure::new(format!("it is not valid JSON: {error}. Fix it, and run `setup` again")))?;
    let top = root.object_value_or_create().ok_or_else(|| wrong_type("the outermost value", "an object"))?;
    let before = root.to_string();
    if server {
        edit_server(&top, agent, goal)?;
    }
    if hooks {
        edit_hooks(&top, agent, goal)?;
    }
    let after = root.to_string();
    if after == before {
        return Ok(text.to_owned());
    }
    let is_empty = matches!(after.split_whitespace().collect::<String>().as_str(), "{}" | r#"{"version":1}"#);
    Ok(if is_empty { String::new() } else { after })
}

fn edit_server(top: &CstObject, agent: Agent, goal: Goal<'_>) -> Result<(), Failure> {
    let key = if agent == Agent::Opencode { "mcp" } else { "mcpServers" };
    let entry = top.object_value(key).and_then(|servers| servers.get(SERVER));
    let our_program = entry.as_ref().and_then(|entry| server_program(&entry.object_value()?));
    match (goal, entry, our_program) {
        (Goal::Registered { program, .. }, None, _) => {
            let servers = top.object_value_or_create(key).ok_or_else(|| wrong_type(key, "an object"))?;
            servers.append(SERVER, server_entry(agent, program));
        }
        // The user may have added arguments or variables.
        (Goal::Registered { program, .. }, Some(_), Some(old)) => set_string(old, program),
        (Goal::Registered { .. }, Some(_), None) => return Err(server_name_is_taken()),
        (Goal::Removed, Some(entry), Some(_)) => {
            entry.remove();
            remove_if_empty(top, key);
        }
        (Goal::Removed, ..) => {}
    }
    Ok(())
}

fn server_entry(agent: Agent, program: &str) -> CstInputValue {
    match agent {
        Agent::Claude => json!({"type": "stdio", "command": program, "args": ["mcp"]}),
        Agent::Codex | Agent::Gemini => json!({"command": program, "args": ["mcp"]}),
        Agent::Copilot => json!({"type": "local", "command": program, "args": ["mcp"], "tools": ["*"]}),
        Agent::Cursor => json!({"command": program, "args": ["mcp", "--files", "${workspaceFolder}"]}),
        Agent::Opencode => json!({"type": "local", "command": [program, "mcp"]}),
    }
}

/// The string that names the entry's program, if that is ours.
fn server_program(entry: &CstObject) -> Option<CstStringLit> {
    let command = entry.get("command")?.value()?;
    let first_word = match command.as_array() {
        Some(words) => words.elements().first()?.as_string_lit()?,
        None => command.as_string_lit()?,
    };
    program::is_ours(&first_word.decoded_value().ok()?).then_some(first_word)
}

fn edit_hooks(top: &CstObject, agent: Agent, goal: Goal<'_>) -> Result<(), Failure> {
    for (event, moment) in files::hook_events(agent) {
        let list = top.object_value("hooks").and_then(|hooks| hooks.array_value(event));
        let ours = list.map(|list| our_handlers(&list)).unwrap_or_default();
        match goal {
            Goal::Registered { program, stop_only } if !(stop_only && moment == Moment::AfterTool) => {
                if ours.is_empty() {
                    add_handler(top, agent, event, handler(agent, moment, program)?)?;
                }
                for mut handler in ours.into_iter().filter(|handler| handler.words[0] != program) {
                    handler.words[0] = program.to_owned();
                    set_string(handler.command, &command_line(&handler.words)?);
                }
            }
            _ if ours.is_empty() => {}
            _ => {
                ours.into_iter().for_each(Handler::remove);
                if let Some(hooks) = top.object_value("hooks") {
                    remove_if_empty(&hooks, event);
                }
                remove_if_empty(top, "hooks");
            }
        }
    }
    Ok(())
}

/// One of our hooks, in the list of one event.
struct Handler {
    object: CstObject,
    /// What holds it together with a matcher, for the agents that have such groups.
    group: Option<CstObject>,
    command: CstStringLit,
    words: Vec<String>,
}

impl Handler {
    fn if_ours(node: &CstNode, group: Option<CstObject>) -> Option<Handler> {
        let object = node.as_object()?;
        let command = object.get("command")?.value()?.as_string_lit()?;
        let words = shlex::split(&command.decoded_value().ok()?)?;
        let is_ours = matches!(&words[..], [first, second, ..] if program::is_ours(first) && second == "hook");
        is_ours.then_some(Handler { object, group, command, words })
    }

    fn remove(self) {
        self.object.remove();
        if let Some(group) = self.group
            && group.array_value("hooks").is_some_and(|handlers| handlers.elements().is_empty())
        {
            group.remove();
        }
    }
}

fn our_handlers(list: &CstArray) -> Vec<Handler> {
    let mut ours = Vec::new();
    for element in list.elements() {
        match element.as_object().and_then(|group| group.array_value("hooks")) {
            Some(grouped) => {
                ours.extend(grouped.elements().iter().filter_map(|node| Handler::if_ours(node, element.as_object())));
            }
            None => ours.extend(Handler::if_ours(&element, None)),
        }
    }
    ours
}

fn handler(agent: Agent, moment: Moment, program: &str) -> Result<CstInputValue, Failure> {
    let command = command_line(&[program, "hook", agent.name()])?;
    let seconds = if moment == Moment::Stop { limits::AGENT_STOP_TIMEOUT } else { limits::AGENT_TIMEOUT }.as_secs();
    Ok(match agent {
        Agent::Copilot => json!({"type": "command", "command": command, "timeoutSec": seconds}),
        Agent::Cursor => json!({"command": command, "timeout": seconds}),
        Agent::Gemini => json!({"hooks": [{"type": "command", "command": command, "timeout": (seconds * 1000)}]}),
        _ => json!({"hooks": [{"type": "command", "command": command, "timeout": seconds}]}),
    })
}

fn add_handler(top: &CstObject, agent: Agent, event: &str, handler: CstInputValue) -> Result<(), Failure> {
    if matches!(agent, Agent::Copilot | Agent::Cursor) && top.get("version").is_none() {
        top.append("version", json!(1));
    }
    let hooks = top.object_value_or_create("hooks").ok_or_else(|| wrong_type("hooks", "an object"))?;
    hooks.array_value_or_create(event).ok_or_else(|| wrong_type(event, "a list"))?.append(handler);
    Ok(())
}

/// Agents give a hook's command to a shell.
fn command_line(words: &[impl AsRef<str>]) -> Result<String, Failure> {
    shlex::try_join(words.iter().map(AsRef::as_ref))
        .map_err(|error| Failure::new(format!("its hook cannot be written as a command: {error}")))
}

fn set_string(string: CstStringLit, value: &str) {
    if string.decoded_value().ok().as_deref() != Some(value) {
        string.replace_with(value.into());
    }
}

/// One that still holds a comment stays.
fn remove_if_empty(parent: &CstObject, key: &str) {
    let Some(property) = parent.get(key) else { return };
    let is_blank = |value: CstNode| value.to_string().chars().all(|c| c.is_whitespace() || "{}[]".contains(c));
    if property.value().is_some_and(is_blank) {
        property.remove();
    }
}

fn wrong_type(key: &str, expected: &str) -> Failure {
    Failure::new(format!("{key} in it is not {expected}. Fix that, and run `setup` again"))
}
