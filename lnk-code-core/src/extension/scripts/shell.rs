//! Finds a program's runs in the text of a shell script. What it cannot follow becomes [`UNKNOWN`].

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::LazyLock;

use regex_lite::{Captures, Regex};

use super::{Arguments, Program, Run, UNKNOWN};
use crate::base::path::normalize;

/// What may stand directly before a command.
const KEYWORDS: [&str; 12] = ["!", "$", "{", "command", "do", "elif", "else", "env", "exec", "if", "then", "time"];
/// After one of these, a later word may be a command, as in `uv run --frozen`.
const LAUNCHERS: [&str; 9] = ["-exec", "-m", "bunx", "exec", "npx", "run", "uvx", "x", "xargs"];
/// The launchers' options whose value may be a program's name.
const NAMING_OPTIONS: [&str; 9] =
    ["--extra", "--from", "--group", "--only-group", "--package", "--with", "-e", "-p", "-s"];
const NOT_RUNS: [&str; 5] = ["-v", "add", "echo", "install", "printf"];

/// A variable or a substitution, in the forms of the shell, make, just and GitHub.
static EXPANSION: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(r"\$?\{\{([^}]*)\}\}|\$\{([^}]*)\}|\$+\(((?:[^()]|\([^()]*\))*)\)|\$(\w+|[@*])|`[^`]*`").ok()
});

pub(super) type Variables = BTreeMap<String, String>;

/// `context` has the folder and the variables at the script's start.
pub(super) fn runs(script: &str, mut context: Run, program: &Program) -> Vec<Run> {
    let (mut runs, start) = (Vec::new(), context.folder.clone());
    for line in script.replace("\\\n", " ").lines() {
        let expanded = expand(line, &context.variables);
        let words = shlex::split(&space_operators(&expanded)).unwrap_or_default();
        let outside = context.folder.clone();
        let commands: Vec<&[String]> = words.split_inclusive(|word| is_operator(word)).collect();
        for (index, with_operator) in commands.iter().enumerate() {
            let (command, operator) = split_operator(with_operator);
            let next = commands.get(index + 1).and_then(|next| next.first());
            let cannot_fail = operator == "||" && next.is_some_and(|word| word == "true" || word == ":");
            let piped_from = index.checked_sub(1).map(|before| split_operator(commands[before]).0);
            if let Some(run) = run_in(command, piped_from.unwrap_or_default(), &context, program) {
                runs.extend((!cannot_fail).then_some(run));
            }
            if let [.., shell, option, inner] = command
                && option == "-c"
                && shell.ends_with("sh")
            {
                runs.extend(self::runs(inner, context.clone(), program));
            }
            follow(command, &start, &mut context);
            if operator == ")" {
                context.folder.clone_from(&outside);
            }
        }
    }
    runs
}

/// Puts in the values that are known.
pub(super) fn expand(text: &str, variables: &Variables) -> String {
    let value = |found: &Captures<'_>| {
        let name = found.iter().skip(1).flatten().next().map_or("", |name| name.as_str().trim());
        // The caller's own arguments are taken to be none.
        let unset = if matches!(name, "@" | "*") { String::new() } else { UNKNOWN.to_string() };
        variables.get(name.trim_start_matches("env.")).cloned().unwrap_or(unset)
    };
    EXPANSION.as_ref().map_or_else(|| text.to_owned(), |pattern| pattern.replace_all(text, value).into_owned())
}

fn is_operator(word: &str) -> bool {
    matches!(word, "&&" | "||" | "|" | "&" | ";" | "(" | ")")
}

fn split_operator(words: &[String]) -> (&[String], &str) {
    match words.split_last() {
        Some((last, command)) if is_operator(last) => (command, last),
        _ => (words, ""),
    }
}

/// shlex takes `a;` for one word.
fn space_operators(line: &str) -> String {
    let (mut spaced, mut quote) = (String::new(), None);
    for c in line.chars() {
        match quote {
            None if matches!(c, ';' | '(' | ')') && !spaced.ends_with('\\') => spaced.extend([' ', c, ' ']),
            _ => spaced.push(c),
        }
        if matches!(c, '"' | '\'') && quote.is_none_or(|open| open == c) {
            quote = quote.xor(Some(c));
        }
    }
    spaced
}

