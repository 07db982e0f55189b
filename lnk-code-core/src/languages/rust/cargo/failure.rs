//! Why cargo failed, when that is not for errors in the project's code.

use std::path::Path;

use crate::base::gap::{Gap, GapKind};
use crate::base::text::inline;
use crate::extension::toolchain::{Output, Runner};
use crate::lsp::Problem;
use crate::vfs::Snapshot;

/// How the lines begin that only tell of cargo's progress.
const PROGRESS: &[&str] = &["Checking ", "Compiling ", "Dirty ", "Fresh ", "Running `", "warning: build failed"];

/// Words of cargo's and rustup's, what is then missing, and the command that installs it.
const MISSING: &[(&[&str], &str, &str)] = &[
    (&["offline mode", "--offline was specified"], "a dependency", "cargo fetch"),
    (&["no such command: `clippy`", "'cargo-clippy' is not installed"], "clippy", "rustup component add clippy"),
    (&["' is not installed"], "the toolchain", "rustup toolchain install"),
];

/// `errors` are rustc's.
pub(super) fn gap<'a>(
    output: &Output,
    errors: impl Iterator<Item = &'a Problem>,
    files: &Snapshot,
    root: &Path,
    runner: &Runner,
) -> Gap {
    let is_noise =
        |line: &str| PROGRESS.iter().any(|it| line.trim_start().starts_with(it)) || line.contains("--crate-name");
    let lines = output.stderr.lines().skip_while(|line| !line.starts_with("error")).filter(|line| !is_noise(line));
    let mut said: Vec<&str> = errors.map(|error| error.message.as_str()).collect();
    said.sort_unstable();
    said.dedup();
    said.splice(..0, lines);
    let (said, name) = (said.join("\n"), files.name(root));

    let mut paths = said.split('`').skip(1).step_by(2).map(Path::new).filter(|path| path.is_absolute());
    if let Some(hidden) = paths.find_map(|path| runner.hidden(package_folder(path), "a path that cargo needs")) {
        return hidden;
    }
    if let Some((_, what, command)) = MISSING.iter().find(|(words, ..)| words.iter().any(|it| said.contains(it))) {
        let reason = format!("{what} that the Cargo project in {name} needs is not installed");
        return Gap::new(GapKind::Install, reason).quoting(said).run(files.command_in(root, command));
    }
    if let Some(platform) = missing_platform(&said) {
        let reason = format!("the standard library for {} is not installed", inline(platform));
        return Gap::new(GapKind::Install, reason)
            .run(files.command_in(root, &format!("rustup target add {platform}")));
    }
    if said.is_empty() {
        return output.failure();
    }
    let reason = format!("cargo could not check all of the project in {name}: fix what it says, and ask again");
    Gap::new(GapKind::Configuration, reason).quoting(said)
}

/// For a build whose errors come of a standard library that is not there.
pub(super) fn missing_platform(message: &str) -> Option<&str> {
    let platform = message.split_once("` target may not be installed")?.0.rsplit('`').next()?;
    platform.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c)).then_some(platform)
}

/// A manifest is of no use without the sources around it.
fn package_folder(path: &Path) -> &Path {
    path.parent().filter(|_| path.ends_with("Cargo.toml")).unwrap_or(path)
}
