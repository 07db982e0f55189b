//! An agent's session, kept on disk because each of its hooks is a process of its own.
//!
//! A session is a folder. For each workspace it holds the files as they were at the start, and what was told since.

use std::collections::BTreeSet;
use std::fs::{self, DirBuilder, File};
use std::io::{self, Read, Seek, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, symlink};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::base::environment::Environment;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::limits;
use crate::base::text::{fingerprint, inline_path};

/// A link, which is made once and in one step.
const FIRST_FOLDER: &str = "first-folder";

/// One conversation of an agent. Every process that gives the same name has the same session.
///
/// Give [`Baseline::stored`](crate::Baseline::stored) one, and ask [`Workspace::news`](crate::Workspace::news).
#[derive(Clone, Debug)]
pub struct StoredSession {
    folder: PathBuf,
}

impl StoredSession {
    /// Nothing is written until it is used. Sessions are kept in `~/.local/state/lnk-code/sessions`.
    pub fn named(name: &str) -> Result<StoredSession> {
        let environment = Environment::current();
        let home =
            environment.home().ok_or_else(|| Error::new(ErrorKind::File, "there is no home folder: set HOME"))?;
        Ok(StoredSession { folder: home.join(format!(".local/state/lnk-code/sessions/{:016x}", fingerprint(name))) })
    }

    /// Whether any process has used it.
    pub fn exists(&self) -> bool {
        self.folder.exists()
    }

    /// The workspace root for an agent that is now in this folder.
    ///
    /// An agent changes folders as it works, so this is the first one that was given, unless it has moved to a git
    /// worktree of its own.
    pub fn workspace_root(&self, current: &Path) -> Result<PathBuf> {
        let link = self.folder.join(FIRST_FOLDER);
        if !link.is_symlink() {
            self.create().map_err(|error| self.failed(&error))?;
            // Another process may be first.
            let _ = symlink(current, &link);
        }
        let first = fs::read_link(&link).map_err(|error| self.failed(&error))?;
        let worktree = current.ancestors().find(|folder| is_linked_worktree(folder));
        Ok(worktree.filter(|worktree| !first.starts_with(worktree)).map_or(first, Path::to_owned))
    }

    /// The time since [`workspace_root`](Self::workspace_root) was first asked.
    pub fn age(&self) -> Duration {
        let began = self.folder.join(FIRST_FOLDER).symlink_metadata().and_then(|link| link.modified());
        began.ok().and_then(|began| began.elapsed().ok()).unwrap_or_default()
    }

    /// Whether this is the first time that the session meets this failure, which need then not be told again.
    pub fn is_new_failure(&self, message: &str) -> Result<bool> {
        self.create().map_err(|error| self.failed(&error))?;
        let failure = fingerprint(message);
        self.update(&self.folder.join("failures.json"), |known: &mut BTreeSet<u64>| known.insert(failure))
    }

    /// The path of one of the session's files about a workspace.
    pub(crate) fn path(&self, root: &Path, name: &str) -> Result<PathBuf> {
        if self.folder.starts_with(root) {
            return Err(self.failed(&io::Error::other("it is inside the workspace root")));
        }
        self.create().map_err(|error| self.failed(&error))?;
        Ok(self.folder.join(format!("{:016x}-{name}", fingerprint(root.as_os_str().as_bytes()))))
    }

    /// Changes a JSON file under a lock, since an agent's hooks may run at once. One that is missing or cut is empty.
    pub(crate) fn update<T, R>(&self, path: &Path, change: impl FnOnce(&mut T) -> R) -> Result<R>
    where
        T: Default + Serialize + DeserializeOwned,
    {
        let attempt = || -> io::Result<R> {
            let mut file = File::options().read(true).write(true).create(true).truncate(false).open(path)?;
            file.lock()?;
            let mut old = Vec::new();
            file.read_to_end(&mut old)?;
            let mut value = serde_json::from_slice(&old).unwrap_or_default();
            let result = change(&mut value);
            let new = serde_json::to_vec(&value)?;
            if new != old {
                file.rewind()?;
                file.write_all(&new)?;
                file.set_len(new.len() as u64)?;
                File::open(&self.folder)?.set_modified(SystemTime::now())?;
            }
            Ok(result)
        };
        attempt().map_err(|error| self.failed(&error))
    }