/// Takes in a change of folder, or a variable's new value. `start` is the script's first folder.
fn follow(command: &[String], start: &Path, context: &mut Run) {
    let words: Vec<&str> = command.iter().map(String::as_str).skip_while(|word| KEYWORDS.contains(word)).collect();
    match words[..] {
        ["cd" | "pushd", folder] if folder != "-" && !folder.contains(UNKNOWN) => {
            context.folder = normalize(&context.folder.join(folder));
        }
        // Most that cannot be followed lead back to the top, which is also the widest guess.
        ["cd" | "pushd" | "popd", ..] => context.folder = start.to_owned(),
        [word] | ["export", word] => {
            if let Some((name, value)) = assignment(word) {
                add_value(&mut context.variables, name, &value);
            }
        }
        _ => {}
    }
}

/// Which of two assignments takes effect is not known, so the variable gets both values.
pub(super) fn add_value(variables: &mut Variables, name: String, value: &str) {
    let known = variables.entry(name).or_default();
    *known = format!("{known} {value}").trim().to_owned();
}

fn assignment(word: &str) -> Option<(String, String)> {
    let (name, value) = word.split_once('=')?;
    name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_').then(|| (name.to_owned(), value.to_owned()))
}

/// `before` is the command before this one, which may feed it.
fn run_in(command: &[String], before: &[String], context: &Run, program: &Program) -> Option<Run> {
    let (name, subcommand) = program.command.split_first()?;
    let is_program = |at: &usize| {
        let written =
            command[*at].rsplit('/').next().and_then(|word| word.trim_start_matches(UNKNOWN).split('@').next());
        written == Some(name) && !command[..*at].last().is_some_and(|word| NAMING_OPTIONS.contains(&word.as_str()))
    };
    let (lead, rest) = command.split_at((0..command.len()).find(is_program)?);
    let has = |words: &[&str]| lead.iter().any(|word| words.contains(&word.as_str()));
    let is_direct = lead.iter().all(|word| KEYWORDS.contains(&word.as_str()) || assignment(word).is_some());
    if !(is_direct || has(&LAUNCHERS)) || has(&NOT_RUNS) {
        return None;
    }

    let mut words: Vec<String> = rest[1..].iter().take_while(|word| !word.contains('>')).cloned().collect();
    words.retain(|word| !word.is_empty());
    // A toolchain may be chosen before the subcommand.
    let at = words.iter().take_while(|word| word.starts_with('+')).count();
    if words.get(at..at + subcommand.len())? != subcommand || words.iter().any(|word| word == "--version") {
        return None;
    }
    words.drain(at..at + subcommand.len());
    if has(&["-exec"]) {
        words.retain(|word| word != "{}" && word != "+");
        words.extend(found_by(lead));
    } else if has(&["xargs"]) {
        words.extend(found_by(before));
    }
    let mut run = Run { arguments: Arguments(words), ..context.clone() };
    run.variables.extend(lead.iter().filter_map(|word| assignment(word)));
    if let Some(folder) = Arguments(lead.to_vec()).values(&["--directory"]).last() {
        run.folder = normalize(&run.folder.join(folder));
    }
    Some(run)
}

/// Patterns for the files that a `find` gives, or more.
fn found_by(command: &[String]) -> Vec<String> {
    let Some((_, rest)) = command.split_first().filter(|(program, _)| *program == "find") else {
        return vec![UNKNOWN.to_string()];
    };
    let tests = Arguments(rest.to_vec());
    let mut names = tests.values(&["-name"]);
    if names.is_empty() || tests.has(&["-not", "!", "-prune"]) {
        names = vec!["*"];
    }
    let folders = rest.iter().take_while(|word| !word.starts_with(['-', '(', '!']));
    folders.flat_map(|folder| names.iter().map(move |name| format!("{folder}/**/{name}"))).collect()
}
