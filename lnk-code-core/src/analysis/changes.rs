//! Which files the caller has changed since its baseline began. A caller with no baseline has changed none.

use std::path::{Path, PathBuf};

use super::{Context, stored_origin};
use crate::api::origin::{Copies, EditsDigest, Origin};
use crate::api::{Baseline, StoredSession};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::limits;
use crate::base::spool::Spool;
use crate::base::sync::lock;
use crate::base::text::fingerprint;
use crate::extension::Edits;
use crate::vfs::{Content, Overlay, Snapshot};

/// If this is the baseline's first request, the files are copied for it.
pub(super) fn begin(baseline: &Baseline, files: &Snapshot) {
    if let Some(session) = baseline.session() {
        baseline.begin_with(|| stored_origin::load(session, files).unwrap_or_else(|| begin_session(session, files)));
    }
    let origin = baseline.origin(files.revision());
    origin.copies.get_or_init(|| copy_files(files, origin));
}

fn begin_session(session: &StoredSession, files: &Snapshot) -> Origin {
    let origin = Origin::new(files.revision(), None);
    let copies = origin.copies.get_or_init(|| copy_files(files, &origin));
    // If this fails, the session's first news finds no start, and says so.
    let _ = stored_origin::save(session, files, copies, &Overlay::new());
    origin
}

/// Stores the tree that `earlier` makes of the disk as the session's start.
pub(crate) fn store_start(session: &StoredSession, files: &Snapshot, earlier: &Overlay) -> Result<()> {
    stored_origin::save(session, files, &copy_files(files, &Origin::new(files.revision(), None)), earlier)
}

/// A file that was put back as it was has not changed. One of which no copy was kept is judged by its stamp.
pub(crate) fn is_changed(cx: &Context<'_>, file: &Path) -> bool {
    let Some(baseline) = &cx.options.baseline else { return false };
    let origin = baseline.origin(cx.files.revision());
    if cx.files.info(file).is_none_or(|info| !info.is_written_since(file, origin)) {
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

/// What turns the disk back into the origin. Data of which there is no copy stays as it is now.
pub(super) fn overlay(files: &Snapshot, origin: &Origin) -> Result<Overlay> {
    let is_source = files.rules().is_source;
    let mut overlay = Overlay::new();
    let Some(Copies { spool, missing }) = origin.copies.get() else { return Ok(overlay) };
    let written = files
        .files(files.root(), |path, info| info.is_written_since(path, origin) && (!info.is_ignored || is_source(path)));
    let deleted = spool.iter().flat_map(Spool::paths).chain(missing).filter(|path| !files.has_file(path));
    for path in written.iter().chain(deleted) {
        if missing.contains(path) && is_source(path) {
            let message = format!("no copy of {} was kept from then", files.name(path));
            return Err(Error::new(ErrorKind::File, message));
        }
        let original = origin.original(path);
        if !missing.contains(path) && (original.is_none() || original != files.read_unchanged(path)) {
            overlay.insert(path.clone(), original.map(Content::Bytes));
        }
    }
    Ok(overlay)
}

/// It is kept until the next edit, since most of an agent's tool calls make none.
pub(crate) fn digest(files: &Snapshot, baseline: &Baseline) -> EditsDigest {
    let origin = baseline.origin(files.revision());
    let mut kept = lock(&origin.edits_digest);
    if let Some((_, digest)) = kept.filter(|(last_edit, _)| *last_edit == files.last_edit()) {
        return digest;
    }
    let is_source = files.rules().is_source;
    let has_source = || !files.files(files.root(), |path, _| is_source(path)).is_empty();
    let digest = match overlay(files, origin) {
        Ok(overlay) if overlay.is_empty() || !(overlay.keys().any(|path| is_source(path)) || has_source()) => {
            EditsDigest::NoEdits
        }
        Ok(overlay) => {
            let contents = overlay.keys().map(|path| fingerprint((path, files.read_unchanged(path))));
            EditsDigest::Of(fingerprint(contents.collect::<Vec<u64>>()))
        }
        // Without copies to compare with, the stamps must do.
        Err(_) => {
            let paths = files.files(files.root(), |path, info| !info.is_ignored || is_source(path));
            let stamps = paths.iter().map(|path| (path, files.info(path).map(|info| info.ctime)));
            EditsDigest::Of(fingerprint(stamps.collect::<Vec<_>>()))
        }
    };
    *kept = Some((files.last_edit(), digest));
    digest
}

/// A baseline for a caller whose edits turned the overlay's tree into the disk's.
pub(super) fn baseline_from(overlay: &Overlay) -> Baseline {
    Baseline::of(Origin::differing(overlay.iter().map(|(path, content)| match content {
        Some(Content::Bytes(bytes)) => (path.clone(), Some(bytes.as_slice())),
        _ => (path.clone(), None),
    })))
}

/// Tracked source comes first, in case not all fits.
fn copy_files(files: &Snapshot, origin: &Origin) -> Copies {
    let is_source = files.rules().is_source;
    let mut paths = files.files(files.root(), |path, info| !info.is_ignored || is_source(path));
    paths.sort_by_cached_key(|path| (files.info(path).is_some_and(|info| info.is_ignored), !is_source(path)));
    let mut copies = Copies { spool: Spool::new().ok(), ..Copies::default() };
    let mut total = 0;
    for (index, path) in paths.into_iter().enumerate() {
        let is_kept = files.info(&path).is_some_and(|info| {
            let fits = index < limits::BASELINE_FILES && total + info.size <= limits::BASELINE_BYTES;
            fits && !info.is_written_since(&path, origin) && (is_source(&path) || info.size <= limits::SMALL_FILE_BYTES)
        });
        match is_kept.then(|| files.read_unchanged(&path)).flatten() {
            Some(bytes) => {
                total += bytes.len() as u64;
                copies.keep(path, &bytes);
            }
            None => drop(copies.missing.insert(path)),
        }
    }
    copies
}
