//! Writes the start of a session to disk, and reads it back in another process.
//!
//! The file has the copies, then their index as JSON, then eight bytes that say where the index begins.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

use crate::api::StoredSession;
use crate::api::origin::{Copies, Origin};
use crate::base::error::Result;
use crate::base::spool::Spool;
use crate::vfs::{Content, Overlay, Snapshot};

const FILE: &str = "start";

#[derive(Serialize, Deserialize)]
struct Index {
    began: SystemTime,
    files: Vec<Entry>,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    /// Relative to the workspace root.
    path: OsString,
    /// `None` if the disk had another text.
    ctime: Option<i64>,
    /// The offset and the length of its copy, if one was kept.
    copy: Option<(u64, usize)>,
}

pub(crate) fn exists(session: &StoredSession, root: &Path) -> Result<bool> {
    Ok(session.path(root, FILE)?.exists())
}

/// Stores the copies, with `earlier` laid over them. A start that another process has stored stays.
pub(super) fn save(session: &StoredSession, files: &Snapshot, copies: &Copies, earlier: &Overlay) -> Result<()> {
    let path = session.path(files.root(), FILE)?;
    write(&path, files, copies, earlier).map_err(|error| session.failed(&error))
}

/// `None` if no start was stored. One that cannot be read is deleted, and then counts as missed.
pub(super) fn load(session: &StoredSession, files: &Snapshot) -> Option<Origin> {
    let path = session.path(files.root(), FILE).ok()?;
    let file = File::open(&path).ok()?;
    let index = read_index(&file).inspect_err(|_| drop(std::fs::remove_file(&path))).ok()?;

    let (mut ctimes, mut places, mut missing) = (HashMap::new(), HashMap::new(), HashSet::new());
    for Entry { path, ctime, copy } in index.files {
        let path = files.root().join(path);
        ctimes.insert(path.clone(), ctime);
        match copy {
            Some(place) => drop(places.insert(path, place)),
            None => drop(missing.insert(path)),
        }
    }
    // The time alone would miss a file that came with its folder, which leaves its ctime as it was.
    let differing = files.files(files.root(), |path, info| ctimes.get(path) != Some(&Some(info.ctime)));
    Some(Origin {
        differing: differing.into_iter().collect(),
        copies: Copies { spool: Some(Spool::stored(file, places)), missing }.into(),
        ..Origin::new(files.revision(), Some(index.began))
    })
}

fn write(path: &Path, files: &Snapshot, copies: &Copies, earlier: &Overlay) -> io::Result<()> {
    let file = NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    let mut out = BufWriter::new(file.as_file());
    let mut index = Index { began: files.taken(), files: Vec::new() };
    let mut length = 0;
    let mut add = |path: &Path, ctime: Option<i64>, bytes: Option<&[u8]>| {
        let copy = bytes.map(|bytes| (length, bytes.len()));
        index.files.push(Entry { path: files.relative(path).into(), ctime, copy });
        length += bytes.unwrap_or_default().len() as u64;
        out.write_all(bytes.unwrap_or_default())
    };
    let on_disk = copies.spool.iter().flat_map(Spool::paths).chain(&copies.missing);
    for path in on_disk.filter(|path: &&PathBuf| !earlier.contains_key(*path)) {
        let bytes = copies.spool.as_ref().and_then(|spool| spool.get(path));
        add(path, files.info(path).map(|info| info.ctime), bytes.as_deref())?;
    }
    for (path, content) in earlier.iter().filter(|(path, _)| path.starts_with(files.root())) {
        if let Some(Content::Bytes(bytes)) = content {
            add(path, None, Some(bytes))?;
        }
    }
    serde_json::to_writer(&mut out, &index)?;
    out.write_all(&length.to_le_bytes())?;
    out.flush()?;
    drop(out);
    match file.persist_noclobber(path) {
        Err(failure) if failure.error.kind() != io::ErrorKind::AlreadyExists => Err(failure.error),
        _ => Ok(()),
    }
}

fn read_index(mut file: &File) -> io::Result<Index> {
    let mut start = [0; 8];
    let end = file.seek(SeekFrom::End(-8))?;
    file.read_exact(&mut start)?;
    let start = file.seek(SeekFrom::Start(u64::from_le_bytes(start)))?;
    Ok(serde_json::from_reader(BufReader::new(file.take(end.saturating_sub(start))))?)
}
