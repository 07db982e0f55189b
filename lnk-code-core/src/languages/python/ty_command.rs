//! `ty check`, for what its server does not get: notebooks, and a project that has another server as well.

use std::path::{Path, PathBuf};

use super::batch::{BatchCommand, Finding};
use super::notebook::Cell;
use super::ty_config::Configuration;
use super::unresolved;
use crate::api::Severity;
use crate::base::deadline::Outcome;
use crate::base::gap::Gap;
use crate::base::path::normalize;
use crate::extension::reported::{Columns, Reported};
use crate::extension::toolchain::Invocation;
use crate::extension::{AdapterStart, Check, CommandAdapter, Job, Reaction};
use crate::vfs::Change;

const SEVERITIES: [(&str, Severity); 4] = [
    (": error[", Severity::Error),
    (": fatal[", Severity::Error),
    (": warning[", Severity::Warning),
    (": info[", Severity::Information),
];

struct TyCommand(Configuration);

pub(super) fn create(start: &AdapterStart<'_>) -> Outcome<Box<dyn CommandAdapter>> {
    Ok(Box::new(TyCommand(Configuration::read(start))))
}

impl CommandAdapter for TyCommand {
    fn reaction(&self, change: &Change) -> Reaction {
        self.0.setup.reaction_of_command(change)
    }

    fn check(&self, job: Job<'_>, check: &Check<'_>) -> Outcome<()> {
        let (left_out, mut files): (Vec<_>, Vec<_>) =
            check.files().iter().cloned().partition(|it| self.0.leaves_out(job.files, it));
        for file in left_out {
            check.left_out_by_configuration(&file, Self::NAME);
        }
        files.retain(|file| !self.0.own_command.leaves_out(check, file));
        self.check_files(job, check, files)?;
        self.0.raise_warnings(job, check)?;
        unresolved::explain(&self.0.setup, job, check)
    }
}

impl BatchCommand for TyCommand {
    const NAME: &'static str = "ty";
    const COLUMNS: Columns = Columns::Characters;

    fn run(&self, job: Job<'_>, files: &[PathBuf]) -> Outcome<Result<Vec<Finding>, Gap>> {
        let setup = &self.0.setup;
        // In ty 1.5, no other format has the places in a notebook.
        let mut invocation =
            Invocation::new(&setup.runner.program).arguments(["check", "--output-format=concise", "--color=never"]);
        if let Some(python) = &self.0.python {
            invocation = invocation.arguments(["--python"]).arguments([python]);
        }
        let output = setup.runner.run(&invocation.arguments(files), job.deadline)?;
        let findings: Vec<Finding> = output.stdout.lines().filter_map(|line| finding_in(line, &setup.root)).collect();
        let has_finished = output.exited_with(&[0]) || (output.exited_with(&[1]) && !findings.is_empty());
        Ok(if has_finished { Ok(findings) } else { Err(output.failure()) })
    }
}

/// `PATH:cell NUMBER:LINE:COLUMN: error[CODE] MESSAGE`, of which the cell or all the numbers may be missing.
fn finding_in(line: &str, root: &Path) -> Option<Finding> {
    let found = SEVERITIES.into_iter().filter_map(|(mark, severity)| Some((line.split_once(mark)?, severity)));
    let ((mut place, rest), severity) = found.min_by_key(|((place, _), _)| place.len())?;
    let (code, message) = rest.split_once(']')?;
    let mut take_number = |lead: &str| {
        let (before, last) = place.rsplit_once(lead)?;
        let number = last.parse::<u32>().ok()?;
        place = before;
        Some(number)
    };
    let (column, line, cell) = (take_number(":"), take_number(":"), take_number(":cell "));
    let reported = Reported {
        path: normalize(&root.join(place)),
        start: line.zip(column).unwrap_or((1, 1)),
        end: None,
        severity,
        message: message.trim().to_owned(),
        code: Some(code.to_owned()),
    };
    Some(Finding { cell: cell.map(|number| Cell::Number(number as usize)), reported })
}
