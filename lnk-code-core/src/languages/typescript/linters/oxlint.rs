//! oxlint. Its JSON only counts the files, so a second run lists them.

use std::path::PathBuf;

use serde::Deserialize;

use super::usage::Options;
use super::{Lint, Linter, Report};
use crate::api::Severity;
use crate::base::deadline::Outcome;
use crate::base::gap::Gap;
use crate::base::path::normalize;
use crate::extension::reported::{Columns, Reported};

#[rustfmt::skip]
pub(super) const LINTER: Linter = Linter {
    name: "oxlint",
    options: Options {
        flags: &[
            "--quiet", "--no-ignore", "--type-aware", "--import-plugin", "--jest-plugin", "--jsdoc-plugin",
            "--jsx-a11y-plugin", "--nextjs-plugin", "--node-plugin", "--promise-plugin", "--react-plugin",
            "--vitest-plugin", "--vue-plugin", "--report-unused-disable-directives",
        ],
        settings: &[
            "-c", "--config", "--tsconfig", "--ignore-path", "--ignore-pattern", "-A", "--allow", "-W", "--warn", "-D",
            "--deny",
        ],
        others: &["-f", "--format", "--max-warnings", "--threads"],
        subcommands: &[],
    },
    columns: Columns::Bytes,
    lint,
};

#[derive(Deserialize)]
struct Output {
    diagnostics: Vec<Diagnostic>,
    number_of_files: usize,
}

#[derive(Deserialize)]
struct Diagnostic {
    filename: PathBuf,
    message: String,
    code: Option<String>,
    severity: String,
    labels: Vec<Label>,
}

#[derive(Deserialize)]
struct Label {
    span: Span,
}

#[derive(Deserialize)]
struct Span {
    line: u32,
    column: u32,
    length: u32,
}

fn lint(lint: &Lint<'_>) -> Outcome<Result<Report, Gap>> {
    let run = |arguments| lint.runner.run(&lint.command(arguments).arguments(lint.relative_paths()), lint.job.deadline);
    let full_path = |name: &PathBuf| normalize(&lint.usage.folder.join(name));
    let output = run(&["--format", "json"])?;
    let json = output.stdout.find('{').and_then(|start| serde_json::from_str::<Output>(&output.stdout[start..]).ok());
    let Some(json) = json.filter(|_| output.exited_with(&[0, 1])) else { return Ok(Err(output.failure())) };
    let mut report = Report::default();
    if lint.is_named && json.number_of_files == 1 {
        report.files.extend(lint.paths.iter().cloned());
    } else if !lint.is_named {
        // An older release has no such option, and only the files with problems then count as its own.
        report.files.extend(run(&["--debug=files"])?.stdout.lines().map(|name| full_path(&name.into())));
    }
    // The configuration can make warnings fail it.
    let has_errors = json.diagnostics.iter().any(|it| it.severity == "error");
    let warning = if output.exited_with(&[1]) && !has_errors { Severity::Error } else { Severity::Warning };
    for diagnostic in json.diagnostics {
        let span = diagnostic.labels.first().map(|label| &label.span);
        report.problems.push(Reported {
            path: full_path(&diagnostic.filename),
            start: span.map_or((1, 1), |span| (span.line, span.column)),
            end: span.map(|span| (span.line, span.column.saturating_add(span.length))),
            severity: if diagnostic.severity == "error" { Severity::Error } else { warning },
            message: diagnostic.message,
            code: diagnostic.code,
        });
    }
    Ok(Ok(report))
}
