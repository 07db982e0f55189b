//! The places that navigation deals in, as offsets in the call's snapshot.

use std::cmp::Ordering;
use std::path::{Path, PathBuf};

use super::Declaration;
use crate::base::error::Result;
use crate::base::line_index::Position;
use crate::base::text::word_at;
use crate::vfs::Snapshot;

/// A symbol's name, where it is declared or used.
#[derive(Clone)]
pub(crate) struct SymbolRef {
    pub(crate) path: PathBuf,
    pub(crate) offset: usize,
    pub(crate) name: String,
    /// What is declared here, if that is known.
    pub(crate) declaration: Option<Declaration>,
}

/// A location that a server gave. It sorts by path, then position.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct FilePosition {
    pub(crate) path: PathBuf,
    pub(crate) position: Position,
    /// `None` if the file may not, or cannot, be read.
    pub(crate) offset: Option<usize>,
    /// The qualified name of what it is in, if the server said.
    pub(crate) container: Option<String>,
}

impl SymbolRef {
    pub(crate) fn used_at(path: &Path, offset: usize, name: &str) -> SymbolRef {
        SymbolRef { path: path.to_owned(), offset, name: name.to_owned(), declaration: None }
    }

    /// The name that is written at a place.
    pub(crate) fn at(files: &Snapshot, place: &FilePosition) -> Option<SymbolRef> {
        let (offset, source) = (place.offset?, files.read(&place.path).ok()?);
        Some(SymbolRef::used_at(&place.path, offset, &source.text()[word_at(source.text(), offset)?]))
    }

    pub(crate) fn declared_in(path: &Path, declaration: &Declaration) -> SymbolRef {
        SymbolRef {
            declaration: Some(declaration.clone()),
            ..SymbolRef::used_at(path, declaration.at, &declaration.name)
        }
    }
}

impl FilePosition {
    pub(crate) fn at(files: &Snapshot, path: &Path, offset: usize) -> Result<FilePosition> {
        let position = files.read(path)?.lines.position_at(offset);
        Ok(FilePosition { path: path.to_owned(), position, offset: Some(offset), container: None })
    }

    pub(crate) fn is_at(&self, path: &Path, offset: usize) -> bool {
        self.offset == Some(offset) && self.path == path
    }

    pub(crate) fn is_among(&self, others: &[FilePosition]) -> bool {
        others.iter().any(|other| other.position == self.position && other.path == self.path)
    }

    /// By path and position alone.
    pub(crate) fn compare(&self, other: &FilePosition) -> Ordering {
        (&self.path, self.position).cmp(&(&other.path, other.position))
    }

    /// Of two at one place, the first is kept.
    pub(crate) fn sort_and_dedup(places: &mut Vec<FilePosition>) {
        places.sort_by(FilePosition::compare);
        places.dedup_by(|a, b| a.compare(b).is_eq());
    }

    /// What tells it from other places.
    pub(crate) fn key(&self) -> (PathBuf, Position) {
        (self.path.clone(), self.position)
    }
}
