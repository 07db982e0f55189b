//! What a running tool holds on to in the built-in sandbox: its cache, the copies in it, and its grants.

use std::ffi::OsString;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::SystemTime;

use serde_json::Value;

use crate::base::error::Result;
use crate::base::sync::lock;
use crate::sandbox::{Cache, Policy};
use crate::vfs::{Root, Snapshot};

pub(crate) struct Resources {
    /// The `initializationOptions` that the sandbox needs.
    pub(crate) options: Value,
    /// The arguments that it needs, which come first.
    pub(crate) arguments: Vec<OsString>,
    pub(super) cache: Cache,
    mirrors: Vec<Mirror>,
    /// Each path that was granted, and what it was at the start.
    granted: Vec<(PathBuf, Option<Identity>)>,
}

/// A project's file, of which the tool gets a copy that it may write.
pub(super) struct Mirror {
    name: String,
    originals: Vec<PathBuf>,
    root: Root,
    /// The original's stamp when it was last copied. The inner `None` is a project without one.
    copied: Mutex<Option<Option<Stamp>>>,
}

type Stamp = (u64, u64, i64, i64);

impl Resources {
    pub(super) fn new(
        options: Value,
        arguments: Vec<OsString>,
        cache: Cache,
        mirrors: Vec<Mirror>,
        policy: &Policy,
    ) -> Resources {
        let granted = policy.asked.iter().map(|path| (path.clone(), identity(path))).collect();
        Resources { options, arguments, cache, mirrors, granted }
    }

    /// Brings the copies up to date, and says whether the tool must start again to see the disk as it is.
    ///
    /// A grant is tied to an inode, so it misses a folder that was made or replaced since, as by a first fetch.
    pub(crate) fn is_stale(&self) -> bool {
        self.mirrors.iter().any(|mirror| mirror.refresh(&self.cache).is_err())
            || !self.cache.path().is_dir()
            || self.granted.iter().any(|(path, was)| identity(path) != *was)
    }

    pub(super) fn has_mirrors(&self) -> bool {
        !self.mirrors.is_empty()
    }
}

impl Mirror {
    pub(super) fn new(name: &str, originals: Vec<PathBuf>, files: &Snapshot) -> Mirror {
        Mirror { name: name.to_owned(), originals, root: files.reach(), copied: Mutex::default() }
    }

    pub(super) fn refresh(&self, cache: &Cache) -> Result<()> {
        let original = self.originals.iter().find(|file| file.is_file());
        let metadata = original.and_then(|file| file.metadata().ok());
        let stamp = metadata.map(|file| (file.ino(), file.size(), file.ctime(), file.ctime_nsec()));
        let mut copied = lock(&self.copied);
        if *copied != Some(stamp) {
            let bytes = original.and_then(|file| self.root.read_bytes(file).ok());
            cache.write(&self.name, bytes.as_deref())?;
            *copied = Some(stamp);
        }
        Ok(())
    }
}

/// A device, an inode, and for a file the time when it was last written.
type Identity = (u64, u64, Option<SystemTime>);

fn identity(path: &Path) -> Option<Identity> {
    path.metadata().ok().map(|file| (file.dev(), file.ino(), file.modified().ok().filter(|_| file.is_file())))
}
