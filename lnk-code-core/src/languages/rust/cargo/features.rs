//! Checks code that a feature turns off, once the caller has edited it or asked for it, with that feature on.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::super::cfg::{self, Cfg, Options, Switches};
use super::super::syntax::Region;
use super::super::{errors, inactive_regions};
use super::build::Places;
use super::coverage::Coverage;
use super::driver::Driver;
use super::findings::Findings;
use super::metadata::Package;
use crate::base::deadline::Outcome;
use crate::base::text::inline;
use crate::extension::{Check, Job, Status};
use crate::lsp::Problem;

/// How many more sets of features one package is built with in one check.
const MAX_BUILDS: usize = 4;

/// Code that the usual build left out.
pub(super) struct Inactive {
    pub(super) file: PathBuf,
    /// `None` for the whole file.
    pub(super) region: Option<Region>,
    pub(super) condition: Cfg,
}

pub(super) struct FeatureBuilds<'a> {
    pub(super) driver: &'a Driver,
    pub(super) job: Job<'a>,
    pub(super) check: &'a Check<'a>,
    pub(super) places: &'a Places<'a>,
    /// Of the usual build.
    pub(super) coverage: &'a Coverage<'a>,
}

impl FeatureBuilds<'_> {
    /// What no set of features brings in is a gap.
    pub(super) fn check(&self, inactive: Vec<Inactive>, findings: &mut Findings) -> Outcome<()> {
        let mut by_package = BTreeMap::<&str, (&Package, Vec<Inactive>)>::new();
        let mut missed = Vec::new();
        for code in inactive {
            match self.places.metadata.package_of(&code.file) {
                Some(package) => by_package.entry(&package.id).or_insert((package, Vec::new())).1.push(code),
                None => missed.push(code),
            }
        }
        for (package, inactive) in by_package.into_values() {
            missed.extend(self.check_package(package, inactive, findings)?);
        }
        let mut regions = BTreeMap::<PathBuf, Vec<Region>>::new();
        for Inactive { file, region, .. } in missed {
            regions.entry(file).or_default().extend(region);
        }
        for (file, regions) in regions.into_iter().filter(|(_, regions)| !regions.is_empty()) {
            findings.statuses.insert(file, Status::NotChecked(inactive_regions::edit_gap(&regions, None)));
        }
        Ok(())
    }

    /// Returns the code that is still not accounted for.
    fn check_package(
        &self,
        package: &Package,
        mut left: Vec<Inactive>,
        findings: &mut Findings,
    ) -> Outcome<Vec<Inactive>> {
        // A build script's unit lacks the options that the script sets.
        let options = match self.coverage.units_in(package).max_by_key(|unit| unit.options.len()) {
            Some(unit) => self.driver.options_of(self.job, unit)?,
            None => Options::new(),
        };
        let arguments_for = |condition: &Cfg| {
            let switches = condition.switches(&options, |name| package.features.contains_key(name))?;
            Some(arguments(condition, &options, switches))
        };
        let mut tried = Vec::new();
        while tried.len() < MAX_BUILDS {
            self.check.yield_if_superseded()?;
            let possible = left.iter().map(|code| code.condition.clone()).filter(|it| arguments_for(it).is_some());
            let conditions: Vec<Cfg> = possible.collect();
            let together = Cfg::All(conditions.clone());
            let mut candidates = [&together].into_iter().chain(&conditions).filter_map(arguments_for);
            let Some(features) = candidates.find(|it| !conditions.is_empty() && !tried.contains(it)) else { break };
            left = self.check_with(package, &features, left, findings)?;
            tried.push(features);
        }
        Ok(left)
    }

    /// Returns the code that this build did not bring in.
    fn check_with(
        &self,
        package: &Package,
        features: &[String],
        inactive: Vec<Inactive>,
        findings: &mut Findings,
    ) -> Outcome<Vec<Inactive>> {
        let mut arguments = [&[format!("--package={}", package.id)], features].concat();
        // Few packages' tests build without their default features.
        if !features.iter().any(|it| it == "--no-default-features") {
            arguments.push("--all-targets".to_owned());
        }
        let (build, failure) = self.driver.build(self.job, self.places, "check", &arguments)?;
        if let Some(failure) = failure {
            findings.statuses.extend(inactive.into_iter().map(|code| (code.file, Status::NotChecked(failure.clone()))));
            return Ok(Vec::new());
        }
        if build.is_refused || build.errors().any(errors::is_of_other_build) {
            return Ok(inactive);
        }
        let coverage = Coverage::new(&build, self.places);
        let (mut reached, mut left) = (Vec::new(), Vec::new());
        for code in inactive {
            let status = coverage.verdict(&code.file).status;
            let mut is_reached = code.region.is_none() && !matches!(status, Status::LeftOut(..));
            for unit in coverage.units_of(&code.file) {
                is_reached |= code.condition.holds(&self.driver.options_of(self.job, unit)?);
            }
            if is_reached {
                findings.statuses.insert(code.file.clone(), status);
                reached.push(code);
            } else {
                left.push(code);
            }
        }
        if !reached.is_empty() {
            // Other features make other code unused, which is no news.
            findings.add_problems(&build, |file, it| it.is_error() || reached.iter().any(|code| code.has(file, it)));
            let (name, features) = (inline(&package.name), inline(&features.join(" ")));
            self.check.note(format!("`{name}` was also checked with `{features}`, for code that is off without that."));
        }
        Ok(left)
    }
}

impl Inactive {
    fn has(&self, file: &Path, problem: &Problem) -> bool {
        self.file == file && self.region.as_ref().is_none_or(|it| it.lines.contains(&(problem.span.start.line() + 1)))
    }
}

/// Cargo's arguments for a build in which the condition holds.
fn arguments(condition: &Cfg, options: &Options, switches: Switches) -> Vec<String> {
    // The condition holds already, so a macro hides the real one.
    if switches == Switches::default() {
        return vec!["--all-features".to_owned()];
    }
    let mut features: BTreeSet<&str> = options.iter().filter_map(|option| cfg::feature_of(option)).collect();
    let mut arguments = Vec::new();
    if !switches.off.is_empty() {
        // Any feature that the condition does not name may turn on one that must be off.
        let mut named = BTreeSet::new();
        condition.add_features(&mut named);
        features.retain(|feature| named.contains(feature) && !switches.off.iter().any(|off| off == feature));
        arguments.push("--no-default-features".to_owned());
    }
    features.extend(switches.on.iter().map(String::as_str));
    features.remove("default");
    if !features.is_empty() {
        arguments.push(format!("--features={}", Vec::from_iter(features).join(",")));
    }
    arguments
}
