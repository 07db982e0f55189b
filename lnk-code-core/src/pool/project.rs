//! The key by which the pool knows a running tool.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::path::Path;
use std::sync::Arc;

use crate::extension::Tool;

/// One tool in one root.
#[derive(Clone)]
pub(crate) struct Project {
    pub(crate) tool: Arc<dyn Tool>,
    pub(crate) root: Arc<Path>,
}

impl Project {
    fn key(&self) -> (&str, &Path) {
        (self.tool.id(), &self.root)
    }
}

impl PartialEq for Project {
    fn eq(&self, other: &Project) -> bool {
        self.key() == other.key()
    }
}

impl Eq for Project {}

impl PartialOrd for Project {
    fn partial_cmp(&self, other: &Project) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Project {
    fn cmp(&self, other: &Project) -> Ordering {
        self.key().cmp(&other.key())
    }
}

impl Hash for Project {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.key().hash(state);
    }
}

/// For the log.
impl fmt::Display for Project {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} in {:?}", self.tool.id(), self.root)
    }
}
