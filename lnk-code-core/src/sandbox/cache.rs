//! One server's private cache for one project, kept between runs.
//!
//! ```text
//! ~/.cache/lnk-code/PROJECT-PROGRAM-HASH/
//!     project   the project's path. Each user of the cache holds a shared lock on it; its mtime is the last use
//!     cache/    writable in the sandbox
//!     runs/ID/  writable in one run's sandbox, and removed after it
//! ```
//!
//! The project's code can write in `cache/`, so everything there is reached by handle, and no link is followed.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Write};
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

use nix::errno::Errno;
use nix::fcntl::{AT_FDCWD, OFlag, open, openat, readlinkat, renameat};
use nix::sys::stat::{Mode, mkdirat};
use nix::unistd::{UnlinkatFlags, symlinkat, unlinkat};
use tempfile::TempDir;

use super::{cache_gc, cache_home};
use crate::base::environment::Environment;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::text::inline_path;

/// The file in a cache that is locked, and names its project.
pub(super) const PROJECT_FILE: &str = "project";

#[derive(Debug)]
pub(crate) struct Cache {
    entry: PathBuf,
    /// Holds `tmp`, the server's scratch folder, and whatever the tool has in hand.
    run: TempDir,
    is_alone: bool,
    _lock: File,
}

/// FNV-1a, which unlike the standard hasher is the same in every release.
pub(crate) fn short_hash(path: &Path) -> String {
    let step = |hash: u64, &byte: &u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    format!("{:016x}", path.as_os_str().as_bytes().iter().fold(0xcbf2_9ce4_8422_2325, step))
}

impl Cache {
    pub(crate) fn open(root: &Path, files: &Path, program: &Path, environment: &Environment) -> Result<Cache> {
        let label = |path: &Path| -> String {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            name.chars().filter(|c| c.is_ascii_alphanumeric() || *c == '-').take(32).collect()
        };
        let home = cache_home::find(environment, Some(files))?;
        let entry = home.join(format!("{}-{}-{}", label(root), label(program), short_hash(root)));
        let cache = Cache::enter(&entry, root).map_err(|error| {
            let message = format!(
                "cannot make a cache in {}: {error}. Set XDG_CACHE_HOME to a writable folder",
                inline_path(&home)
            );
            Error::new(ErrorKind::Sandbox, message)
        })?;
        cache_gc::evict_in_background(home);
        Ok(cache)
    }

    fn enter(entry: &Path, root: &Path) -> io::Result<Cache> {
        let make = |folder: &Path| DirBuilder::new().recursive(true).mode(0o700).create(folder);
        let (mut lock, is_alone) = loop {
            make(entry)?;
            let lock = File::options().create(true).truncate(false).write(true).open(entry.join(PROJECT_FILE))?;
            let is_alone = lock.try_lock().is_ok();
            if is_alone {
                // What killed runs left behind.
                cache_gc::remove(&entry.join("runs"));
            }
            lock.lock_shared()?;
            // An eviction that held the lock has moved the whole cache away.
            if entry.join(PROJECT_FILE).metadata().ok().map(|file| file.ino()) == Some(lock.metadata()?.ino()) {
                break (lock, is_alone);
            }
        };
        lock.write_all(root.as_os_str().as_bytes())?;
        let entry = entry.canonicalize()?;
        make(&entry.join("cache"))?;
        make(&entry.join("runs"))?;
        let run = tempfile::Builder::new().prefix("").tempdir_in(entry.join("runs"))?;
        make(&run.path().join("tmp"))?;
        Ok(Cache { entry, run, is_alone, _lock: lock })
    }

    pub(crate) fn path(&self) -> PathBuf {
        self.entry.join("cache")
    }

    pub(crate) fn scratch(&self) -> PathBuf {
        self.run.path().join("tmp")
    }

    /// Whether no other server was using this cache when it was opened.
    pub(crate) fn is_alone(&self) -> bool {
        self.is_alone
    }

    /// Makes a folder in the cache.
    pub(crate) fn folder(&self, name: &str) -> Result<PathBuf> {
        self.open_folder(name).map(|_| self.path().join(name)).map_err(|errno| self.damaged(name, &errno.into()))
    }

