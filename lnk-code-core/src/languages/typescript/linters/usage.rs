//! How a project runs a linter: in which folder, on which paths, and with which options.

use std::path::{Path, PathBuf};

use super::super::layout::Place;
use super::super::packages::Package;
use super::super::scripts::{self, Arguments};
use crate::base::path::normalize;
use crate::extension::scripts::is_within;

/// The folders that `next lint` gives to ESLint.
const NEXT_LINT: [&str; 7] = ["pages", "app", "components", "lib", "src", "--ext", ".js,.jsx,.ts,.tsx"];
const FIXING: [&str; 3] = ["--fix", "--write", "--apply"];

/// The options of a linter's command.
pub(super) struct Options {
    /// Those that change what it finds, without and with a value.
    pub(super) flags: &'static [&'static str],
    pub(super) settings: &'static [&'static str],
    /// The others that have a value.
    pub(super) others: &'static [&'static str],
    pub(super) subcommands: &'static [&'static str],
}

#[derive(Debug, PartialEq)]
pub(super) struct Usage {
    pub(super) folder: PathBuf,
    pub(super) options: Arguments,
    pub(super) fails_on_warnings: bool,
    /// Whether badly formatted code fails it, which only Biome can be asked for.
    pub(super) checks_format: bool,
    /// Files, folders and patterns, each as a full path.
    targets: Vec<PathBuf>,
}

/// The runs of a linter in a package's scripts.
pub(super) fn runs(package: &Package, linter: &str) -> Vec<Arguments> {
    let mut runs = scripts::runs(package, &[linter]);
    if linter == "biome" {
        runs.retain(|run| run.0.first().is_some_and(|word| matches!(word.as_str(), "lint" | "check" | "ci")));
    } else if linter == "eslint" && scripts::runs(package, &["next"]).iter().any(|run| run.has(&["lint"])) {
        runs.push(Arguments(NEXT_LINT.map(str::to_owned).into()));
    }
    runs
}

/// Whether the package's scripts run Biome, and only to format.
pub(super) fn only_formats(package: &Package, linter: &str) -> bool {
    let all = scripts::runs(package, &[linter]);
    linter == "biome" && !all.is_empty() && all.iter().all(|run| run.has(&["format"]))
}

impl Usage {
    /// Those of the packages around a place: the nearest package's first, and of those the strictest.
    pub(super) fn all(place: &Place, linter: &str, options: &Options) -> Vec<Usage> {
        let mut all = Vec::new();
        for package in &place.packages {
            let mut runs = runs(package, linter);
            // A script that fixes may be given more than the check is.
            if !runs.iter().all(|run| run.has(&FIXING)) {
                runs.retain(|run| !run.has(&FIXING));
            }
            let mut usages: Vec<Usage> = runs.iter().map(|run| Usage::new(&package.folder, run, options)).collect();
            usages.sort_by_key(|usage| (!usage.checks_format, !usage.fails_on_warnings));
            all.extend(usages);
        }
        all
    }

    /// For a project whose scripts do not say.
    pub(super) fn plain(root: &Path, options: &Options) -> Usage {
        Usage::new(root, &Arguments::default(), options)
    }

    fn new(folder: &Path, run: &Arguments, known: &Options) -> Usage {
        let mut operands = run.operands(&[known.settings, known.others].concat());
        let subcommand = operands.first().is_some_and(|it| known.subcommands.contains(it)).then(|| operands.remove(0));
        if operands.is_empty() {
            operands.push(".");
        }
        Usage {
            folder: folder.to_owned(),
            options: run.only(known.flags, known.settings),
            fails_on_warnings: run.values(&["--max-warnings"]) == ["0"]
                || run.has(&["--deny-warnings", "--error-on-warnings"]),
            checks_format: matches!(subcommand, Some("check" | "ci")) && !run.has(&FIXING),
            targets: operands.iter().map(|operand| normalize(&folder.join(operand))).collect(),
        }
    }

    pub(super) fn covers(&self, file: &Path) -> bool {
        self.targets.iter().any(|target| takes_in(target, file))
    }

    /// Its targets for these files. One is narrowed to their folder only if `has_others` finds sources in it outside
    /// that folder: otherwise the question is about the whole target, where a linter also takes CSS and JSON.
    pub(super) fn paths_for(&self, files: &[PathBuf], has_others: impl Fn(&Path, &Path) -> bool) -> Vec<PathBuf> {
        let shared = files[0].ancestors().skip(1).find(|folder| files.iter().all(|file| file.starts_with(folder)));
        let needed = self.targets.iter().filter(|target| files.iter().any(|file| takes_in(target, file)));
        let narrowed = |target: &PathBuf| {
            shared
                .filter(|shared| shared.starts_with(target) && has_others(target, shared))
                .unwrap_or(target)
                .to_owned()
        };
        needed.map(narrowed).collect()
    }
}

/// A pattern such as `*.@(js|ts)` is left to the linter, which says what it has looked into.
fn takes_in(target: &Path, file: &Path) -> bool {
    let is_extended = |part: &Path| ["@(", "!(", "+(", "?(", "*("].iter().any(|it| part.to_string_lossy().contains(it));
    target.ancestors().find(|part| !is_extended(part)).is_some_and(|plain| is_within(file, plain))
}
