//! Which files the caller has changed since its baseline began. A caller with no baseline has changed none.

use std::path::{Path, PathBuf};

use super::Context;
use crate::api::baseline::Origin;
use crate::base::limits;
use crate::base::spool::Spool;
use crate::extension::Edits;
use crate::vfs::Snapshot;

/// Runs `work`. If this is the baseline's first call, the source files are copied for it meanwhile.
pub(crate) fn while_saving_origin<T>(cx: &Context<'_>, work: impl FnOnce() -> T) -> T {
    let files = cx.files;
    let origin = cx.options.baseline.as_ref().map(|baseline| baseline.origin(files.revision()));
    let Some(origin) = origin.filter(|origin| origin.sources.get().is_none()) else { return work() };
    std::thread::scope(|scope| {
        scope.spawn(|| origin.sources.get_or_init(|| copy_sources(files, origin)));
        work()
    })
}

/// A file that was put back as it was has not changed. One of which no copy was kept is judged by its stamp.
pub(crate) fn is_changed(cx: &Context<'_>, file: &Path) -> bool {
    let Some(baseline) = &cx.options.baseline else { return false };
    let origin = baseline.origin(cx.files.revision());
    if cx.files.info(file).is_none_or(|info| !info.is_written_since(origin)) {
        return false;
    }
    let original = origin.original(file);
    original.is_none() || original != cx.files.read_unchanged(file)
}

pub(crate) fn edits(cx: &Context<'_>, files: &[PathBuf]) -> Edits {
    match &cx.options.baseline {
        Some(baseline) => Edits::among(files, cx.files, baseline.origin(cx.files.revision())),
        None => Edits::default(),
    }
}

/// `None` if there is no temporary folder to write in.
fn copy_sources(files: &Snapshot, origin: &Origin) -> Option<Spool> {
    let is_source = files.rules().is_source;
    let sources =
        files.files(files.root(), |path, info| !info.is_ignored && !info.is_written_since(origin) && is_source(path));
    let mut spool = Spool::new().ok()?;
    for file in sources.into_iter().take(limits::BASELINE_FILES) {
        let Some(bytes) = files.read_unchanged(&file) else { continue };
        if spool.bytes() + bytes.len() as u64 > limits::BASELINE_BYTES || spool.insert(file, &bytes).is_err() {
            break;
        }
    }
    Some(spool)
}
