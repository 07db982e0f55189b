//! Reads what one run of cargo printed, and the dep-info files in which rustc lists what it read.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::diagnostic::Diagnostic;
use super::metadata::Target;
use crate::base::path::file_name;

/// A line of `--message-format=json`.
#[derive(Deserialize)]
#[serde(tag = "reason", rename_all = "kebab-case")]
pub(super) enum Message {
    CompilerArtifact(Artifact),
    #[serde(rename = "compiler-message")]
    Diagnostic {
        target: Target,
        message: Diagnostic,
    },
    BuildScriptExecuted {
        package_id: String,
        cfgs: Vec<String>,
        out_dir: PathBuf,
    },
    BuildFinished,
}

/// A crate that was compiled, in this run or in an earlier one that still holds.
#[derive(Deserialize)]
pub(super) struct Artifact {
    pub(super) package_id: String,
    pub(super) manifest_path: PathBuf,
    pub(super) target: Target,
    pub(super) profile: Profile,
    pub(super) features: Vec<String>,
    filenames: Vec<PathBuf>,
}

#[derive(Deserialize)]
pub(super) struct Profile {
    pub(super) test: bool,
}

impl Artifact {
    /// It lies beside the output and has its hash. A build script's hash is in the name of its folder.
    pub(super) fn dep_info(&self) -> Option<PathBuf> {
        let is_hash = |word: &&str| word.len() == 16 && word.bytes().all(|byte| byte.is_ascii_hexdigit());
        let output = self.filenames.first()?;
        let mut words = output.ancestors().take(3).flat_map(|path| file_name(path).rsplit(['-', '.']));
        Some(output.with_file_name(format!("{}-{}.d", self.target.name.replace('-', "_"), words.find(is_hash)?)))
    }
}

/// Whether a package's sources are the user's own to edit.
pub(super) fn is_local(package_id: &str) -> bool {
    package_id.contains("path+file:")
}

/// A run of rustc that ended with errors. Cargo has no message for one, but `--verbose` quotes its command.
pub(super) struct FailedRun(Vec<String>);

impl FailedRun {
    pub(super) fn all(stderr: &str) -> Vec<FailedRun> {
        let reports = stderr.split("\nerror: ").filter(|report| report.starts_with("could not compile `"));
        let read = |report: &str| {
            let command = report.split_once("process didn't exit successfully: `")?.1;
            // Any other status is a crash.
            Some(FailedRun(shlex::split(command.split_once("` (exit status: 1)")?.0)?))
        };
        reports.filter_map(read).collect()
    }

    pub(super) fn crate_root(&self) -> Option<&Path> {
        self.0.iter().find(|word| word.ends_with(".rs")).map(Path::new)
    }

    /// A test with no harness has only the `cfg`.
    pub(super) fn is_test(&self) -> bool {
        self.0.iter().any(|word| word == "--test") || self.values("--cfg").any(|cfg| cfg == "test")
    }

    pub(super) fn values<'a>(&'a self, flag: &'a str) -> impl Iterator<Item = &'a str> {
        self.0.windows(2).filter(move |pair| pair[0] == flag).map(|pair| pair[1].as_str())
    }

    pub(super) fn dep_info(&self) -> Option<PathBuf> {
        let suffix = self.values("-C").find_map(|option| option.strip_prefix("extra-filename=")).unwrap_or_default();
        let name = format!("{}{suffix}.d", self.values("--crate-name").next()?);
        Some(Path::new(self.values("--out-dir").next()?).join(name))
    }
}

/// The inputs that a dep-info file lists. Each has a rule of its own, with nothing after the colon.
pub(super) fn dep_info_inputs(text: &str) -> impl Iterator<Item = PathBuf> {
    let rules = text.lines().filter(|line| !line.starts_with('#'));
    rules.filter_map(|line| line.strip_suffix(':')).map(|path| path.replace("\\ ", " ").into())
}

/// The paths that a build script asked cargo to watch.
pub(super) fn watched_paths(script_output: &str) -> impl Iterator<Item = &str> {
    let directives = script_output.lines().filter_map(|line| line.strip_prefix("cargo:"));
    directives.filter_map(|directive| directive.trim_start_matches(':').strip_prefix("rerun-if-changed="))
}
