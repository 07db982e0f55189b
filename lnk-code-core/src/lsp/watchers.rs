//! The files that a server has asked to be told of, by registering for `workspace/didChangeWatchedFiles`.

use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobSet};
use serde_json::Value;

use super::json::{items, string};
use super::uri;
use crate::base::limits;

#[derive(Default)]
pub(crate) struct Watchers {
    patterns: Vec<Pattern>,
    /// Set if a pattern could not be kept. A change too many does no harm, and one too few does.
    wants_everything: bool,
}

struct Pattern {
    registration: String,
    base: Option<PathBuf>,
    glob: GlobSet,
}

impl Watchers {
    /// Returns the base folders of its patterns.
    pub(super) fn register(&mut self, registration: &Value) -> Vec<PathBuf> {
        let mut bases = Vec::new();
        for watcher in items(&registration["registerOptions"]["watchers"]) {
            let pattern = &watcher["globPattern"];
            let base = uri::to_path(string(pattern["baseUri"].get("uri").unwrap_or(&pattern["baseUri"])));
            bases.extend(base.clone());
            let (id, glob) = (string(&registration["id"]), string(pattern.get("pattern").unwrap_or(pattern)));
            let fits = self.patterns.len() < limits::WATCHED_PATTERNS && id.len() + glob.len() <= limits::PATH_BYTES;
            match fits.then(|| compile(glob)).flatten() {
                Some(glob) => self.patterns.push(Pattern { registration: id.to_owned(), base, glob }),
                None => self.wants_everything = true,
            }
        }
        bases
    }

    pub(super) fn unregister(&mut self, id: &str) {
        self.patterns.retain(|pattern| pattern.registration != id);
    }

    /// A pattern with no base is for full paths, or for paths from the project's root.
    pub(crate) fn matches(&self, root: &Path, file: &Path) -> bool {
        let matches = |pattern: &Pattern| match file.strip_prefix(pattern.base.as_deref().unwrap_or(root)) {
            Ok(relative) if pattern.glob.is_match(relative) => true,
            _ => pattern.base.is_none() && pattern.glob.is_match(file),
        };
        self.wants_everything || self.patterns.iter().any(matches)
    }
}

/// As a set, since a lone glob panics if it is too complex.
fn compile(glob: &str) -> Option<GlobSet> {
    GlobSet::builder().add(GlobBuilder::new(glob).literal_separator(true).build().ok()?).build().ok()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_pattern_is_matched_from_its_base_until_it_is_unregistered() {
        let patterns = [json!("**/*.{a,b}"), json!("top.c"), json!({"baseUri": "file:///lib", "pattern": "*.d"})];
        let mut watchers = Watchers::default();
        let list = patterns.map(|pattern| json!({"globPattern": pattern}));
        assert_eq!(watchers.register(&json!({"id": "1", "registerOptions": {"watchers": list}})), [Path::new("/lib")]);
        let files = ["/p/x/y.b", "/beside/y.a", "/p/top.c", "/lib/x.d", "/p/x/top.c", "/p/x.d", "/lib/x/y.d"];
        let matched = |watchers: &Watchers| files.map(|file| watchers.matches(Path::new("/p"), Path::new(file)));
        assert_eq!(matched(&watchers), [true, true, true, true, false, false, false]);
        watchers.unregister("1");
        assert_eq!(matched(&watchers), [false; 7]);
    }
}
