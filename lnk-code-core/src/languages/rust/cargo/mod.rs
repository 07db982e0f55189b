//! `cargo check` as a checker. Its exit is its completion signal, and rustc's dep-info says which files it had.

mod build;
pub(super) mod clippy;
mod clippy_command;
mod coverage;
mod diagnostic;
mod driver;
mod failure;
mod features;
mod findings;
mod metadata;
mod output;

use std::path::{Path, PathBuf};

use self::build::Build;
use self::coverage::{Coverage, Verdict};
pub(super) use self::diagnostic::suggested_fixes;
use self::driver::Driver;
use self::features::{FeatureBuilds, Inactive};
pub(super) use self::findings::ENCODING;
use self::findings::Findings;
use self::metadata::Metadata;
use super::inactive_regions::Regions;
use super::{errors, settings};
use crate::api::Severity;
use crate::base::deadline::Outcome;
use crate::base::error::Result;
use crate::extension::{AdapterStart, Check, CommandAdapter, Job, Reaction, Status};
use crate::vfs::Change;

pub(super) struct Cargo(Driver);

impl Cargo {
    pub(super) fn new(start: &AdapterStart<'_>, program: PathBuf) -> Result<Cargo> {
        Ok(Cargo(Driver::new(start, program)?))
    }

    fn arguments(&self, job: Job<'_>, metadata: &Metadata) -> Vec<String> {
        let mut selection = settings::selection(&self.0.settings);
        // The features are chosen once for all the projects in the workspace root.
        if self.0.root != job.files.root() {
            selection.retain(|word| word.strip_prefix("--features=").is_none_or(|name| metadata.has_feature(name)));
        }
        [self.0.all_packages(metadata), selection, settings::extra_arguments(&self.0.settings)].concat()
    }

    /// The code in a checked file that is off and was edited. A note tells of the rest.
    fn inactive_edits(
        &self,
        job: Job<'_>,
        check: &Check<'_>,
        (build, coverage): (&Build, &Coverage<'_>),
        file: &Path,
    ) -> Outcome<Vec<Inactive>> {
        let mut regions = Regions::of(job.files, check, file);
        for unit in coverage.units_of(file) {
            if regions.is_empty() {
                break;
            }
            let options = self.0.options_of(job, unit)?;
            // Errors may have kept cargo from building the tests.
            if build.failed_units().next().is_some() {
                regions.remove_active(|condition| condition.holds_with_or_without_tests(&options));
            } else {
                regions.remove_active(|condition| condition.holds(&options));
            }
        }
        regions.note_others(job.files, check, file);
        let edited = regions.edited.into_iter();
        Ok(edited
            .map(|it| Inactive { file: file.to_owned(), condition: it.condition.clone(), region: Some(it) })
            .collect())
    }
}

impl CommandAdapter for Cargo {
    /// A build script or a macro may read any file.
    fn reaction(&self, change: &Change) -> Reaction {
        if change.is_package { Reaction::Ignore } else { Reaction::Sync }
    }

    fn sync(&self, job: Job<'_>, changes: &[Change]) {
        self.0.sync(job, changes);
    }

    fn check(&self, job: Job<'_>, check: &Check<'_>) -> Outcome<()> {
        let metadata = match self.0.metadata(job)? {
            Ok(metadata) => metadata,
            Err(failure) => {
                check.fail(failure);
                return Ok(());
            }
        };
        let places = &self.0.places(job, &metadata);
        let subcommand = settings::subcommand(&self.0.settings);
        let (build, failure) = self.0.build(job, places, subcommand, &self.arguments(job, &metadata))?;
        let mut findings = Findings::default();
        if let Some(failure) = failure {
            findings.add_problems(&build, |_, _| !build.lacks_platform());
            findings.record(check, places);
            check.fail(failure);
            return Ok(());
        }
        findings.add_problems(&build, |_, _| true);

        let coverage = &Coverage::new(&build, places);
        let mut inactive = Vec::new();
        for file in check.files().iter().map(|file| places.real(file)) {
            let Verdict { status, condition } = coverage.verdict(&file);
            if matches!(status, Status::Checked(_)) {
                inactive.extend(self.inactive_edits(job, check, (&build, coverage), &file)?);
            }
            if let Some(condition) = condition
                && (check.is_named() || !check.edits().lines(job.files, &file).is_empty())
            {
                inactive.push(Inactive { file: file.clone(), region: None, condition });
            }
            let has_errors = findings.problems.get(&file).is_some_and(|all| all.iter().any(|it| it.is_error()));
            if check.is_named() && matches!(status, Status::Checked(Severity::Error)) && !has_errors {
                check.note(errors::LINTS_WAIT);
            }
            findings.statuses.insert(file, status);
        }
        FeatureBuilds { driver: &self.0, job, check, places, coverage }.check(inactive, &mut findings)?;
        findings.record(check, places);
        Ok(())
    }
}
