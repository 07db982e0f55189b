//! What a build proves about each file. Only rustc's own list of what it read makes a file checked.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::super::cfg::Cfg;
use super::super::modules::{self, Modules};
use super::super::{errors, inactive_regions};
use super::build::{Build, Places, Unit};
use super::metadata::{Package, Target};
use crate::api::Severity;
use crate::base::gap::{Gap, GapKind};
use crate::extension::{Omission, Status};

pub(super) struct Coverage<'a> {
    build: &'a Build,
    places: &'a Places<'a>,
    /// By their root files.
    targets: HashMap<PathBuf, (&'a Package, &'a Target)>,
    units: HashMap<&'a Path, Vec<&'a Unit>>,
    modules: OnceCell<Modules>,
}

pub(super) struct Verdict {
    pub(super) status: Status,
    /// For a file of another build, what it takes to bring it in.
    pub(super) condition: Option<Cfg>,
}

impl<'a> Coverage<'a> {
    pub(super) fn new(build: &'a Build, places: &'a Places<'a>) -> Coverage<'a> {
        let targets = places.metadata.targets().map(|it| (places.real(&it.1.src_path), it)).collect();
        let mut units = HashMap::<&Path, Vec<&Unit>>::new();
        for unit in &build.units {
            for file in &unit.files {
                units.entry(file).or_default().push(unit);
            }
        }
        Coverage { build, places, targets, units, modules: OnceCell::new() }
    }

    /// Those that read the file, which is given by its real path.
    pub(super) fn units_of(&self, file: &Path) -> &[&'a Unit] {
        self.units.get(file).map_or(&[], Vec::as_slice)
    }

    pub(super) fn units_in(&self, package: &'a Package) -> impl Iterator<Item = &'a Unit> {
        let is_own = |unit: &&Unit| self.targets.get(&unit.crate_root).is_some_and(|(it, _)| it.id == package.id);
        self.build.units.iter().filter(is_own)
    }

    pub(super) fn verdict(&self, file: &Path) -> Verdict {
        let units = self.units_of(file);
        if units.is_empty() {
            return self.why_not_compiled(file);
        }
        let has_own_error = |unit: &&Unit| self.build.errors_of(&unit.crate_root).any(|(path, _)| path == file);
        let status = if !units.iter().any(|unit| self.build.has_stopped_early(unit)) {
            Status::Checked(if units.iter().any(|unit| unit.has_failed) { Severity::Error } else { Severity::Hint })
        } else if units.iter().any(has_own_error) {
            Status::CheckedToFirstError
        } else {
            Status::NotChecked(errors::stopped_early())
        };
        Verdict { status, condition: None }
    }

    fn why_not_compiled(&self, file: &Path) -> Verdict {
        let plain = |status| Verdict { status, condition: None };
        let other_build =
            |cause, condition| Verdict { status: Status::LeftOut(Omission::OtherBuild, cause), condition };
        let package = self.places.metadata.package_of(file);
        // rustc writes no list if it stops while it reads the modules.
        let has_stopped = package.is_some_and(|it| self.units_in(it).any(|unit| self.build.has_stopped_early(unit)));
        if has_stopped && !self.targets.contains_key(file) {
            let has_own_error = self.build.problems.values().flatten().any(|it| it.0 == file && it.1.is_error());
            return plain(if has_own_error {
                Status::CheckedToFirstError
            } else {
                Status::NotChecked(errors::stopped_early())
            });
        }

        let modules =
            self.modules.get_or_init(|| Modules::under(self.places.files, &self.places.metadata.workspace_root));
        let is_top = |file: &Path| self.units.contains_key(file) || self.targets.contains_key(file);
        let Some(chain) = modules.chain(file, is_top) else {
            let outside = Gap::new(GapKind::Configuration, "its package is no member of the Cargo workspace around it");
            let is_outside = package.is_none_or(|package| self.has_manifest_between(package.folder(), file));
            return plain(match modules::undeclared(self.places.files, file) {
                Status::NotChecked(_) if is_outside => Status::LeftOut(Omission::Stray, outside.or_exclude()),
                status => status,
            });
        };
        let Some(&(package, target)) = self.targets.get(&chain.top).filter(|_| self.units_of(&chain.top).is_empty())
        else {
            return other_build(inactive_regions::file_gap(None), Some(chain.condition));
        };
        let required = Cfg::All(target.required_features.iter().map(|name| Cfg::feature(name)).collect());
        let has_features = self.units_in(package).any(|unit| required.holds(&unit.options));
        if self.build.unfit.contains(&chain.top) {
            other_build(errors::cannot_be_built(), None)
        } else if !target.required_features.is_empty() && !has_features {
            let reason = "cargo skips its target, whose `required-features` are off: choose them in .lnk-code.toml";
            other_build(Gap::new(GapKind::Configuration, reason), Some(chain.condition.and(required)))
        } else if let Some(failed) = self.blocker_of(package) {
            plain(Status::NotChecked(errors::blocked_by(&failed.name)))
        } else {
            let reason = "cargo skips its target, as it does one that has `test = false`: check it by name with cargo";
            other_build(Gap::new(GapKind::Configuration, reason), None)
        }
    }

    /// The package whose library or build script has errors: this one's own, or else the first.
    fn blocker_of(&self, package: &Package) -> Option<&'a Package> {
        let failed = self.build.failed_units().filter(|unit| !unit.options.contains("test"));
        let targets = failed.filter_map(|unit| self.targets.get(&unit.crate_root));
        let packages = targets.filter(|(_, target)| target.is_dependency()).map(|(failed, _)| *failed);
        packages.min_by_key(|failed| (failed.id != package.id, &failed.name))
    }

    fn has_manifest_between(&self, folder: &Path, file: &Path) -> bool {
        let mut between = file.ancestors().take_while(|above| *above != folder);
        between.any(|above| self.places.files.has_file(&above.join("Cargo.toml")))
    }
}
