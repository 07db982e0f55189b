//! The modules outside the workspace root that a `replace` or a `go.work` brings in.

use std::path::Path;

use super::manifest::Modules;
use crate::base::gap::Gap;
use crate::base::limits;
use crate::base::path::{extension, file_name};
use crate::extension::AdapterStart;
use crate::vfs::Input;

/// Adds their files to the read set. Returns the gap for one that the sandbox hides.
pub(super) fn watch(start: &AdapterStart<'_>, modules: &Modules) -> Option<Gap> {
    let mut hidden = None;
    // The go command then takes every dependency from the vendor folder, the replaced ones too.
    let is_vendored = start.files.fork().exists(&start.root.join("vendor/modules.txt"));
    let replacements = modules.replacements.iter().filter(|_| !is_vendored);
    for module in modules.folders().chain(replacements).filter(|it| !it.starts_with(start.files.root())) {
        hidden = hidden.or_else(|| start.runner.hidden(module, "a module that the Go project needs"));
        // A host was promised that we read only in the root.
        if hidden.is_none() && !start.runner.is_under_host() {
            watch_module(start, module);
        }
    }
    hidden
}

/// A file that comes or goes changes its folder, and the start that follows lists it again.
fn watch_module(start: &AdapterStart<'_>, module: &Path) {
    let root = start.files.root().to_owned();
    let is_entered = move |entry: &ignore::DirEntry| {
        let name = file_name(entry.path());
        entry.path() != root && !name.starts_with(['.', '_']) && !matches!(name, "testdata" | "node_modules")
    };
    let walk = ignore::WalkBuilder::new(module).standard_filters(false).filter_entry(is_entered).build();
    for entry in walk.flatten().take(limits::TRACKED_ENTRIES) {
        let path = entry.path();
        if entry.file_type().is_some_and(|kind| kind.is_dir()) || path.ends_with("go.mod") {
            start.read_set.add(path, Input::Configuration, start.files);
        } else if extension(path) == "go" {
            start.read_set.add(path, Input::Source, start.files);
        }
    }
}
