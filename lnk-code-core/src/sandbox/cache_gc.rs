//! Keeps the private caches within their bound.

use std::ffi::OsString;
use std::fs::{self, File};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, SystemTime};

use super::cache::PROJECT_FILE;
use super::cache_home;
use crate::base::environment::Environment;
use crate::base::error::Result;

const MAX_BYTES: u64 = 10 << 30;
const MAX_UNUSED: Duration = Duration::from_secs(30 * 24 * 60 * 60);
/// Measuring walks every cache, which is too much for each start.
const INTERVAL: Duration = Duration::from_secs(60 * 60);

/// Its mtime is the end of the last eviction, and whoever is evicting holds its lock.
const STAMP_FILE: &str = ".evicted";
/// Caches are moved here before they are removed, so that an interruption leaves none half there.
const TRASH: &str = ".trash";

/// The built-in sandbox's caches: one for each project and server, under `$XDG_CACHE_HOME/lnk-code`. Where that
/// is read-only, they are under `$TMPDIR/lnk-code-UID`.
///
/// When a server starts, at most once an hour, caches that are not in use are removed if their project is gone, if
/// they have not been used for 30 days, or, least recently used first, while all together pass the limit.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CacheUsage {
    /// Where they are.
    pub folder: PathBuf,
    /// How many there are.
    pub count: usize,
    /// Their size on disk.
    pub bytes: u64,
    /// The size past which some are removed.
    pub limit: u64,
}

impl CacheUsage {
    /// Measures the caches.
    pub fn measure() -> Result<CacheUsage> {
        let folder = cache_home::find(&Environment::current(), None)?;
        let entries = entries(&folder);
        let bytes = entries.iter().map(|entry| size(&entry.path)).sum();
        Ok(CacheUsage { folder, count: entries.len(), bytes, limit: MAX_BYTES })
    }

    /// Removes every cache that no running server uses, and measures what is left.
    pub fn clear() -> Result<CacheUsage> {
        evict(&cache_home::find(&Environment::current(), None)?, 0, SystemTime::now());
        CacheUsage::measure()
    }
}

pub(super) fn evict_in_background(home: PathBuf) {
    let Ok(stamp) = File::options().create(true).append(true).open(home.join(STAMP_FILE)) else { return };
    let age = stamp.metadata().and_then(|stamp| stamp.modified()).ok().and_then(|time| time.elapsed().ok());
    if age.is_none_or(|age| age > INTERVAL) && stamp.try_lock().is_ok() {
        // If no thread can be had, a later start does the work.
        let _ = thread::Builder::new().name("lnk-eviction".into()).spawn(move || {
            evict(&home, MAX_BYTES, SystemTime::now());
            stamp.set_modified(SystemTime::now())
        });
    }
}

struct Entry {
    path: PathBuf,
    project: PathBuf,
    used: SystemTime,
}

/// Most recently used first.
fn entries(home: &Path) -> Vec<Entry> {
    let read = |path: PathBuf| {
        let file = path.join(PROJECT_FILE);
        let (project, used) = (fs::read(&file).ok()?, file.metadata().ok()?.modified().ok()?);
        Some(Entry { path, project: OsString::from_vec(project).into(), used })
    };
    let mut entries: Vec<Entry> = children(home).filter_map(read).collect();
    entries.sort_by_key(|entry| std::cmp::Reverse(entry.used));
    entries
}

fn evict(home: &Path, limit: u64, now: SystemTime) {
    let mut total = 0;
    for entry in entries(home) {
        let is_recent = now.duration_since(entry.used).unwrap_or_default() < MAX_UNUSED;
        let is_wanted = limit > 0 && is_recent && entry.project.is_dir();
        if is_wanted {
            total += size(&entry.path);
        }
        if !is_wanted || total > limit {
            discard(home, &entry.path);
        }
    }
    remove(&home.join(TRASH));
}

/// Moves a cache to the trash, unless it is in use.
fn discard(home: &Path, entry: &Path) -> Option<()> {
    let lock = File::options().write(true).open(entry.join(PROJECT_FILE)).ok()?;
    lock.try_lock().ok()?;
    fs::create_dir_all(home.join(TRASH)).ok()?;
    fs::rename(entry, tempfile::tempdir_in(home.join(TRASH)).ok()?.keep()).ok()
}

/// Removes a folder that no server can reach any more, even if one made parts of it read-only.
pub(super) fn remove(folder: &Path) {
    if fs::remove_dir_all(folder).is_err() {
        walk(folder, |path, file| {
            if file.is_dir() {
                let _ = fs::set_permissions(path, fs::Permissions::from_mode(0o700));
            }
        });
        let _ = fs::remove_dir_all(folder);
    }
}

fn size(folder: &Path) -> u64 {
    let mut bytes = 0;
    // Build tools hard-link much of what they build, so each name counts for its share.
    walk(folder, |_, file| bytes += file.blocks() * 512 / if file.is_dir() { 1 } else { file.nlink().max(1) });
    bytes
}

/// Visits a folder before what is in it, and follows no link.
fn walk(top: &Path, mut visit: impl FnMut(&Path, &fs::Metadata)) {
    let mut paths = vec![top.to_owned()];
    while let Some(path) = paths.pop() {
        let Ok(file) = path.symlink_metadata() else { continue };
        visit(&path, &file);
        if file.is_dir() {
            paths.extend(children(&path));
        }
    }
}

fn children(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_old_the_orphaned_and_the_least_recent_go_but_none_in_use() {
        let home = tempfile::tempdir().unwrap();
        let now = SystemTime::now();
        let add = |name: &str, project: &str, days: u64| {
            let entry = home.path().join(name);
            fs::create_dir(&entry).unwrap();
            fs::write(entry.join("data"), (0..100_000).map(|_| fastrand::u8(..)).collect::<Vec<_>>()).unwrap();
            fs::write(entry.join(PROJECT_FILE), project).unwrap();
            let file = File::open(entry.join(PROJECT_FILE)).unwrap();
            file.set_modified(now - Duration::from_secs(days * 24 * 60 * 60)).unwrap();
            file
        };
        let names = || entries(home.path()).iter().map(|e| e.path.file_name().unwrap().to_owned()).collect::<Vec<_>>();
        add("orphaned", "/no/such/project", 0);
        add("new", "/usr", 1);
        add("older", "/usr", 2);
        add("ancient", "/usr", 31);
        let in_use = add("in use", "/usr", 40);
        in_use.lock_shared().unwrap();

        evict(home.path(), MAX_BYTES, now);
        assert_eq!(names(), ["new", "older", "in use"]);
        evict(home.path(), 150_000, now);
        assert_eq!(names(), ["new", "in use"]);
    }
}
