//! How a project runs `cargo clippy`: on which packages, targets and features, and with which lints.

use std::path::{Path, PathBuf};

use crate::base::path::normalize;
use crate::extension::scripts::{self, Arguments, Origin, Program, Run};
use crate::vfs::Snapshot;

pub(super) const CLIPPY: Program = Program { name: "clippy", command: &["cargo", "clippy"], task_files: &[] };
const TASK_RUNNERS: [Program; 2] = [
    Program { name: "make", command: &["make"], task_files: &[] },
    Program { name: "just", command: &["just"], task_files: &[] },
];

/// The arguments that are kept. They choose what is checked, and can name no program and no path.
#[rustfmt::skip]
pub(super) const SWITCHES: &[&str] = &[
    "--workspace", "--all", "--all-targets", "--lib", "--bins", "--tests", "--benches", "--examples", "--all-features",
    "--no-default-features",
];
const SELECTORS: &[&str] = &["--features", "-F", "--package", "-p", "--exclude"];
const LEVELS: &[&str] = &["--allow", "--warn", "--deny", "--forbid", "-A", "-W", "-D", "-F"];

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Command {
    /// That of the manifest that it is run on.
    pub(super) folder: PathBuf,
    pub(super) selection: Vec<String>,
    pub(super) lints: Vec<String>,
    pub(super) denies_warnings: bool,
}

/// The runs that CI or a hook makes, itself or through a recipe. Any other recipe may be one that nobody passes.
pub(super) fn required_runs(files: &Snapshot, folder: &Path) -> Vec<Run> {
    let is_called = |recipe: &String| {
        let mut calls = TASK_RUNNERS.iter().flat_map(|runner| scripts::runs(files, folder, runner));
        calls.any(|call| call.origin != Origin::Task && call.arguments.has(&[recipe]))
    };
    let mut runs = native_runs(files, folder);
    runs.retain(|run| run.origin != Origin::Task || run.recipe.as_ref().is_some_and(is_called));
    runs
}

/// Less those that are for another toolchain or platform, or that change files.
pub(super) fn native_runs(files: &Snapshot, folder: &Path) -> Vec<Run> {
    let is_foreign = |word: &String| {
        word.starts_with("+nightly") || word == "--fix" || word == "--target" || word.starts_with("--target=")
    };
    let mut runs = scripts::runs(files, folder, &CLIPPY);
    runs.retain(|run| !run.arguments.0.iter().any(is_foreign));
    runs
}

impl Command {
    pub(super) fn plain(folder: &Path) -> Command {
        Command { folder: folder.to_owned(), selection: vec!["--workspace".to_owned()], ..Command::default() }
    }

    pub(super) fn of(run: &Run) -> Command {
        let mut parts = run.arguments.0.splitn(2, |word| word == "--").map(|words| Arguments(words.to_vec()));
        let (own, lints) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
        let manifest = normalize(&run.folder.join(own.values(&["--manifest-path"]).pop().unwrap_or("Cargo.toml")));
        let switches = own.0.iter().filter(|word| SWITCHES.contains(&word.as_str())).cloned();
        let flags = run.variables.get("RUSTFLAGS").map_or(String::new(), |flags| flags.replace(' ', ""));
        let mut command = Command {
            folder: manifest.parent().unwrap_or(&run.folder).to_owned(),
            selection: switches.chain(valued(&own.0, SELECTORS)).collect(),
            lints: Vec::new(),
            denies_warnings: flags.contains("-Dwarnings") || flags.contains("--denywarnings"),
        };
        for lint in valued(&lints.0, LEVELS) {
            if matches!(lint.as_str(), "-Dwarnings" | "--deny=warnings") {
                command.denies_warnings = true;
            } else {
                command.lints.push(lint);
            }
        }
        command
    }
}

/// Those of the flags that have a plain value, each as one word with it.
fn valued(words: &[String], flags: &[&str]) -> Vec<String> {
    let mut found = Vec::new();
    for (index, word) in words.iter().enumerate() {
        let Some((flag, rest)) = flags.iter().find_map(|flag| Some((flag, word.strip_prefix(flag)?))) else { continue };
        let value = if rest.is_empty() { words.get(index + 1).map_or("", String::as_str) } else { rest };
        let value = value.trim_start_matches('=');
        if value.starts_with(char::is_alphanumeric)
            && value.chars().all(|c| c.is_alphanumeric() || "_-:,/ ".contains(c))
        {
            found.push(format!("{flag}{}{value}", if flag.starts_with("--") { "=" } else { "" }));
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_chooses_code_and_lints_is_taken() {
        let words = |text: &str| shlex::split(text).unwrap();
        let written = "+stable --all-targets --config build.rustc=x --features 'a b' -p $ --manifest-path a/Cargo.toml \
            -- -D warnings -A clippy::x";
        let mut run = Run::default();
        run.arguments = Arguments(words(written));
        let (selection, lints) = (words("--all-targets '--features=a b'"), words("-Aclippy::x"));
        assert_eq!(Command::of(&run), Command { folder: "a".into(), selection, lints, denies_warnings: true });
    }
}
