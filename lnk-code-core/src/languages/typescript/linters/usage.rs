//! How a project runs a linter: in which folder, on which paths, and with which options.

use std::path::{Path, PathBuf};

use super::super::layout::Place;
use super::super::packages::{self, Package};
use super::super::scripts::{self, Arguments};
use crate::base::path::normalize;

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

impl Usage {
    /// Those of the nearest package that runs the linter, the strictest first. With none, it runs on all of `root`.
    pub(super) fn all(place: &Place, root: &Path, linter: &str, options: &Options) -> Vec<Usage> {
        for package in &place.packages {
            let mut runs = runs(package, linter);
            runs.sort_by_key(|run| run.has(&FIXING));
            let mut usages: Vec<Usage> = runs.iter().map(|run| Usage::new(&package.folder, run, options)).collect();
            usages.sort_by_key(|usage| (!usage.checks_format, !usage.fails_on_warnings));
            if !usages.is_empty() {
                return usages;
            }
        }
        vec![Usage::new(root, &Arguments::default(), options)]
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
        self.targets.iter().any(|target| self.takes_in(target, file))
    }

    /// Its targets, less what lies beside these files.
    pub(super) fn paths_for(&self, files: &[PathBuf]) -> Vec<PathBuf> {
        let shared = files[0].ancestors().skip(1).find(|folder| files.iter().all(|file| file.starts_with(folder)));
        let needed = self.targets.iter().filter(|target| files.iter().any(|file| self.takes_in(target, file)));
        needed.map(|target| shared.filter(|shared| shared.starts_with(target)).unwrap_or(target).to_owned()).collect()
    }

    fn takes_in(&self, target: &Path, file: &Path) -> bool {
        let (Ok(pattern), Ok(relative)) = (target.strip_prefix(&self.folder), file.strip_prefix(&self.folder)) else {
            return file.starts_with(target);
        };
        let pattern = pattern.to_string_lossy();
        file.starts_with(target)
            || (pattern.contains(['*', '{']) && relative.ancestors().any(|path| packages::matches(&pattern, path)))
    }
}
