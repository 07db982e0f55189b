//! How the project runs shellcheck: on which scripts, and with which options. A script that its own check leaves out,
//! or a comment that it does not ask for, is not its error.

use std::path::Path;

use crate::base::path::normalize;
use crate::extension::scripts::{self, Arguments, Program, Run};
use crate::vfs::Snapshot;

const SHELLCHECK: Program = Program { name: "shellcheck", command: &["shellcheck"], task_files: &[] };

/// The options that decide what is reported, in their short and long forms.
const OPTIONS: [[&str; 2]; 4] = [["-S", "--severity"], ["-e", "--exclude"], ["-s", "--shell"], ["-o", "--enable"]];
const WITH_VALUES: &[&str] = &[
    "-S",
    "--severity",
    "-e",
    "--exclude",
    "-s",
    "--shell",
    "-o",
    "--enable",
    "-f",
    "--format",
    "-P",
    "--source-path",
];

#[derive(Debug, Default)]
pub(super) struct Usage {
    pub(super) options: Vec<String>,
    /// `None` if it takes every script.
    run: Option<Run>,
}

/// Each way in which a project in this folder runs it.
pub(super) fn find(files: &Snapshot, folder: &Path) -> Vec<Usage> {
    scripts::runs(files, folder, &SHELLCHECK).into_iter().map(Usage::of).collect()
}

/// The first file in this folder that runs it, written as a mark is.
pub(super) fn sign(files: &Snapshot, folder: &Path) -> Option<String> {
    Some(scripts::runs_in(files, folder, &SHELLCHECK).first()?.sign(folder, &SHELLCHECK))
}

impl Usage {
    fn of(mut run: Run) -> Usage {
        // The last two are inputs of its GitHub action.
        let variable = |name| run.variables.get(name).map(String::as_str);
        let mut words: Vec<String> = variable("SHELLCHECK_OPTS").and_then(shlex::split).unwrap_or_default();
        words.extend(variable("severity").map(|level| format!("--severity={level}")));
        words.extend(variable("scandir").map(str::to_owned));
        run.arguments.0.extend(words);
        Usage { options: options(&run.arguments), run: Some(run) }
    }

    pub(super) fn takes(&self, script: &Path) -> bool {
        let Some(run) = &self.run else { return true };
        let lists = ["ignore", "ignore_paths", "ignore_names"].iter().filter_map(|name| run.variables.get(*name));
        let is_ignored = |word: &str| scripts::is_within(script, &normalize(&run.folder.join("**").join(word)));
        run.covers(WITH_VALUES, script) && !lists.flat_map(|list| list.split_whitespace()).any(is_ignored)
    }
}

/// In their long forms.
fn options(arguments: &Arguments) -> Vec<String> {
    let is_plain = |value: &&str| value.chars().all(|c| c.is_ascii_alphanumeric() || ",-".contains(c));
    let written = |forms: &[&str; 2]| {
        arguments.values(forms).into_iter().filter(is_plain).map(|it| format!("{}={it}", forms[1])).collect::<Vec<_>>()
    };
    OPTIONS.iter().flat_map(written).collect()
}
