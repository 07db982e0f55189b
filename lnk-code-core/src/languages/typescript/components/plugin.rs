//! Gives tsserver our plugin, by which it reads components with the project's own framework tools.

use std::path::Path;

use serde_json::{Value, json};

use super::super::layout::Place;
use super::super::packages::{self, Package};
use super::FRAMEWORKS;
use crate::base::gap::{Gap, GapKind};
use crate::base::path::extension;
use crate::extension::AdapterStart;
use crate::vfs::Snapshot;

const NAME: &str = "lnk-components";

/// The package that the plugin needs for each framework, in the order in which it tries them.
const TOOLS: [(&str, &str); 3] =
    [("astro", "@astrojs/check"), ("vue", "vue-tsc"), ("svelte", "typescript-svelte-plugin")];

/// Writes the plugin in the cache, and gives typescript-language-server's option for it. `None` if the project has no
/// framework, or if the sandbox is not the built-in one.
pub(in super::super) fn install(start: &AdapterStart<'_>) -> Option<Value> {
    let cache = start.runner.resources().and(start.runner.cache())?;
    let mut folders = packages::members(start.files, start.root);
    folders.push(start.root.to_owned());
    let mut all = folders.iter().filter_map(|folder| Package::read(start.files, folder));
    all.find(|package| FRAMEWORKS.iter().any(|name| package.depends_on(name)) || package.depends_on("vue-tsc"))?;
    let source = [include_str!("vue_global_types.cjs"), include_str!("plugin.cjs")].concat();
    cache.write(&format!("node_modules/{NAME}/index.js"), Some(source.as_bytes())).ok()?;
    Some(json!([{"name": NAME, "location": cache.path().to_string_lossy(), "languages": FRAMEWORKS}]))
}

/// The arguments of tsserver's `configure`, after which a tsconfig's `include` takes in components.
pub(in super::super) fn configuration() -> Value {
    // The kind of script is `Deferred`: a plugin decides.
    let kinds = FRAMEWORKS.map(|extension| json!({"extension": extension, "isMixedContent": false, "scriptKind": 7}));
    json!({"extraFileExtensions": kinds})
}

/// Why tsserver cannot search a component, if it cannot. A project has one plugin, that of the first tool that it has.
pub(in super::super) fn why_unread(files: &Snapshot, place: &Place, file: &Path, has_plugin: bool) -> Option<Gap> {
    let folder = place.packages.first().map_or(files.root(), |package| &package.folder);
    let first = TOOLS.iter().find(|(_, tool)| packages::installed(files, folder, tool).is_some());
    let (framework, tool) = TOOLS.iter().find(|(framework, _)| *framework == extension(file))?;
    match first {
        Some((first, _)) if first == framework && has_plugin => None,
        Some(_) => Some(Gap::new(GapKind::Unsupported, "the server cannot read such a component here: read it")),
        None => {
            let reason = format!("the server reads .{framework} files only with {tool}");
            Some(Gap::new(GapKind::Install, reason).run(packages::add_command(files, folder, tool)))
        }
    }
}
