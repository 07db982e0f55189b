//! A command of the user's own as a checker. Output that cannot be read, or an exit status that was not expected, is a
//! gap.

mod lines;
mod sarif;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Deserialize;

use super::reported::{self, Columns, Reported};
use super::toolchain::{Invocation, Launcher, Output, Runner};
use super::{Check, CommandAdapter, CommandTool, Job};
use crate::api::{ServerSpec, Severity};
use crate::base::deadline::Outcome;
use crate::base::gap::{Gap, GapKind};
use crate::base::limits;
use crate::base::path::extension;
use crate::base::text::inline_path;

/// A `[checkers.NAME]` table of the user's file. docs/configuration.md explains the keys.
#[derive(Clone, Debug)]
pub(crate) struct UserChecker {
    pub(crate) name: String,
    pub(crate) command: Vec<String>,
    pub(crate) extensions: Vec<String>,
    pub(crate) format: Format,
    pub(crate) marks: Vec<String>,
    pub(crate) passes_files: bool,
    pub(crate) exit_codes: Vec<i32>,
    pub(crate) ignored_lines: Vec<String>,
    pub(crate) variables: Vec<(String, String)>,
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Format {
    #[default]
    Lines,
    Sarif,
}

/// What one run said.
struct Report {
    problems: Vec<Reported>,
    columns: Columns,
    /// Files of which it said something that is no problem with a place, each with those words.
    unclear: Vec<(PathBuf, String)>,
}

impl UserChecker {
    pub(crate) fn takes(&self, file: &Path) -> bool {
        self.extensions.iter().any(|known| known.eq_ignore_ascii_case(extension(file)))
    }

    /// It gets the toolchain of the language of its first extension, and so the project's own programs too.
    pub(crate) fn tool(&self, launcher: &Arc<Launcher>) -> CommandTool {
        let sample = Path::new("sample").with_extension(self.extensions.first().map_or("", String::as_str));
        let language = launcher.languages.find(&sample).filter(|language| !language.entry().not_source);
        let spec = ServerSpec {
            command: self.command.clone(),
            extensions: self.extensions.clone(),
            checker: Some(self.name.clone()),
            variables: self.variables.clone(),
            ..ServerSpec::new(language.map_or(&*self.name, |language| language.name()))
        };
        let checker = self.clone();
        CommandTool {
            name: self.name.clone(),
            spec,
            launcher: launcher.clone(),
            create: Box::new(move |start| {
                let (runner, root) = (start.runner.clone(), start.root.to_owned());
                Ok(Box::new(UserCommand { checker: checker.clone(), runner, root }))
            }),
        }
    }
}

struct UserCommand {
    checker: UserChecker,
    runner: Arc<Runner>,
    root: PathBuf,
}

impl CommandAdapter for UserCommand {
    fn check(&self, job: Job<'_>, check: &Check<'_>) -> Outcome<()> {
        let UserChecker { name, command, passes_files, .. } = &self.checker;
        let (mut problems, mut unclear) = (Vec::new(), Vec::new());
        let mut columns = Columns::Characters;
        for batch in check.files().chunks(if *passes_files { limits::FILES_PER_COMMAND } else { usize::MAX }) {
            check.yield_if_superseded()?;
            let invocation = Invocation::new(&self.runner.program).arguments(command.iter().skip(1));
            let output =
                self.runner.run(&invocation.arguments(batch.iter().filter(|_| *passes_files)), job.deadline)?;
            match self.read(&output, job.files.root()) {
                Ok(report) => {
                    problems.extend(report.problems);
                    unclear.extend(report.unclear);
                    columns = report.columns;
                }
                Err(cause) => {
                    check.fail(cause);
                    break;
                }
            }
        }
        let mut problems = reported::by_file(job.files, name, columns, problems);
        for file in check.files() {
            match (problems.remove(file), unclear.iter().find(|(unclear, _)| unclear == file)) {
                (None, Some((_, words))) => check.not_checked(file, self.unreadable(words)),
                (found, _) => check.checked(file, found.unwrap_or_default()),
            }
        }
        for (file, found) in problems {
            check.checked(&file, found);
        }
        Ok(())
    }
}

impl UserCommand {
    fn read(&self, output: &Output, workspace_root: &Path) -> Result<Report, Gap> {
        if !output.exited_with(&self.checker.exit_codes) {
            return Err(output.failure());
        }
        let report = match self.checker.format {
            Format::Lines => lines::read(&output.stdout, &output.stderr, &self.root, &self.checker.ignored_lines),
            Format::Sarif => sarif::read(&output.stdout, &self.root),
        };
        if output.status.success() {
            return report.map_err(|words| self.unreadable(&words));
        }
        let mut report = report.ok().filter(|report| !report.problems.is_empty()).ok_or_else(|| output.failure())?;
        // What makes the command fail is an error here, whatever it calls it.
        let worst = report.problems.iter().map(|problem| problem.severity).min();
        for problem in report.problems.iter_mut().filter(|problem| Some(problem.severity) == worst) {
            problem.severity = Severity::Error;
            if !problem.path.starts_with(workspace_root) {
                let (name, file) = (&self.checker.name, inline_path(&problem.path));
                return Err(Gap::new(GapKind::Tool, format!("{name} failed on {file}, outside the workspace root")));
            }
        }
        Ok(report)
    }

    fn unreadable(&self, words: &str) -> Gap {
        let name = &self.checker.name;
        let advice = match self.checker.format {
            Format::Lines => "is not `file:line:column: message`: make it quiet, or set its `ignore_lines`",
            Format::Sarif => "is not the SARIF of a finished run, with a file for each result",
        };
        Gap::new(GapKind::Tool, format!("what {name} printed {advice}")).quoting(words)
    }
}
