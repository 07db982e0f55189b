//! The bench's own home: claimed for one run, and removed at its end, all but the results and the corpus.

use std::ffi::OsStr;
use std::fs::{self, File, TryLockError};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use walkdir::WalkDir;

use crate::system::machine;

/// Holds the home's own path, so that a copy of a home is not taken for one that the bench made.
const MARKER: &str = ".lnk-bench-home";
const RESULTS: &str = "results";
/// The installed projects of the group `corpus`. No folder of the user's would have this name.
const CORPUS: &str = "lnk-bench-corpus";
/// Everything else that the bench itself writes is under this folder.
const WORK: &str = "lnk-bench-work";

pub(crate) struct Home {
    path: PathBuf,
    kept: bool,
    _lock: File,
}

/// Where the home is, whether or not it exists.
pub(crate) fn location() -> Result<PathBuf> {
    match std::env::var_os("LNK_BENCH_ROOT").filter(|root| !root.is_empty()) {
        Some(root) => Ok(std::path::absolute(root)?),
        None => Ok(users()?.join(".lnk-bench")),
    }
}

/// The user's own home folder.
pub(crate) fn users() -> Result<PathBuf> {
    std::env::home_dir().context("the home folder is unknown: set HOME")
}

pub(crate) fn results() -> Result<PathBuf> {
    Ok(location()?.join(RESULTS))
}

pub(crate) fn corpus(home: &Path) -> PathBuf {
    home.join(CORPUS)
}

pub(crate) fn work(home: &Path) -> PathBuf {
    home.join(WORK)
}

impl Home {
    /// Takes the home for this run, and clears away what a killed run left in it.
    pub(crate) fn claim() -> Result<Home> {
        let path = location()?;
        let made = fs::DirBuilder::new().recursive(true).mode(0o700).create(&path);
        made.with_context(|| format!("cannot create {}: name another folder in LNK_BENCH_ROOT", path.display()))?;
        let path = path.canonicalize()?;
        let shown = path.display();
        let lock = File::open(&path)?;
        match lock.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => {
                bail!("another run is going in {shown}: wait for it, or name another folder in LNK_BENCH_ROOT")
            }
            Err(TryLockError::Error(error)) => return Err(error).with_context(|| format!("cannot lock {shown}")),
        }
        let is_marked = fs::read(path.join(MARKER)).is_ok_and(|marker| marker == path.as_os_str().as_bytes());
        for entry in fs::read_dir(&path)? {
            let name = entry?.file_name();
            ensure!(
                name == RESULTS || name == CORPUS || (is_marked && is_left_by_a_run(&name)),
                "{shown} holds {name:?}, which the bench did not make: move it, or name a new folder in LNK_BENCH_ROOT"
            );
        }
        // Whatever lives here is stopped at the end, so nothing of the user's may live here now.
        let processes = machine::processes_in_home(&path);
        ensure!(
            !processes.contains(&std::process::id()) && (is_marked || processes.is_empty()),
            "{shown} is the home of programs that the bench did not start: name a new folder in LNK_BENCH_ROOT"
        );
        if is_marked {
            clear(&path)?;
        }
        fs::write(path.join(MARKER), path.as_os_str().as_bytes())?;
        let home = Home { path, kept: false, _lock: lock };
        fs::create_dir(work(&home.path))?;
        Ok(home)
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// Leaves the home and its processes for the next run to clear.
    pub(crate) fn keep(mut self) {
        self.kept = true;
    }
}

impl Drop for Home {
    fn drop(&mut self) {
        // After a failure the marker stays, so the next run tries again and reports it.
        if !self.kept && clear(&self.path).is_ok() {
            let _ = fs::remove_file(self.path.join(MARKER));
        }
    }
}

/// Programs keep their files in hidden folders of their HOME, and on macOS in `Library`.
fn is_left_by_a_run(name: &OsStr) -> bool {
    name == WORK || name == "Library" || name.as_bytes().starts_with(b".")
}

fn clear(home: &Path) -> Result<()> {
    // A process may start another while it is being stopped.
    for _ in 0..10 {
        let processes = machine::processes_in_home(home);
        if processes.is_empty() {
            break;
        }
        machine::stop(&processes);
    }
    for entry in fs::read_dir(home)? {
        let entry = entry?;
        if entry.file_name() != MARKER && is_left_by_a_run(&entry.file_name()) {
            remove(&entry.path())?;
        }
    }
    Ok(())
}

/// Removes a file or a folder, following no link.
pub(crate) fn remove(path: &Path) -> Result<()> {
    let removed = if path.symlink_metadata()?.is_dir() {
        fs::remove_dir_all(path).or_else(|_| {
            // Go makes its module folders read-only.
            for folder in WalkDir::new(path).into_iter().flatten().filter(|entry| entry.file_type().is_dir()) {
                let _ = fs::set_permissions(folder.path(), fs::Permissions::from_mode(0o700));
            }
            fs::remove_dir_all(path)
        })
    } else {
        fs::remove_file(path)
    };
    removed.with_context(|| format!("cannot remove {}", path.display()))
}
