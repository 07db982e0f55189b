//! Shell scripts, by shellcheck, in a project that uses it. Its exit is its completion signal.

mod usage;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Deserialize;

use self::usage::Usage;
use crate::api::Severity;
use crate::base::deadline::Outcome;
use crate::base::gap::{Gap, GapKind};
use crate::base::limits;
use crate::base::path::extension;
use crate::extension::reported::{self, Columns, Reported};
use crate::extension::toolchain::{Invocation, Runner};
use crate::extension::{
    AdapterStart, Check, CheckerEntry, CommandAdapter, CreateCommand, Job, Language, LanguageEntry, Omission, marks,
};
use crate::vfs::Snapshot;

/// The code with which it says that a script is for a shell that it does not know.
const OTHER_SHELL: u32 = 1071;

pub(super) struct Shell(pub(super) LanguageEntry);

impl Language for Shell {
    fn entry(&self) -> &LanguageEntry {
        &self.0
    }

    fn command(&self, _checker: &str) -> Option<CreateCommand> {
        Some(|start: &AdapterStart<'_>| {
            Ok(Box::new(Shellcheck { runner: start.runner.clone(), root: start.root.to_owned() }))
        })
    }

    fn sign_of_checker(&self, files: &Snapshot, checker: &CheckerEntry, folder: &Path) -> Option<String> {
        marks::find(files, folder, &checker.marks).map(str::to_owned).or_else(|| usage::sign(files, folder))
    }
}

struct Shellcheck {
    runner: Arc<Runner>,
    root: PathBuf,
}

#[derive(Deserialize)]
struct Report {
    comments: Vec<Comment>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Comment {
    file: PathBuf,
    line: u32,
    column: u32,
    end_line: u32,
    end_column: u32,
    code: u32,
    message: String,
}

impl CommandAdapter for Shellcheck {
    fn check(&self, job: Job<'_>, check: &Check<'_>) -> Outcome<()> {
        let mut usages = usage::find(job.files, &self.root);
        if usages.is_empty() {
            usages.push(Usage::default());
        }
        let mut scripts = vec![Vec::new(); usages.len()];
        for file in check.files() {
            match usages.iter().position(|usage| usage.takes(file)) {
                None => check.left_out_by_configuration(file, "shellcheck"),
                Some(_) if matches!(extension(file), "zsh" | "fish") => leave_out_other_shell(check, file),
                // One file that it cannot open would fail the run for all.
                Some(index) => {
                    if check.or_not_checked(file, job.files.read_bytes(file))?.is_some() {
                        scripts[index].push(file);
                    }
                }
            }
        }
        for (usage, scripts) in usages.iter().zip(scripts) {
            for batch in scripts.chunks(limits::FILES_PER_COMMAND) {
                check.yield_if_superseded()?;
                self.run(job, check, usage, batch)?;
            }
        }
        Ok(())
    }
}

impl Shellcheck {
    fn run(&self, job: Job<'_>, check: &Check<'_>, usage: &Usage, scripts: &[&PathBuf]) -> Outcome<()> {
        // Without --external-sources, a script's problems would depend on which others are asked about.
        let invocation = Invocation::new(&self.runner.program).arguments(["--external-sources", "--format=json1"]);
        let output = self.runner.run(&invocation.arguments(&usage.options).arguments(scripts), job.deadline)?;
        let report = serde_json::from_str::<Report>(&output.stdout).ok().filter(|_| output.exited_with(&[0, 1]));
        let Some(report) = report else {
            check.fail(output.failure());
            return Ok(());
        };
        let (refusals, comments): (Vec<_>, Vec<_>) = report.comments.into_iter().partition(|it| it.code == OTHER_SHELL);
        let comments = comments.into_iter().map(Reported::from).collect();
        let mut problems = reported::by_file(job.files, "shellcheck", Columns::Characters, comments);
        for script in scripts {
            check.checked(script, problems.remove(*script).unwrap_or_default());
        }
        for refusal in refusals {
            leave_out_other_shell(check, &refusal.file);
        }
        Ok(())
    }
}

fn leave_out_other_shell(check: &Check<'_>, script: &Path) {
    let gap = Gap::new(GapKind::Unsupported, "shellcheck reads only sh, bash, dash and ksh");
    check.left_out(script, Omission::Stray, gap.or_exclude());
}

impl From<Comment> for Reported {
    fn from(comment: Comment) -> Reported {
        Reported {
            path: comment.file,
            start: (comment.line, comment.column),
            end: Some((comment.end_line, comment.end_column)),
            // A comment of any level makes the command fail.
            severity: Severity::Error,
            message: comment.message,
            code: Some(format!("SC{}", comment.code)),
        }
    }
}