    pub(crate) fn failed(&self, error: &io::Error) -> Error {
        let folder = inline_path(self.folder.parent().unwrap_or(&self.folder));
        Error::new(ErrorKind::File, format!("the session cannot be kept in {folder}: {error}"))
    }

    /// It is private, since it holds copies of the project's files.
    fn create(&self) -> io::Result<()> {
        if self.exists() {
            return Ok(());
        }
        if let Some(sessions) = self.folder.parent() {
            remove_old_sessions(sessions);
        }
        DirBuilder::new().recursive(true).mode(0o700).create(&self.folder)
    }
}

/// A submodule has a `.git` file too, but that leads into `modules`.
fn is_linked_worktree(folder: &Path) -> bool {
    let file = folder.join(".git");
    let is_small_file = file.metadata().is_ok_and(|it| it.is_file() && it.len() <= limits::SMALL_FILE_BYTES);
    let is_in_worktrees = |text: String| Path::new(text.trim()).parent().is_some_and(|it| it.ends_with("worktrees"));
    is_small_file && fs::read_to_string(file).is_ok_and(is_in_worktrees)
}

/// Agents do not all say when a session ends, so the latest are kept, as far as they fit.
fn remove_old_sessions(sessions: &Path) {
    let mut by_age = Vec::new();
    for entry in fs::read_dir(sessions).into_iter().flatten().flatten() {
        if let Ok(changed) = entry.metadata().and_then(|it| it.modified()) {
            by_age.push((changed.elapsed().unwrap_or_default(), entry.path()));
        }
    }
    by_age.sort();
    let mut bytes = 0;
    for (age, folder) in by_age {
        let files = fs::read_dir(&folder).into_iter().flatten().flatten();
        bytes += files.flat_map(|file| file.metadata()).map(|it| it.len()).sum::<u64>();
        if age > limits::SESSION_AGE || bytes > limits::SESSIONS_BYTES {
            let _ = fs::remove_dir_all(folder);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_root_is_the_first_folder_until_the_agent_enters_a_worktree() {
        let top = tempfile::tempdir().unwrap();
        let [project, submodule, worktree] = ["p", "p/module", "p/.trees/a"].map(|name| top.path().join(name));
        for (folder, target) in [(&submodule, "../.git/modules/module"), (&worktree, "/p/.git/worktrees/a")] {
            fs::create_dir_all(folder).unwrap();
            fs::write(folder.join(".git"), format!("gitdir: {target}\n")).unwrap();
        }
        let session = StoredSession { folder: top.path().join("sessions/a") };
        for folder in [&project, &project.join("src"), &submodule, top.path()] {
            assert_eq!(session.workspace_root(folder).unwrap(), project);
        }
        assert_eq!(session.workspace_root(&worktree.join("src")).unwrap(), worktree);
    }

    #[test]
    fn a_new_session_removes_those_that_are_too_old_or_do_not_fit() {
        let top = tempfile::tempdir().unwrap();
        let session = |name: &str| StoredSession { folder: top.path().join(name) };
        let hour = Duration::from_secs(3600);
        let stored = [("latest", hour, 1), ("large", 2 * hour, limits::SESSIONS_BYTES), ("old", 999 * hour, 0)];
        for (name, age, bytes) in stored {
            let folder = session(name).folder;
            fs::create_dir(&folder).unwrap();
            File::create(folder.join("start")).unwrap().set_len(bytes).unwrap();
            File::open(folder).unwrap().set_modified(SystemTime::now() - age).unwrap();
        }
        session("new").create().unwrap();
        assert_eq!(["new", "latest", "large", "old"].map(|name| session(name).exists()), [true, true, false, false]);
    }
}