    /// Makes `name` a file with these bytes, or removes it.
    pub(crate) fn write(&self, name: &str, bytes: Option<&[u8]>) -> Result<()> {
        self.replace(name, |folder, last, staged| match bytes {
            Some(bytes) => fs::write(staged, bytes).and_then(|()| Ok(renameat(AT_FDCWD, staged, folder, last)?)),
            None => remove_file(folder, last),
        })
    }

    /// Makes `name` a link to `target`, or no link.
    pub(crate) fn link(&self, name: &str, target: Option<&Path>) -> Result<()> {
        self.replace(name, |folder, last, staged| match (readlinkat(folder, last).ok(), target) {
            (current, _) if current.as_deref() == target.map(Path::as_os_str) => Ok(()),
            (_, None) => remove_file(folder, last),
            (current, Some(target)) => {
                if current.is_none() {
                    // While there was nothing to link to, the server may have made a folder of its own here.
                    let _ = renameat(folder, last, AT_FDCWD, &self.run.path().join(short_hash(Path::new(name))));
                }
                symlinkat(target, AT_FDCWD, staged)?;
                Ok(renameat(AT_FDCWD, staged, folder, last)?)
            }
        })
    }

    /// Gives `change` the entry's folder, its last name, and a place out of the server's reach to build it in.
    fn replace(&self, name: &str, change: impl FnOnce(&OwnedFd, &str, &Path) -> io::Result<()>) -> Result<()> {
        let (folder, last) = name.rsplit_once('/').unwrap_or(("", name));
        let staged = self.run.path().join("staged");
        // One that was left by a failure may be a link.
        let _ = fs::remove_file(&staged);
        let changed =
            self.open_folder(folder).map_err(io::Error::from).and_then(|folder| change(&folder, last, &staged));
        changed.map_err(|error| self.damaged(name, &error))
    }

    fn open_folder(&self, name: &str) -> nix::Result<OwnedFd> {
        let flags = OFlag::O_RDONLY | OFlag::O_DIRECTORY | OFlag::O_NOFOLLOW | OFlag::O_CLOEXEC;
        let top = open(&self.path(), flags, Mode::empty())?;
        name.split_terminator('/').try_fold(top, |parent, name| match mkdirat(&parent, name, Mode::S_IRWXU) {
            Ok(()) | Err(Errno::EEXIST) => openat(&parent, name, flags, Mode::empty()),
            Err(errno) => Err(errno),
        })
    }

    fn damaged(&self, name: &str, error: &io::Error) -> Error {
        let path = inline_path(&self.path().join(name));
        Error::new(ErrorKind::Sandbox, format!("cannot prepare {path}: {error}. Run `lnk-link-code cache clear`"))
    }
}

fn remove_file(folder: &OwnedFd, name: &str) -> io::Result<()> {
    match unlinkat(folder, name, UnlinkatFlags::NoRemoveDir) {
        Ok(()) | Err(Errno::ENOENT) => Ok(()),
        Err(errno) => Err(errno.into()),
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn links_planted_in_the_cache_are_never_followed() {
        let top = tempfile::tempdir().unwrap();
        let cache = Cache::enter(&top.path().join("entry"), Path::new("/project")).unwrap();
        let outside = top.path().join("outside");
        fs::create_dir(&outside).unwrap();
        symlink(&outside, cache.path().join("folder")).unwrap();
        symlink(outside.join("file"), cache.path().join("file")).unwrap();

        assert!(cache.write("folder/file", Some(b"text")).is_err());
        assert!(cache.link("folder/link", Some(Path::new("/usr"))).is_err());
        cache.write("file", Some(b"text")).unwrap();
        assert_eq!(fs::read(cache.path().join("file")).unwrap(), b"text");
        assert_eq!(outside.read_dir().unwrap().count(), 0);
    }

    #[test]
    fn a_link_replaces_a_folder_and_a_second_user_is_not_alone() {
        let top = tempfile::tempdir().unwrap();
        let [first, second] = [(); 2].map(|()| Cache::enter(&top.path().join("entry"), Path::new("/project")).unwrap());
        assert_eq!([first.is_alone(), second.is_alone()], [true, false]);

        first.folder("a/b/c").unwrap();
        second.link("a/b", Some(Path::new("/usr"))).unwrap();
        assert_eq!(first.path().join("a/b").read_link().unwrap(), Path::new("/usr"));
    }
}
