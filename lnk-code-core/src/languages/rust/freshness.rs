//! Makes cargo look at a file whose mtime is older than its content, as after `mv` of a backup or `cp -p`.
//!
//! Cargo rebuilds only what is newer than its last run, and we may not touch the file. So its package gets a number of
//! codegen units made from the time that the file arrived. That means nothing to a check, but it is another build.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::base::text::fingerprint;
use crate::extension::AdapterStart;
use crate::vfs::{Change, ChangeKind, Snapshot, nanoseconds};

/// A file renamed into place sooner than this after it was written cannot have slipped past a compiler's start.
const SLACK_NANOSECONDS: i64 = 5_000_000;

pub(super) struct Freshness {
    /// For each package, when a backdated file last arrived in it.
    backdated: BTreeMap<String, i64>,
    last_run: i64,
}

impl Freshness {
    /// The build folder may hold an earlier run's work, so every file that ever was backdated counts.
    pub(super) fn at_start(start: &AdapterStart<'_>) -> Freshness {
        // The manifests that are read here are not configuration: a change to one needs no new start.
        let files = start.files.fork();
        let mut arrivals = BTreeMap::<PathBuf, i64>::new();
        let mut folders = BTreeSet::new();
        let mut note = |folder: &Path, mtime: i64, ctime: i64| {
            if mtime.saturating_add(SLACK_NANOSECONDS) < ctime {
                let latest = arrivals.entry(folder.to_owned()).or_default();
                *latest = ctime.max(*latest);
            }
        };
        for path in files.files(start.root, |path, info| !info.is_ignored || start.spec.serves(path)) {
            let (Some(info), Some(folder)) = (files.info(&path), path.parent()) else { continue };
            note(folder, info.mtime, info.ctime);
            folders.extend(folder.ancestors().take_while(|folder| *folder != start.root).map(Path::to_owned));
        }
        for (folder, moved) in folders.iter().filter_map(|folder| Some((folder, folder.metadata().ok()?))) {
            note(folder, moved.mtime().saturating_mul(1_000_000_000), moved.ctime().saturating_mul(1_000_000_000));
        }
        let mut freshness = Freshness { backdated: BTreeMap::new(), last_run: nanoseconds(SystemTime::now()) };
        for (folder, arrived) in arrivals {
            freshness.note(&files, &folder, arrived);
        }
        freshness
    }

    pub(super) fn note_run(&mut self) {
        self.last_run = nanoseconds(SystemTime::now());
    }

    /// Any file may be an input, through `include_str!` or a build script, but a new one is read only by new code.
    pub(super) fn would_miss(&self, change: &Change) -> bool {
        let may_be_known = change.kind == ChangeKind::Changed
            || (change.kind == ChangeKind::Created && change.path.extension().is_some_and(|e| e == "rs"));
        may_be_known
            && !change.is_package
            && change.mtime < self.last_run
            && change.mtime.saturating_add(SLACK_NANOSECONDS) < change.arrived
    }

    /// Whether the arguments have changed.
    pub(super) fn apply(&mut self, files: &Snapshot, changes: &[Change]) -> bool {
        let before = self.backdated.clone();
        let missed: BTreeMap<_, _> = changes
            .iter()
            .filter(|change| self.would_miss(change))
            .filter_map(|change| Some((change.path.parent()?, change.arrived)))
            .collect();
        for (directory, arrived) in missed {
            self.note(files, directory, arrived);
        }
        self.backdated != before
    }

    pub(super) fn arguments(&self) -> Vec<String> {
        let argument = |(package, arrived): (&String, &i64)| {
            format!(
                "--config=profile.dev.package.\"{package}\".codegen-units={}",
                1000 + fingerprint(arrived) % 1_000_000_000
            )
        };
        self.backdated.iter().map(argument).collect()
    }

    fn note(&mut self, files: &Snapshot, directory: &Path, arrived: i64) {
        let mut above = files.ancestors(directory);
        let package = above.find_map(|above| {
            Some(files.read_toml(&above.join("Cargo.toml"))?.get("package")?.get("name")?.as_str()?.to_owned())
        });
        if let Some(package) =
            package.filter(|name| name.chars().all(|c| c.is_alphanumeric() || matches!(c, '-' | '_')))
        {
            let latest = self.backdated.entry(package).or_default();
            *latest = arrived.max(*latest);
        }
    }
}
