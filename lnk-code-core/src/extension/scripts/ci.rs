//! The runs in CI files and in pre-commit's configuration, which are YAML.

use regex_lite::Regex;
use serde_json::Value;

use super::shell::{self, Variables};
use super::{Arguments, Program, Run, UNKNOWN};
use crate::base::path::normalize;
use crate::lsp::json::{items, string};

/// The keys under which the CI services keep a script, or a list of them.
const SCRIPT_KEYS: [&str; 4] = ["run", "script", "command", "bash"];

fn parse(text: &str) -> Value {
    serde_norway::from_str(text).unwrap_or_default()
}

pub(super) fn jobs(text: &str, context: Run, program: &Program) -> Vec<Run> {
    let mut runs = Vec::new();
    walk(&parse(text), context, program, &mut runs);
    runs
}

/// A workflow, a job and a step each set the folder and the variables of what lies within.
fn walk(part: &Value, mut context: Run, program: &Program, runs: &mut Vec<Run>) {
    for item in items(part) {
        walk(item, context.clone(), program, runs);
    }
    let Some(table) = part.as_object().filter(|_| part["continue-on-error"] != true && part["allow_failure"] != true)
    else {
        return;
    };
    context.variables.extend(variables(&part["env"]).into_iter().chain(variables(&part["variables"])));
    let folder = part["working-directory"].as_str().or(part["defaults"]["run"]["working-directory"].as_str());
    if let Some(folder) = folder.map(|it| shell::expand(it, &context.variables)).filter(|it| !it.contains(UNKNOWN)) {
        // Only GitHub has the key, and there it starts from the top, which is above `.github/workflows`.
        context.folder = normalize(&context.source.ancestors().nth(3).unwrap_or(&context.folder).join(folder));
    }
    runs.extend(action(part, &context, program));
    for (key, value) in table.iter().filter(|(key, _)| *key != "with") {
        let lines: Vec<&str> = items(value).iter().chain([value]).filter_map(Value::as_str).collect();
        if SCRIPT_KEYS.contains(&key.as_str()) {
            runs.extend(shell::runs(&lines.join("\n"), context.clone(), program));
        }
        walk(value, context.clone(), program, runs);
    }
}

fn variables(table: &Value) -> Variables {
    let entries = table.as_object().into_iter().flatten();
    entries
        .filter_map(|(name, value)| Some((name.clone(), shell::expand(value.as_str()?, &Variables::new()))))
        .collect()
}

/// A step that uses an action for the program.
fn action(step: &Value, context: &Run, program: &Program) -> Option<Run> {
    let name = step["uses"].as_str()?.split('@').next()?.to_lowercase();
    let is_named = name.split(['/', '-', '_']).any(|word| word == program.name) && !name.contains("setup");
    if !is_named && step["with"]["command"] != program.name {
        return None;
    }
    let mut run = context.clone();
    run.variables.extend(variables(&step["with"]));
    let words = |input| run.variables.get(input).and_then(|text| shlex::split(text)).unwrap_or_default();
    let mut words = [words("args"), words("src")].concat();
    match (program.command.get(1), words.first()) {
        (Some(subcommand), Some(first)) if first == subcommand => drop(words.remove(0)),
        (Some(_), Some(first)) if first == "format" || first == "--version" => return None,
        _ => {}
    }
    Some(Run { arguments: Arguments(words), ..run })
}

pub(super) fn hooks(text: &str, context: Run, program: &Program) -> Vec<Run> {
    let configuration = parse(text);
    let mut runs = Vec::new();
    let repositories = items(&configuration["repos"]).iter();
    for (repository, hook) in repositories.flat_map(|it| items(&it["hooks"]).iter().map(move |hook| (it, hook))) {
        let version = repository["rev"].as_str().map(|tag| tag.trim_start_matches('v').to_owned());
        let id = string(&hook["id"]);
        let entry = match hook["entry"].as_str() {
            Some(entry) => entry.to_owned(),
            None if id == program.name || id == program.command.join("-") => program.command.join(" "),
            None => continue,
        };
        if hook["stages"] == serde_json::json!(["manual"]) {
            continue;
        }
        let filters = [&configuration, hook].into_iter().flat_map(|it| [(&it["files"], true), (&it["exclude"], false)]);
        let filters = filters.filter_map(|(pattern, takes)| Some((Regex::new(pattern.as_str()?).ok()?, takes)));
        let filters = (hook["pass_filenames"] != false).then(|| filters.collect());
        for mut run in shell::runs(&entry, Run { version, filters, ..context.clone() }, program) {
            run.arguments.0.extend(items(&hook["args"]).iter().filter_map(Value::as_str).map(str::to_owned));
            runs.push(run);
        }
    }
    runs
}
