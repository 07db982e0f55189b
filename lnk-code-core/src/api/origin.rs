//! The tree against which a caller's edits are judged, and what is known of its problems.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};
use std::time::SystemTime;

use super::fingerprint::Fingerprint;
use crate::base::spool::Spool;

/// Most often the workspace as it was when a baseline began. A file created later is known to have had no problems.
#[derive(Debug)]
pub(crate) struct Origin {
    pub(crate) revision: u64,
    /// When it began, if that was before its first use.
    pub(crate) since: Option<SystemTime>,
    /// For a tree that was never on disk: the files that differ from the disk's.
    pub(crate) differing: HashSet<PathBuf>,
    pub(crate) copies: OnceLock<Copies>,
    pub(crate) problems: Mutex<KnownProblems>,
    /// How the disk differed from it, with the revision of the last edit then.
    pub(crate) edits_digest: Mutex<Option<(u64, EditsDigest)>>,
}

/// Tells one state of a caller's edits from another.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) enum EditsDigest {
    /// Or none that a checker could have a word about.
    NoEdits,
    Of(u64),
    /// Time ran out before the files were seen.
    #[default]
    Unknown,
}

/// The origin's files, as far as they could be kept.
#[derive(Debug, Default)]
pub(crate) struct Copies {
    /// `None` if there is no temporary folder to write in.
    pub(crate) spool: Option<Spool>,
    /// The files that it had, or may have had, of which there is no copy.
    pub(crate) missing: HashSet<PathBuf>,
}

/// What the checks of an earlier tree have found.
#[derive(Debug, Default)]
pub(crate) struct KnownProblems {
    /// Each file that was checked to the end.
    pub(crate) files: HashMap<PathBuf, Vec<Fingerprint>>,
    /// The folders that were checked as far as they can be.
    pub(crate) folders: Vec<PathBuf>,
}

impl Origin {
    pub(crate) fn new(revision: u64, since: Option<SystemTime>) -> Origin {
        Origin {
            revision,
            since,
            differing: HashSet::new(),
            copies: OnceLock::new(),
            problems: Mutex::default(),
            edits_digest: Mutex::default(),
        }
    }

    /// A tree that differs from the disk in these files, each with its text there if it has one.
    pub(crate) fn differing<'a>(files: impl Iterator<Item = (PathBuf, Option<&'a [u8]>)>) -> Origin {
        let mut origin = Origin::new(u64::MAX, None);
        let mut copies = Copies { spool: Spool::new().ok(), ..Copies::default() };
        for (path, bytes) in files {
            if let Some(bytes) = bytes {
                copies.keep(path.clone(), bytes);
            }
            origin.differing.insert(path);
        }
        Origin { copies: copies.into(), ..origin }
    }

    /// `None` if there was no such file, or no copy was kept.
    pub(crate) fn original(&self, file: &Path) -> Option<Vec<u8>> {
        self.copies.get()?.spool.as_ref()?.get(file)
    }
}

impl Copies {
    pub(crate) fn keep(&mut self, path: PathBuf, bytes: &[u8]) {
        if self.spool.as_mut().is_none_or(|spool| spool.insert(path.clone(), bytes).is_err()) {
            self.missing.insert(path);
        }
    }
}
