//! Shell scripts, by shellcheck, in a project that uses it. Its exit is its completion signal.

use std::path::PathBuf;
use std::sync::Arc;

use serde::Deserialize;

use crate::api::Severity;
use crate::base::deadline::Outcome;
use crate::base::limits;
use crate::extension::reported::{self, Columns, Reported};
use crate::extension::toolchain::{Invocation, Runner};
use crate::extension::{AdapterStart, Check, CommandAdapter, CreateCommand, Job, Language, LanguageEntry};

pub(super) struct Shell(pub(super) LanguageEntry);

impl Language for Shell {
    fn entry(&self) -> &LanguageEntry {
        &self.0
    }

    fn command(&self, _checker: &str) -> Option<CreateCommand> {
        Some(|start: &AdapterStart<'_>| Ok(Box::new(Shellcheck(start.runner.clone()))))
    }
}

struct Shellcheck(Arc<Runner>);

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
        for batch in check.files().chunks(limits::FILES_PER_COMMAND) {
            check.yield_if_superseded()?;
            // Without --external-sources, a script's problems would depend on which others are asked about.
            let invocation = Invocation::new(&self.0.program).arguments(["--external-sources", "--format=json1"]);
            let output = self.0.run(&invocation.arguments(batch), job.deadline)?;
            let report = serde_json::from_str::<Report>(&output.stdout).ok().filter(|_| output.exited_with(&[0, 1]));
            let Some(report) = report else {
                check.fail(output.failure());
                return Ok(());
            };
            let comments = report.comments.into_iter().map(Reported::from).collect();
            let mut problems = reported::by_file(job.files, "shellcheck", Columns::Characters, comments);
            for file in batch {
                check.checked(file, problems.remove(file).unwrap_or_default());
            }
        }
        Ok(())
    }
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
