//! What a caller has changed since its baseline began. An edit in code that the build turns off is no longer exempt.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::api::origin::Origin;
use crate::base::line_diff::changed_lines;
use crate::vfs::Snapshot;

/// The default is that of a caller with no baseline, who has changed nothing.
#[derive(Clone, Debug, Default)]
pub(crate) struct Edits {
    /// `None` if there are no files, so that the requests of callers who have changed nothing are equal.
    origin: Option<Arc<Origin>>,
    files: Vec<PathBuf>,
}

impl Edits {
    pub(crate) fn among(candidates: &[PathBuf], files: &Snapshot, origin: &Arc<Origin>) -> Edits {
        let was_written = |file: &&PathBuf| files.info(file).is_some_and(|info| info.is_written_since(file, origin));
        let files: Vec<PathBuf> = candidates.iter().filter(was_written).cloned().collect();
        Edits { origin: (!files.is_empty()).then(|| origin.clone()), files }
    }

    /// The files that were written to. One may have been put back as it was.
    pub(crate) fn files(&self) -> &[PathBuf] {
        &self.files
    }

    /// The lines of the file, from 1, that are new, or that stand next to a deletion. All, if no copy was kept.
    pub(crate) fn lines(&self, files: &Snapshot, file: &Path) -> Vec<Range<u32>> {
        let origin = self.origin.as_ref().filter(|_| self.files.iter().any(|it| it == file));
        let (Some(origin), Ok(source)) = (origin, files.read_latest(file)) else { return Vec::new() };
        let before = String::from_utf8_lossy(&origin.original(file).unwrap_or_default()).into_owned();
        let [before, after] = [before.trim_start_matches('\u{feff}'), source.text()]
            .map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
        let mut lines = Vec::new();
        for hunk in changed_lines(&before, &after) {
            let (first, end) = (hunk.after.start + 1, hunk.after.end + 1);
            lines.push(if first < end { first..end } else { (first - 1).max(1)..first + 1 });
        }
        lines
    }
}

impl PartialEq for Edits {
    fn eq(&self, other: &Edits) -> bool {
        self.files == other.files && self.origin.as_ref().map(Arc::as_ptr) == other.origin.as_ref().map(Arc::as_ptr)
    }
}
