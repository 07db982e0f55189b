//! Names a service by all that can change its answers, so that clients that differ get services side by side.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::peer::Confinement;

#[derive(Hash)]
pub(super) struct Identity {
    pub(super) program: PathBuf,
    program_version: FileVersion,
    root: PathBuf,
    root_id: FileId,
    /// The core's, of the configuration and the variables.
    fingerprint: u64,
    confinement: Confinement,
}

impl Identity {
    /// That of a service that this process would start.
    pub(super) fn new(root: &Path, fingerprint: u64) -> io::Result<Identity> {
        // On macOS it is the path that was run, which may be a link.
        let program = std::env::current_exe()?.canonicalize()?;
        Ok(Identity {
            program_version: FileVersion::of(&program)?,
            program,
            root: root.to_owned(),
            root_id: FileId::of(root)?,
            fingerprint,
            confinement: Confinement::own()?,
        })
    }

    pub(super) fn name(&self) -> String {
        let mut hasher = DefaultHasher::new();
        self.hash(&mut hasher);
        format!("{:016x}", hasher.finish())
    }

    pub(super) fn is_root_gone(&self) -> bool {
        !FileId::of(&self.root).is_ok_and(|id| id == self.root_id)
    }

    /// After an upgrade, no new client will come.
    pub(super) fn is_program_replaced(&self) -> bool {
        !FileVersion::of(&self.program).is_ok_and(|version| version == self.program_version)
    }
}

/// Tells a file from another that has taken its path.
#[derive(Clone, Copy, Hash, PartialEq)]
pub(super) struct FileId {
    device: u64,
    inode: u64,
}

impl FileId {
    pub(super) fn of(path: &Path) -> io::Result<FileId> {
        let metadata = path.metadata()?;
        Ok(FileId { device: metadata.dev(), inode: metadata.ino() })
    }
}

#[derive(Hash, PartialEq)]
struct FileVersion {
    id: FileId,
    bytes: u64,
    modified: SystemTime,
}

impl FileVersion {
    fn of(path: &Path) -> io::Result<FileVersion> {
        let metadata = path.metadata()?;
        Ok(FileVersion { id: FileId::of(path)?, bytes: metadata.len(), modified: metadata.modified()? })
    }
}
