//! The runs in the files of task runners, and in plain scripts.

use regex_lite::Regex;
use toml::Value;

use super::shell;
use super::{Program, Run, UNKNOWN};

pub(super) const RECIPE_FILES: [&str; 3] = ["Makefile", "justfile", "Justfile"];

/// The keys under which TOML files keep commands. Anywhere else, a program's name is a dependency.
const TASK_KEYS: [&str; 3] = ["commands", "scripts", "tasks"];

pub(super) fn runs(name: &str, text: &str, context: Run, program: &Program) -> Vec<Run> {
    let commands = match name {
        _ if RECIPE_FILES.contains(&name) => return recipes(text, context, program),
        _ if name.ends_with(".ini") => ini_commands(text),
        _ if name.ends_with(".toml") => toml_commands(&text.parse::<toml::Table>().unwrap_or_default().into(), false),
        _ if program.task_files.contains(&name) => session_runs(text),
        _ => return shell::runs(text, context, program),
    };
    commands.iter().flat_map(|command| shell::runs(&with_defaults(command), context.clone(), program)).collect()
}

/// Each line of a recipe has a shell of its own.
fn recipes(text: &str, mut context: Run, program: &Program) -> Vec<Run> {
    let text = text.replace("\\\n", " ");
    let lines = || text.lines().filter(|line| !line.starts_with('#'));
    // A recipe sees the variables that are set below it too.
    for (name, value) in lines().filter_map(definition) {
        let value = shell::expand(value, &context.variables);
        shell::add_value(&mut context.variables, name.to_owned(), &value);
    }
    let mut runs = Vec::new();
    for line in lines().filter(|line| definition(line).is_none()) {
        let mut command = line;
        if !line.starts_with(['\t', ' ']) {
            if let Some((recipe, _)) = line.split_once(':') {
                context.recipe = Some(recipe.trim().to_owned());
            }
            command = line.split_once(';').map_or("", |(_, command)| command);
        }
        let command = command.trim_start_matches(['\t', ' ', '@']);
        // With `-`, a failure does not count.
        if !command.starts_with('-') {
            runs.extend(shell::runs(command, context.clone(), program));
        }
    }
    runs
}

fn definition(line: &str) -> Option<(&str, &str)> {
    let (name, value) =
        line.split_once('=').filter(|(name, _)| !name.starts_with(['\t', ' ']) && !name.contains(';'))?;
    let name = name.trim_start_matches("export ").trim_end_matches([':', '?', '+', ' ', '\t']);
    Some((name, value.trim().trim_matches(['"', '\''])))
}

fn ini_commands(text: &str) -> Vec<String> {
    let in_folder = |section: &str| {
        let mut settings = section.lines().filter_map(|line| line.split_once('='));
        let folder = settings.find(|(key, _)| matches!(key.trim(), "changedir" | "change_dir")).map_or(".", |it| it.1);
        section_commands(section).iter().map(|command| format!("cd {folder}; {command}")).collect::<Vec<_>>()
    };
    text.split("\n[").flat_map(in_folder).collect()
}

fn section_commands(text: &str) -> Vec<String> {
    let (mut commands, mut is_in_commands) = (Vec::new(), false);
    for mut line in text.replace("\\\n", " ").lines() {
        if !line.is_empty() && !line.starts_with([' ', '\t']) {
            let (key, value) = line.split_once('=').unwrap_or_default();
            (is_in_commands, line) = (key.trim() == "commands", value);
        }
        // A line may begin with the environments that it is for.
        let line = line.trim().split_once(": ").filter(|(lead, _)| !lead.contains(' ')).map_or(line, |it| it.1);
        commands.extend(is_in_commands.then(|| line.to_owned()));
    }
    commands
}

/// A command is a string, or in a list of commands a list of words.
fn toml_commands(value: &Value, is_task: bool) -> Vec<String> {
    let words = |item: &Value| Some(item.as_array()?.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(" "));
    match value {
        Value::String(command) if is_task => vec![command.clone()],
        Value::Array(items) if is_task => {
            items.iter().flat_map(|item| words(item).map_or_else(|| toml_commands(item, true), |it| vec![it])).collect()
        }
        Value::Table(table) => {
            let entries = table.iter().filter(|(key, _)| *key != "help");
            entries
                .flat_map(|(key, value)| toml_commands(value, is_task || TASK_KEYS.contains(&key.as_str())))
                .collect()
        }
        _ => Vec::new(),
    }
}

/// `session.run("a", "b", *rest)`
fn session_runs(text: &str) -> Vec<String> {
    let word = |argument: &str| match argument.trim() {
        literal if literal.starts_with(['"', '\'']) => literal.to_owned(),
        other if other.is_empty() || other.contains('=') || other.ends_with(".posargs") => String::new(),
        _ => UNKNOWN.to_string(),
    };
    let calls = text.split(".run(").skip(1).filter_map(|call| call.split(')').next());
    calls.map(|arguments| arguments.split(',').map(word).collect::<Vec<_>>().join(" ")).collect()
}

/// tox and Hatch write the caller's arguments as `{posargs:src tests}`, and other values as `{name}`.
fn with_defaults(command: &str) -> String {
    let replace = |text: &str, pattern, with| Regex::new(pattern).map(|it| it.replace_all(text, with).into_owned());
    let command = command.replace("{toxinidir}", ".").replace("{tox_root}", ".");
    let replaced = replace(&command, r"\{(?:pos)?args:?([^}]*)\}", "$1");
    replaced.and_then(|command| replace(&command, r"\$?\{[^}]*\}", "$$")).unwrap_or(command)
}
