//! Finds the files that contain a word. After an edit, only the files that changed are read again.

use std::collections::VecDeque;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use memchr::memmem;

use super::Snapshot;
use crate::base::deadline::{Deadline, Outcome};
use crate::base::limits;
use crate::base::sync::lock;
use crate::base::text::occurrences;

const CACHED_SEARCHES: usize = 32;
/// As git does, a file with a NUL byte this early is taken to be binary.
const SNIFFED_BYTES: u64 = 8000;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Pattern {
    /// This whole word.
    Word(String),
    /// This lower-case text, in any case, anywhere in a word.
    Part(String),
}

/// The last few searches, the latest first.
#[derive(Default)]
pub(super) struct WordCache(VecDeque<Search>);

#[derive(Clone)]
struct Search {
    pattern: Pattern,
    revision: u64,
    matches: Arc<[PathBuf]>,
}

pub(super) fn search(files: &Snapshot, pattern: &Pattern, deadline: &Deadline) -> Outcome<Arc<[PathBuf]>> {
    let ignore_revision = lock(&files.vfs.index).last_ignore_change;
    let is_usable = |search: &&Search| search.pattern == *pattern && search.revision >= ignore_revision;
    let earlier = lock(&files.vfs.words).0.iter().find(is_usable).cloned();
    if let Some(earlier) = earlier.as_ref().filter(|earlier| earlier.revision >= files.revision()) {
        return Ok(earlier.matches.clone());
    }
    let is_known = |changed: u64| earlier.as_ref().is_some_and(|earlier| changed <= earlier.revision);
    let mut matches = Vec::new();
    for file in earlier.iter().flat_map(|earlier| earlier.matches.iter()) {
        if files.info(file).is_some_and(|info| info.is_file && !info.is_ignored && is_known(info.changed)) {
            matches.push(file.clone());
        }
    }
    let unread = match &earlier {
        Some(earlier) => files.changed_since(earlier.revision),
        None => files.files(files.root(), |_, _| true),
    };
    for file in unread.into_iter().filter(|file| files.info(file).is_some_and(|info| !info.is_ignored)) {
        deadline.check("the files were still being searched")?;
        if file_matches(files, &file, pattern).unwrap_or(false) {
            matches.push(file);
        }
    }
    matches.sort();
    let matches: Arc<[PathBuf]> = matches.into();
    let mut cache = lock(&files.vfs.words);
    cache.0.retain(|search| search.pattern != *pattern);
    cache.0.truncate(CACHED_SEARCHES - 1);
    cache.0.push_front(Search { pattern: pattern.clone(), revision: files.revision(), matches: matches.clone() });
    Ok(matches)
}

/// `None` if the file is gone, or is not text.
fn file_matches(files: &Snapshot, path: &Path, pattern: &Pattern) -> Option<bool> {
    let is_source = (files.rules().is_source)(path);
    let Ok((mut file, size)) = files.open_file(path) else {
        // Whoever reads it next says why that fails.
        return Some(is_source && files.resolve(path).is_ok_and(|real| real.is_file()));
    };
    let mut bytes = Vec::new();
    file.by_ref().take(SNIFFED_BYTES).read_to_end(&mut bytes).ok()?;
    let is_utf16 = bytes.starts_with(b"\xff\xfe") || bytes.starts_with(b"\xfe\xff");
    if !is_source && (size > limits::FILE_BYTES as u64 || (bytes.contains(&0) && !is_utf16)) {
        return None;
    }
    loop {
        let has_ended = file.by_ref().take(limits::FILE_BYTES as u64).read_to_end(&mut bytes).ok()? == 0;
        if is_utf16 {
            // What is left is the ASCII text, which is enough to see that the file needs a look.
            bytes.retain(|&byte| byte != 0);
        }
        if pattern.is_in(&bytes) {
            return Some(true);
        }
        if has_ended || size <= limits::FILE_BYTES as u64 {
            return Some(false);
        }
        // A word may lie across two pieces.
        bytes.drain(..bytes.len().saturating_sub(4 * limits::NAME_CHARS));
    }
}

impl Pattern {
    fn is_in(&self, bytes: &[u8]) -> bool {
        match self {
            Pattern::Word(word) => {
                memmem::find(bytes, word.as_bytes()).is_some()
                    && occurrences(&String::from_utf8_lossy(bytes), word).next().is_some()
            }
            Pattern::Part(part) => String::from_utf8_lossy(bytes).to_lowercase().contains(part),
        }
    }
}
