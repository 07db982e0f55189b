//! Moves the user's own copies of a plugin off their PATH for the length of an install, and never overwrites one.

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use lnk_testkit::one_line;
use rustix::fs::{CWD, RenameFlags, renameat_with};

use crate::system::environment::users_path;

const SUFFIX: &str = ".bench-aside";

/// Dropping it puts the copies back.
pub(super) struct MovedAside(&'static str);

impl MovedAside {
    pub(super) fn take(program: &'static str) -> Result<MovedAside> {
        let aside = MovedAside(program);
        for (file, moved) in places(program).filter(|(file, _)| file.symlink_metadata().is_ok()) {
            rename(&file, &moved).with_context(|| format!("cannot move {} to {}", file.display(), moved.display()))?;
        }
        Ok(aside)
    }
}

impl Drop for MovedAside {
    fn drop(&mut self) {
        put_back(self.0);
    }
}

/// Puts back whatever is aside, by this run or by one that was killed. It says what it cannot.
pub(super) fn put_back(program: &str) {
    for (file, moved) in places(program).filter(|(_, moved)| moved.symlink_metadata().is_ok()) {
        let why = match rename(&moved, &file) {
            Ok(()) => continue,
            Err(error) if error.kind() == ErrorKind::AlreadyExists => "another is there now: remove one".into(),
            Err(error) => format!("{error}: rename it yourself"),
        };
        let warning = format!("{} is your earlier {program}, and was not put back, as {why}", moved.display());
        let _ = writeln!(std::io::stderr(), "lnk-bench: {}", one_line(&warning, 1000));
    }
}

fn places(program: &str) -> impl Iterator<Item = (PathBuf, PathBuf)> {
    users_path().into_iter().map(move |folder| (folder.join(program), folder.join(format!("{program}{SUFFIX}"))))
}

fn rename(from: &Path, to: &Path) -> std::io::Result<()> {
    Ok(renameat_with(CWD, from, CWD, to, RenameFlags::NOREPLACE)?)
}
