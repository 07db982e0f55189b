//! basedpyright's command, for notebooks. Its server gives every cell an empty report.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::Value;

use super::batch::{BatchCommand, Finding};
use super::notebook::Cell;
use super::pyright_config::{Configuration, Flavor};
use super::setup::Setup;
use super::unresolved;
use crate::api::Severity;
use crate::base::deadline::Outcome;
use crate::base::gap::Gap;
use crate::extension::reported::{Columns, Reported};
use crate::extension::toolchain::Invocation;
use crate::extension::{AdapterStart, Check, CommandAdapter, Job, Reaction};
use crate::vfs::Change;

struct BasedpyrightCommand {
    setup: Setup,
    configuration: Configuration,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Report {
    general_diagnostics: Vec<Entry>,
}

#[derive(Deserialize)]
struct Entry {
    file: PathBuf,
    cell: Option<usize>,
    #[serde(default)]
    range: lsp_types::Range,
    severity: String,
    message: String,
    rule: Option<String>,
}

pub(super) fn create(start: &AdapterStart<'_>) -> Outcome<Box<dyn CommandAdapter>> {
    let configuration = Configuration::read(start.files, start.root, Flavor::Basedpyright, &Value::Null);
    Ok(Box::new(BasedpyrightCommand { setup: Setup::new(start, configuration.import_folders()), configuration }))
}

impl CommandAdapter for BasedpyrightCommand {
    fn reaction(&self, change: &Change) -> Reaction {
        self.setup.reaction_of_command(change)
    }

    fn check(&self, job: Job<'_>, check: &Check<'_>) -> Outcome<()> {
        // Its command passes over an excluded file even if it is named.
        let is_checked = |file: &PathBuf| self.configuration.lists(file) && !self.configuration.ignores(file);
        let (files, left_out): (Vec<_>, _) = check.files().iter().cloned().partition(is_checked);
        for file in left_out {
            check.left_out_by_configuration(&file, Self::NAME);
        }
        self.check_files(job, check, files)?;
        super::raise_warnings(check, |_| self.configuration.fails_on_warnings());
        unresolved::explain(&self.setup, job, check)
    }
}

impl BatchCommand for BasedpyrightCommand {
    const NAME: &'static str = "basedpyright";
    const COLUMNS: Columns = Columns::Utf16;

    fn run(&self, job: Job<'_>, files: &[PathBuf]) -> Outcome<Result<Vec<Finding>, Gap>> {
        let mut invocation = Invocation::new(&self.setup.runner.program).arguments(["--outputjson"]);
        if let Some(environment) = &self.setup.environment {
            invocation = invocation.arguments(["--pythonpath"]).arguments([environment.interpreter()]);
        }
        // Otherwise it writes the project's baseline when an error in that is gone.
        if self.configuration.baseline().exists() {
            invocation = invocation.arguments(["--baselinemode=discard"]);
        }
        let output = self.setup.runner.run(&invocation.arguments(files), job.deadline)?;
        Ok(match serde_json::from_str::<Report>(&output.stdout) {
            Ok(report) if output.exited_with(&[0, 1]) => {
                Ok(report.general_diagnostics.into_iter().map(Finding::from).collect())
            }
            _ => Err(output.failure()),
        })
    }
}

impl From<Entry> for Finding {
    fn from(entry: Entry) -> Finding {
        let place = |at: lsp_types::Position| (at.line.saturating_add(1), at.character.saturating_add(1));
        let reported = Reported {
            path: entry.file,
            start: place(entry.range.start),
            end: Some(place(entry.range.end)),
            severity: entry.severity.parse().unwrap_or(Severity::Error),
            message: entry.message,
            code: entry.rule,
        };
        Finding { cell: entry.cell.map(Cell::CodeIndex), reported }
    }
}
