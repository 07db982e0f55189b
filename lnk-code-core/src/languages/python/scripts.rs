//! Reads, from a project's scripts and CI files, which paths it gives to a type checker, and with which rules.

use std::path::{Path, PathBuf};

use super::setup::is_module;
use crate::base::path::{extension, normalize};
use crate::vfs::Snapshot;

const FILES: [&str; 9] = [
    ".gitlab-ci.yml",
    ".pre-commit-config.yaml",
    "Justfile",
    "Makefile",
    "hatch.toml",
    "justfile",
    "noxfile.py",
    "pyproject.toml",
    "tox.ini",
];
const FOLDERS: [&str; 2] = [".github/workflows", "scripts"];
/// What may stand before a command. Before any other word, the tool's name is prose or a dependency.
const LEADS: [&str; 15] =
    ["", "!", "&&", "-", "-m", "=", "cmd:", "entry:", "exec", "if", "run", "run:", "script:", "session.run", "uvx"];
/// How the flags begin that only choose rules. A script chooses nothing else.
const RULE_FLAGS: [&str; 10] = [
    "--allow-",
    "--check-untyped-defs",
    "--disallow-",
    "--explicit-package-bases",
    "--ignore-missing-imports",
    "--namespace-packages",
    "--no-implicit-",
    "--no-strict-optional",
    "--strict",
    "--warn-",
];
const FLAGS_WITH_A_PATH: [&str; 5] = ["--cache-dir", "--exclude", "--html-report", "--project", "--python"];

#[derive(Debug, Default, PartialEq)]
pub(super) struct OwnCommand {
    /// All that any of its runs checks. Empty if that is the whole project, or cannot be told.
    pub(super) paths: Vec<PathBuf>,
    /// Those that all of its runs have.
    pub(super) flags: Vec<String>,
}

impl OwnCommand {
    /// `command` is the program and its subcommand.
    pub(super) fn read(files: &Snapshot, root: &Path, command: &[&str]) -> OwnCommand {
        let listed = FOLDERS.iter().flat_map(|folder| files.children(&root.join(folder)));
        let at_top = files.children(root).into_iter().filter(|file| extension(file) == "sh");
        let scripts =
            FILES.iter().map(|name| root.join(name)).chain(listed.filter(|file| !is_module(file))).chain(at_top);
        let texts: Vec<String> = scripts.filter_map(|file| files.read_text(&file).ok()).collect();
        let resolve = |word: &str| {
            let mut paths = [root.join(word), root.join("src").join(word)].into_iter().map(|path| normalize(&path));
            paths.find(|path| {
                path.starts_with(root) && (files.has_folder(path) || (is_module(path) && files.has_file(path)))
            })
        };
        let mut own = OwnCommand::parse(&texts.join("\n"), command, &resolve);
        if own.paths.iter().any(|path| path == root) {
            own.paths.clear();
        }
        own
    }

    pub(super) fn covers(&self, file: &Path) -> bool {
        self.paths.is_empty() || self.paths.iter().any(|path| file.starts_with(path))
    }

    fn parse(scripts: &str, command: &[&str], resolve: &dyn Fn(&str) -> Option<PathBuf>) -> OwnCommand {
        let mut runs = Vec::new();
        let mut has_unknown_paths = false;
        let scripts = scripts.replace("\\\r\n", " ").replace("\\\n", " ");
        for arguments in scripts.lines().filter_map(|line| arguments_in(line, command)) {
            let mut run = OwnCommand::default();
            let mut words = arguments.into_iter();
            while let Some(word) = words.next() {
                // tox and Hatch write their defaults as `{posargs:src tests}`.
                let word = word.trim_start_matches("{posargs").trim_start_matches("{args").trim_matches([':', '}']);
                if FLAGS_WITH_A_PATH.contains(&word) {
                    words.next();
                } else if RULE_FLAGS.iter().any(|start| word.starts_with(start)) && !word.contains(['=', '$', '{']) {
                    run.flags.push(word.to_owned());
                } else if !word.is_empty() && !word.starts_with('-') {
                    has_unknown_paths |= word.contains(['$', '{', '*']);
                    run.paths.extend(resolve(word));
                }
            }
            // A run with no path takes them from the configuration, or is the whole project.
            has_unknown_paths |= command.len() > 1 && run.paths.is_empty();
            if !run.paths.is_empty() || !run.flags.is_empty() {
                runs.push(run);
            }
        }
        let mut flags = runs.first().map(|run| run.flags.clone()).unwrap_or_default();
        flags.retain(|flag| runs.iter().all(|run| run.flags.contains(flag)));
        let mut paths: Vec<PathBuf> =
            runs.into_iter().flat_map(|run| run.paths).filter(|_| !has_unknown_paths).collect();
        paths.sort();
        paths.dedup_by(|inner, outer| inner.starts_with(outer));
        OwnCommand { paths, flags }
    }
}

/// The words after the command, in a line of a shell script or in a list of strings.
fn arguments_in<'a>(line: &'a str, command: &[&str]) -> Option<Vec<&'a str>> {
    let is_separator = |c: char| c.is_whitespace() || "\"',[]()@".contains(c);
    let code = line.split('#').next()?.trim_end().trim_end_matches("; then");
    let words: Vec<&str> = [""].into_iter().chain(code.split(is_separator).filter(|word| !word.is_empty())).collect();
    let is_program = |word: &&str| word.rsplit('/').next() == command.first().copied();
    let at = words.iter().position(is_program)?;
    let (before, after) = (&words[..at], words.get(at + command.len()..)?);
    let is_command = before.last().is_some_and(|lead| LEADS.contains(lead)) || before.contains(&"run");
    let is_elsewhere = before.iter().any(|word| ["cd", "install", "name:", "name"].contains(word));
    let arguments = after.iter().copied().take_while(|word| !word.starts_with(['&', '|', ';', '>']));
    (is_command && !is_elsewhere && words[at + 1..at + command.len()] == command[1..]).then(|| arguments.collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(scripts: &str, paths: &[&str], flags: &[&str]) {
        let resolve = |word: &str| ["app", "app/core", "tests"].contains(&word).then(|| word.into());
        let own = OwnCommand::parse(scripts, &["mypy"], &resolve);
        assert_eq!(own.paths, paths.iter().map(Path::new).collect::<Vec<_>>());
        assert_eq!(own.flags, flags);
    }

    #[test]
    fn the_paths_of_all_runs_and_the_rules_that_they_share_count() {
        check("\t@uv run --frozen mypy --strict --exclude tests \\\n app && pytest tests", &["app"], &["--strict"]);
        check("run: mypy --strict app/core\ntypes = 'mypy {args:app tests}'", &["app", "tests"], &[]);
        check("if ! mypy --pretty app; then", &["app"], &[]);
        check("session.run('mypy', '--python-executable=evil', '-p', 'app')", &["app"], &[]);
    }

    #[test]
    fn prose_and_paths_that_cannot_be_told_narrow_nothing() {
        check("- name: run mypy on app\n# mypy app\npip install mypy app\n  \"mypy\",", &[], &[]);
        check("mypy app\nmypy $(SOURCES)", &[], &[]);
    }
}
