//! What is known of one path, and which folders are worth entering.

use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use crate::language::file_name;

/// Folders that hold a tool's state and never sources. Most others say so themselves, with a `CACHEDIR.TAG`.
const NEVER_ENTERED: &[&str] = &[
    ".git",
    ".hg",
    ".jj",
    ".svn",
    "__pycache__",
    ".cache",
    ".gradle",
    ".mypy_cache",
    ".next",
    ".nox",
    ".nuxt",
    ".pytest_cache",
    ".ruff_cache",
    ".tox",
    ".turbo",
    ".yarn",
    "CMakeFiles",
];

/// Files whose coming or going changes how their folder is walked.
pub(super) const STEERING_FILES: &[&str] = &[".gitignore", "CACHEDIR.TAG", "pyvenv.cfg"];

/// The files in which npm, pnpm and yarn record an install.
const INSTALL_RECORDS: &[&str] = &[".package-lock.json", ".modules.yaml", ".yarn-integrity", ".yarn-state.yml"];

/// The coarsest file systems keep time in steps this long, so a second write within it may leave the same stamp.
const CLOCK_STEP: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    File,
    /// A folder of the project.
    Folder,
    /// A virtual environment, or a folder on the way to its packages.
    Environment,
    /// A folder that lists packages.
    Packages,
    /// An installed package. It is not entered.
    Package,
}

impl Role {
    /// `None` for what is not tracked.
    pub(super) fn of(path: &Path, metadata: &Metadata, parent: Role) -> Option<Role> {
        let name = file_name(path);
        let holds = |marker: &str| fs::symlink_metadata(path.join(marker)).is_ok();
        let is_beside = |manifest: &str| path.with_file_name(manifest).exists();
        match (parent, metadata.is_dir()) {
            (Role::Folder | Role::Environment, true) if matches!(name, "node_modules" | "site-packages") => {
                Some(Role::Packages)
            }
            (Role::Folder, true) if NEVER_ENTERED.contains(&name) => None,
            (Role::Folder, true) if holds("pyvenv.cfg") || holds("conda-meta") => Some(Role::Environment),
            (Role::Folder, true) if holds("CACHEDIR.TAG") => None,
            (Role::Folder, true) if name == "target" && (is_beside("Cargo.toml") || is_beside("pom.xml")) => None,
            (Role::Folder, true) => Some(Role::Folder),
            (Role::Folder, false) => (metadata.is_file() || metadata.is_symlink()).then_some(Role::File),
            (Role::Environment, true) => (name == "lib" || name.starts_with("python")).then_some(Role::Environment),
            (Role::Environment, false) => (name == "pyvenv.cfg").then_some(Role::Package),
            (Role::Packages, true) if name.starts_with('@') => Some(Role::Packages),
            (Role::Packages, _) if INSTALL_RECORDS.contains(&name) => Some(Role::Package),
            (Role::Packages, _) => (!name.starts_with('.') && name != "__pycache__").then_some(Role::Package),
            (Role::File | Role::Package, _) => None,
        }
    }

    pub(super) fn is_entered(self) -> bool {
        !matches!(self, Role::File | Role::Package)
    }
}

/// Times are nanoseconds since 1970.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Stamp {
    pub(super) size: u64,
    pub(super) inode: u64,
    pub(super) mtime: i64,
    pub(super) ctime: i64,
}

impl Stamp {
    pub(super) fn of(metadata: &Metadata) -> Stamp {
        if metadata.is_dir() {
            // A package's own times move whenever Python caches something in it.
            return Stamp {
                inode: metadata.ino(),
                mtime: metadata.created().map_or(0, nanoseconds),
                ..Stamp::default()
            };
        }
        let join = |seconds: i64, nanos: i64| seconds.saturating_mul(1_000_000_000).saturating_add(nanos);
        Stamp {
            size: metadata.len(),
            inode: metadata.ino(),
            mtime: join(metadata.mtime(), metadata.mtime_nsec()),
            ctime: join(metadata.ctime(), metadata.ctime_nsec()),
        }
    }

    pub(super) fn is_too_recent_to_trust(&self, now: SystemTime) -> bool {
        self.ctime > nanoseconds(now - CLOCK_STEP)
    }
}

pub(crate) fn nanoseconds(time: SystemTime) -> i64 {
    time.duration_since(UNIX_EPOCH).map_or(0, |since| i64::try_from(since.as_nanos()).unwrap_or(i64::MAX))
}

#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub(super) role: Role,
    pub(super) stamp: Stamp,
    /// A fingerprint of the bytes, where the stamp alone might not show the next change.
    pub(super) content: Option<std::num::NonZeroU64>,
    pub(super) untrusted: bool,
    /// The last scan that saw it.
    pub(super) scan: u32,
    pub(crate) ignored: bool,
    /// The generations at which it appeared, and last changed. Zero is "before tracking began".
    pub(crate) created: u64,
    pub(crate) changed: u64,
}

impl Entry {
    pub(crate) fn is_file(&self) -> bool {
        self.role == Role::File
    }

    /// Its mtime and its ctime.
    pub(crate) fn times(&self) -> (i64, i64) {
        (self.stamp.mtime, self.stamp.ctime)
    }
}
