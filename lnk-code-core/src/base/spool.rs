//! Copies of files, kept in one unnamed temporary file so that they take no memory.

use std::collections::HashMap;
use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

#[derive(Debug)]
pub(crate) struct Spool {
    file: File,
    /// The offset and the length of each copy.
    copies: HashMap<PathBuf, (u64, usize)>,
    length: u64,
}

impl Spool {
    pub(crate) fn new() -> io::Result<Spool> {
        Ok(Spool { file: tempfile::tempfile()?, copies: HashMap::new(), length: 0 })
    }

    /// One that is only read, from a file that has the copies at these places.
    pub(crate) fn stored(file: File, copies: HashMap<PathBuf, (u64, usize)>) -> Spool {
        Spool { file, copies, length: 0 }
    }

    pub(crate) fn insert(&mut self, path: PathBuf, bytes: &[u8]) -> io::Result<()> {
        self.file.write_all_at(bytes, self.length)?;
        self.copies.insert(path, (self.length, bytes.len()));
        self.length += bytes.len() as u64;
        Ok(())
    }

    pub(crate) fn get(&self, path: &Path) -> Option<Vec<u8>> {
        let &(offset, length) = self.copies.get(path)?;
        let mut bytes = vec![0; length];
        self.file.read_exact_at(&mut bytes, offset).ok()?;
        Some(bytes)
    }

    pub(crate) fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.copies.keys()
    }
}
