//! svelte-check. It checks a whole project at once, and counts the files without naming them.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;

use super::super::layout::Place;
use super::super::linters::Report;
use super::super::{scripts, tsconfig};
use super::Adapter;
use crate::api::Severity;
use crate::base::deadline::Outcome;
use crate::base::gap::Gap;
use crate::base::path::normalize;
use crate::extension::Job;
use crate::extension::reported::Reported;
use crate::extension::toolchain::Invocation;

const SETTINGS: [&str; 4] = ["--tsconfig", "--compiler-warnings", "--diagnostic-sources", "--ignore"];

#[derive(Deserialize)]
struct Diagnostic {
    #[serde(rename = "type")]
    kind: String,
    filename: PathBuf,
    start: Position,
    end: Position,
    message: String,
    #[serde(default)]
    code: Value,
}

#[derive(Deserialize)]
struct Position {
    line: u32,
    character: u32,
}

pub(super) fn check(adapter: &Adapter, job: Job<'_>, place: &Place, files: &[PathBuf]) -> Outcome<Result<Report, Gap>> {
    let runs = place.packages.first().map(|package| scripts::runs(package, &["svelte-check"])).unwrap_or_default();
    let run = runs.into_iter().next().unwrap_or_default();
    let command = Invocation::new(&adapter.runner.program).arguments(["--output", "machine-verbose"]);
    let output = adapter.runner.run(&command.arguments(run.only(&["--no-tsconfig"], &SETTINGS).0), job.deadline)?;
    // Each line begins with the time.
    let events = || output.stdout.lines().filter_map(|line| Some(line.split_once(' ')?.1));
    if !output.exited_with(&[0, 1]) || !events().any(|event| event.starts_with("COMPLETED")) {
        return Ok(Err(output.failure()));
    }
    let warning = if run.has(&["--fail-on-warnings"]) { Severity::Error } else { Severity::Warning };
    let diagnostics = events().filter_map(|event| serde_json::from_str::<Diagnostic>(event).ok());
    let problems = diagnostics.map(|diagnostic| convert(&adapter.root, diagnostic, warning)).collect();

    let named = run.values(&["--tsconfig"]).first().map(|written| tsconfig::at(&adapter.root, written));
    let config = named.or_else(|| place.nearest().cloned()).filter(|_| !run.has(&["--no-tsconfig"]));
    let is_included = |file: &&PathBuf| config.as_ref().is_none_or(|config| tsconfig::selects(job.files, config, file));
    Ok(Ok(Report { files: files.iter().filter(is_included).cloned().collect(), problems }))
}

fn convert(root: &Path, diagnostic: Diagnostic, warning: Severity) -> Reported {
    let from_one = |at: &Position| (at.line.saturating_add(1), at.character.saturating_add(1));
    Reported {
        path: normalize(&root.join(diagnostic.filename)),
        start: from_one(&diagnostic.start),
        end: Some(from_one(&diagnostic.end)),
        severity: if diagnostic.kind == "ERROR" { Severity::Error } else { warning },
        message: diagnostic.message,
        code: match diagnostic.code {
            Value::Null => None,
            Value::String(code) => Some(code),
            number => Some(number.to_string()),
        },
    }
}
