//! Keeps mypy's cache true.
//!
//! mypy 2.5 takes a module for unchanged if its size and the whole second of its mtime are. So we keep the ctime at
//! which it last loaded each. One that has changed since is given as a `--shadow-file`, with an mtime never used before.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

use serde::{Deserialize, Serialize};
use tempfile::{NamedTempFile, TempPath};

use super::super::setup::is_module;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::limits;
use crate::sandbox::Cache;
use crate::vfs::{Root, Snapshot};

/// A file's ctime, in seconds and nanoseconds.
type ChangeTime = (i64, i64);

#[derive(Default, Deserialize, Serialize)]
struct Record {
    /// The mtime of the last shadow files.
    runs: u32,
    loaded_at: BTreeMap<String, ChangeTime>,
}

/// The cache as one run uses it.
pub(super) struct IncrementalCache {
    /// Holds the record and mypy's own files. Without one, each run starts from nothing.
    folder: Option<PathBuf>,
    /// The names of the two in there.
    record_name: String,
    modules_name: String,
    record: Record,
    /// The changed files, each with its ctime before the run and its copy.
    shadows: Vec<(String, ChangeTime, TempPath)>,
    reach: Root,
}

impl IncrementalCache {
    /// Each command has its own, by its number: other flags would make mypy start again.
    pub(super) fn open(cache: Option<&Cache>, number: usize, files: &Snapshot) -> Result<IncrementalCache> {
        let mut this = IncrementalCache {
            folder: None,
            record_name: format!("record-{number}.json"),
            modules_name: format!("modules-{number}"),
            record: Record::default(),
            shadows: Vec::new(),
            reach: files.reach(),
        };
        let Some(cache) = cache else { return Ok(this) };
        // Two processes would overwrite each other's record.
        let folder = if cache.is_alone() { cache.path() } else { cache.scratch() };
        // The project's plugins can write there, so no link is followed.
        let saved = Root::open(&folder).and_then(|top| top.read_text(&top.path().join(&this.record_name)));
        let record: Option<Record> = saved.ok().and_then(|text| serde_json::from_str(&text).ok());
        let changed = record.as_ref().map(Record::changed).filter(|changed| changed.len() <= limits::FILES_PER_COMMAND);
        match record.zip(changed) {
            Some((record, changed)) => {
                this.record = Record { runs: record.runs.wrapping_add(1), ..record };
                for (file, ctime) in changed {
                    this.shadow(cache, file, ctime).map_err(failure)?;
                }
            }
            None => remove(&folder.join(&this.modules_name)).map_err(failure)?,
        }
        // Before the run, since one that is cut short may have cached any of them.
        for file in files.files(files.root(), |file, _| is_module(file)) {
            if let Some(name) = file.to_str().filter(|name| !this.record.loaded_at.contains_key(*name)) {
                this.record.loaded_at.insert(name.to_owned(), change_time(&file).unwrap_or_default());
            }
        }
        this.folder = Some(folder);
        this.save()?;
        Ok(this)
    }

    pub(super) fn arguments(&self) -> Vec<OsString> {
        let folder = self.folder.as_ref().map(|folder| folder.join(&self.modules_name));
        let mut arguments = vec!["--cache-dir".into(), folder.unwrap_or("/dev/null".into()).into()];
        for (file, _, copy) in &self.shadows {
            arguments.extend(["--shadow-file".into(), file.into(), copy.into()]);
        }
        arguments
    }

    /// Call it after a run that went to its end, with the modules that it loaded.
    pub(super) fn note_loaded(&mut self, loaded: &[&PathBuf]) -> Result<()> {
        for (file, ctime, _) in self.shadows.iter().filter(|(file, ..)| loaded.iter().any(|it| *it == Path::new(file)))
        {
            self.record.loaded_at.insert(file.clone(), *ctime);
        }
        // Those outside the index are met only now, and may have changed since it read them.
        for file in loaded.iter().filter(|file| file.starts_with(self.reach.path())).filter_map(|file| file.to_str()) {
            self.record.loaded_at.entry(file.to_owned()).or_default();
        }
        self.save()
    }

    fn shadow(&mut self, cache: &Cache, file: String, ctime: ChangeTime) -> io::Result<()> {
        let Ok(bytes) = self.reach.read_bytes(Path::new(&file)) else { return Ok(()) };
        let mut copy = NamedTempFile::new_in(cache.scratch())?;
        copy.write_all(&bytes)?;
        copy.as_file().set_modified(UNIX_EPOCH + Duration::from_secs(self.record.runs.into()))?;
        self.shadows.push((file, ctime, copy.into_temp_path()));
        Ok(())
    }

    fn save(&self) -> Result<()> {
        let Some(folder) = &self.folder else { return Ok(()) };
        let bytes = serde_json::to_vec(&self.record).map_err(|error| failure(error.into()))?;
        let mut staged = NamedTempFile::new_in(folder).map_err(failure)?;
        staged.write_all(&bytes).map_err(failure)?;
        staged.persist(folder.join(&self.record_name)).map(drop).map_err(|error| failure(error.error))
    }
}

impl Record {
    /// The entry of a deleted file is kept, for when the file comes back.
    fn changed(&self) -> Vec<(String, ChangeTime)> {
        let now = self.loaded_at.keys().filter_map(|file| Some((file.clone(), change_time(Path::new(file))?)));
        now.filter(|(file, ctime)| self.loaded_at.get(file) != Some(ctime)).collect()
    }
}

fn change_time(file: &Path) -> Option<ChangeTime> {
    file.metadata().ok().map(|metadata| (metadata.ctime(), metadata.ctime_nsec()))
}

fn remove(folder: &Path) -> io::Result<()> {
    match std::fs::remove_dir_all(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        other => other,
    }
}

fn failure(error: io::Error) -> Error {
    Error::new(ErrorKind::Sandbox, format!("cannot prepare mypy's cache: {error}. Run `lnk-link-code cache clear`"))
}
