//! Gives tsserver the plugin by which it checks again only the files that an edit can reach.

use serde_json::{Value, json};

use crate::extension::AdapterStart;

const NAME: &str = "lnk-incremental";

/// Writes the plugin in the cache, and gives typescript-language-server's option for it. `None` with no cache.
pub(super) fn install(start: &AdapterStart<'_>) -> Option<Value> {
    let cache = start.runner.cache()?;
    cache.write(&format!("node_modules/{NAME}/index.js"), Some(include_bytes!("incremental.cjs"))).ok()?;
    Some(json!([{"name": NAME, "location": cache.path().to_string_lossy()}]))
}
