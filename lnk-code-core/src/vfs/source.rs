//! A file's text, and the texts that are kept between calls.

use std::collections::HashMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use crate::base::limits;
use crate::base::line_index::LineIndex;
use crate::base::text::fingerprint;

const BOM: &str = "\u{feff}";

/// A file's text, as an editor shows it.
#[derive(Debug)]
pub(crate) struct Source {
    pub(crate) lines: LineIndex,
    pub(crate) has_bom: bool,
    pub(crate) fingerprint: u64,
    /// Where its comments and strings are, once its language has been asked.
    pub(crate) comments_and_strings: OnceLock<Vec<Range<usize>>>,
}

impl Source {
    pub(crate) fn new(saved: String) -> Source {
        let has_bom = saved.starts_with(BOM);
        let lines = LineIndex::new(saved);
        Source { fingerprint: fingerprint(lines.text()), lines, has_bom, comments_and_strings: OnceLock::new() }
    }

    pub(crate) fn as_saved(&self) -> String {
        [if self.has_bom { BOM } else { "" }, self.text()].concat()
    }

    pub(crate) fn text(&self) -> &str {
        self.lines.text()
    }
}

/// Each text is good for as long as its file's revision stays the same.
#[derive(Default)]
pub(super) struct SourceCache {
    sources: HashMap<PathBuf, (u64, Arc<Source>)>,
    bytes: usize,
}

impl SourceCache {
    pub(super) fn get(&self, path: &Path, revision: u64) -> Option<Arc<Source>> {
        let (read_at, source) = self.sources.get(path)?;
        (*read_at == revision).then(|| source.clone())
    }

    pub(super) fn insert(&mut self, path: &Path, revision: u64, source: &Arc<Source>) {
        let size = |source: &Source| source.text().len() + path.as_os_str().len();
        if size(source) > limits::CACHED_SOURCE_BYTES {
            return;
        }
        if self.bytes + size(source) > limits::CACHED_SOURCE_BYTES {
            *self = SourceCache::default();
        }
        self.bytes += size(source);
        if let Some((_, replaced)) = self.sources.insert(path.to_owned(), (revision, source.clone())) {
            self.bytes -= size(&replaced);
        }
    }
}
