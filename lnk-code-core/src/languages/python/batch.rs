//! What the commands share that are given the files to check: batches, and problems in the cells of notebooks.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::notebook::{Cell, Notebook};
use crate::base::deadline::Outcome;
use crate::base::gap::{Gap, GapKind};
use crate::base::limits;
use crate::base::path::extension;
use crate::extension::reported::{self, Columns, Reported};
use crate::extension::{Check, Job, Omission};
use crate::lsp::Problems;
use crate::vfs::Snapshot;

/// A problem whose lines count within this cell, if it is in a notebook.
pub(super) struct Finding {
    pub(super) cell: Option<Cell>,
    pub(super) reported: Reported,
}

pub(super) trait BatchCommand {
    const NAME: &'static str;
    const COLUMNS: Columns;

    /// All the problems of these files, or why the command could not tell.
    fn run(&self, job: Job<'_>, files: &[PathBuf]) -> Outcome<Result<Vec<Finding>, Gap>>;

    fn check_files(&self, job: Job<'_>, check: &Check<'_>, mut files: Vec<PathBuf>) -> Outcome<()> {
        files.retain(|file| {
            let is_foreign = is_foreign_notebook(job.files, file);
            if is_foreign {
                check.left_out(file, Omission::UnknownKind, Gap::new(GapKind::Unsupported, "its cells are not Python"));
            }
            !is_foreign
        });
        for batch in files.chunks(limits::FILES_PER_COMMAND) {
            check.yield_if_superseded()?;
            let mut problems = match self.run(job, batch)? {
                Ok(findings) => by_file(job.files, Self::NAME, Self::COLUMNS, findings),
                Err(failure) => {
                    check.fail(failure);
                    break;
                }
            };
            for file in batch {
                check.checked(file, problems.remove(file).unwrap_or_default());
            }
        }
        Ok(())
    }
}

fn is_foreign_notebook(files: &Snapshot, file: &Path) -> bool {
    extension(file) == "ipynb"
        && files.read_latest(file).is_ok_and(|source| Notebook::parse(&source.lines).is_some_and(|it| !it.is_python()))
}

fn by_file(files: &Snapshot, tool: &str, columns: Columns, findings: Vec<Finding>) -> HashMap<PathBuf, Problems> {
    let mut plain = Vec::new();
    let mut by_notebook = HashMap::<PathBuf, Vec<Finding>>::new();
    for finding in findings {
        if extension(&finding.reported.path) == "ipynb" {
            by_notebook.entry(finding.reported.path.clone()).or_default().push(finding);
        } else {
            plain.push(finding.reported);
        }
    }
    let mut placed = Vec::new();
    for (path, findings) in by_notebook {
        let source = files.read_latest(&path).ok();
        let notebook = source.as_ref().and_then(|source| Notebook::parse(&source.lines));
        for Finding { cell, mut reported } in findings {
            if let Some((notebook, cell)) = notebook.as_ref().zip(cell)
                && let Some(number) = notebook.number_of(cell)
            {
                reported.message = format!("cell {number}, line {}: {}", reported.start.0, reported.message);
                reported.start = notebook.locate(number, reported.start, columns).unwrap_or((1, 1));
                reported.end = reported.end.and_then(|end| notebook.locate(number, end, columns));
            }
            placed.push(reported);
        }
    }
    let mut problems = reported::by_file(files, tool, columns, plain);
    problems.extend(reported::by_file(files, tool, Columns::Characters, placed));
    problems
}
