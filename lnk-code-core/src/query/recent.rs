//! Sources from earlier calls. A file is read again every time, and only the work of indexing it is spared.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use crate::error::Result;
use crate::files::{Folder, Source};
use crate::limits;
use crate::sync::lock;

#[derive(Default)]
pub(crate) struct RecentSources(Mutex<Kept>);

#[derive(Default)]
struct Kept {
    sources: HashMap<PathBuf, Arc<Source>>,
    bytes: usize,
}

impl RecentSources {
    pub(super) fn read(&self, folder: &Folder, path: &Path) -> Result<Arc<Source>> {
        let earlier = lock(&self.0).sources.get(path).cloned();
        if let Some(earlier) = earlier.filter(|earlier| !earlier.has_bom)
            && folder.read_bytes(path)? == earlier.text().as_bytes()
        {
            return Ok(earlier);
        }
        let source = Arc::new(folder.read(path)?);
        let (mut kept, bytes) = (lock(&self.0), source.text().len() + path.as_os_str().len());
        if kept.bytes + bytes > limits::RECENT_SOURCE_BYTES {
            *kept = Kept::default();
        }
        if bytes <= limits::RECENT_SOURCE_BYTES {
            kept.bytes += bytes;
            kept.sources.insert(path.to_owned(), source.clone());
        }
        Ok(source)
    }
}
