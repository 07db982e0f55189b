//! ESLint. Its JSON has an entry for each file that it linted.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::super::inputs::module_names;
use super::usage::Options;
use super::{Lint, Linter, Report};
use crate::api::Severity;
use crate::base::deadline::Outcome;
use crate::base::gap::Gap;
use crate::base::path::{extension, file_name};
use crate::extension::reported::{Columns, Reported};
use crate::sandbox::short_hash;
use crate::vfs::Snapshot;

#[rustfmt::skip]
pub(super) const LINTER: Linter = Linter {
    name: "eslint",
    options: Options {
        flags: &[
            "--quiet", "--no-eslintrc", "--no-config-lookup", "--no-ignore", "--no-inline-config",
            "--report-unused-disable-directives",
        ],
        settings: &[
            "-c", "--config", "--ext", "--flag", "--ignore-path", "--ignore-pattern", "--parser", "--rule", "--rulesdir",
            "--resolve-plugins-relative-to",
        ],
        others: &[
            "-f", "--format", "-o", "--output-file", "--cache-location", "--cache-strategy", "--concurrency",
            "--fix-type", "--max-warnings",
        ],
        subcommands: &[],
    },
    columns: Columns::Utf16,
    lint,
};

/// What a configuration may load and still judge each file by its own text, unless it turns on type information.
#[rustfmt::skip]
const LOCAL_MODULES: &[&str] = &[
    "@eslint/js", "@stylistic/eslint-plugin", "@typescript-eslint/eslint-plugin", "@typescript-eslint/parser",
    "eslint-config-prettier", "eslint-plugin-jsx-a11y", "eslint-plugin-react", "eslint-plugin-react-hooks",
    "eslint-plugin-react-refresh", "eslint-plugin-vue", "eslint/config", "globals", "typescript-eslint",
];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct FileResult {
    file_path: PathBuf,
    messages: Vec<Message>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Message {
    rule_id: Option<String>,
    severity: u8,
    message: String,
    line: Option<u32>,
    column: Option<u32>,
    end_line: Option<u32>,
    end_column: Option<u32>,
}

fn lint(lint: &Lint<'_>) -> Outcome<Result<Report, Gap>> {
    let (files, folder) = (lint.job.files, &lint.usage.folder);
    let flat_config = flat_config(files, folder);
    let mut command = lint.command(&["--format", "json", "--no-error-on-unmatched-pattern"]);
    if lint.runner.cache().is_some()
        && lint.usage.options.values(&["-c", "--config"]).is_empty()
        && flat_config.as_ref().is_some_and(|config| judges_files_alone(files, config))
    {
        command = command.arguments(["--cache", "--cache-strategy", "content"]);
    }
    // Without `--cache`, ESLint deletes this file.
    let state = lint.runner.cache().map(|cache| cache.scratch().join(short_hash(folder)));
    command = command.arguments(state.iter().flat_map(|state| ["--cache-location".as_ref(), state.as_os_str()]));
    // With an .eslintrc it lints any file that it is given by name, where in a folder it would go by the extension.
    let by_folder =
        lint.is_named && flat_config.is_none() && !lint.paths.iter().all(|file| has_listed_extension(lint, file));
    let paths = if by_folder { super::paths_for(files, lint.usage, &lint.paths) } else { lint.paths.clone() };
    let output = lint.runner.run(&command.arguments(paths), lint.job.deadline)?;
    Ok(read_report(&output.stdout).filter(|_| output.exited_with(&[0, 1])).ok_or_else(|| output.failure()))
}

/// A configuration or a plugin may print lines of its own before the JSON.
pub(in super::super) fn read_report(output: &str) -> Option<Report> {
    let results: Vec<FileResult> = output.lines().rev().find_map(|line| serde_json::from_str(line).ok())?;
    let mut report = Report::default();
    for FileResult { file_path, messages } in results {
        if messages.iter().any(|it| it.rule_id.is_none() && it.message.starts_with("File ignored")) {
            continue;
        }
        report.problems.extend(messages.into_iter().map(|message| Reported {
            path: file_path.clone(),
            start: (message.line.unwrap_or(1), message.column.unwrap_or(1)),
            end: message.end_line.zip(message.end_column),
            severity: if message.severity == 2 { Severity::Error } else { Severity::Warning },
            message: message.message,
            code: message.rule_id,
        }));
        report.files.insert(file_path);
    }
    Some(report)
}

fn flat_config(files: &Snapshot, folder: &Path) -> Option<PathBuf> {
    let mut children = files.ancestors_in_reach(folder).flat_map(|above| files.children_in_reach(above));
    children.find(|child| file_name(child).starts_with("eslint.config."))
}

/// ESLint's cache goes by a file's own text, so it keeps stale results of any rule that looks into other files.
fn judges_files_alone(files: &Snapshot, config: &Path) -> bool {
    let Ok(text) = files.read_configuration(config) else { return false };
    let configs =
        files.files(config.parent().unwrap_or(config), |path, _| file_name(path).starts_with("eslint.config."));
    configs.len() == 1
        && module_names(&text).all(|module| LOCAL_MODULES.contains(&module))
        && !["project", "program", "create"].iter().any(|word| text.contains(word))
}

fn has_listed_extension(lint: &Lint<'_>, file: &Path) -> bool {
    let lists = lint.usage.options.values(&["--ext"]);
    let mut listed: Vec<&str> =
        lists.iter().flat_map(|it| it.split(',')).map(|it| it.trim_start_matches('.')).collect();
    if listed.is_empty() {
        listed.push("js");
    }
    listed.contains(&extension(file))
}
