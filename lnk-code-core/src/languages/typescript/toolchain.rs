//! Which TypeScript a program would use. Up to version 6 a wrapper drives tsserver; from 7, tsc is the server.

use std::path::Path;

use crate::base::path::file_name;
use crate::extension::toolchain::ToolSearch;

pub(super) const WRAPPER: &str = "typescript-language-server";

/// Whether the project has a TypeScript of its own that only the wrapper can drive.
pub(super) fn project_has_tsserver(search: &ToolSearch<'_>) -> bool {
    has_tsserver(search.root, search.files.root()) == Some(true)
}

pub(super) fn unfit(search: &ToolSearch<'_>, program: &Path) -> Option<&'static str> {
    let real = program.canonicalize().unwrap_or_else(|_| program.to_owned());
    let beside = || has_tsserver(&real, Path::new("/"));
    match file_name(program) {
        WRAPPER => {
            // Behind a shim or a script, what is beside it cannot be seen.
            let is_opaque = !real.iter().any(|name| name == "node_modules");
            let finds_tsserver = has_tsserver(search.root, search.files.root()).or_else(beside).unwrap_or(is_opaque);
            (!finds_tsserver).then_some("finds no TypeScript that it can drive")
        }
        "tsc" => (beside() != Some(false)).then_some("is older than TypeScript 7"),
        _ => None,
    }
}

/// Whether the `typescript` package that Node would find from `place` has tsserver. `None` if there is no package.
fn has_tsserver(place: &Path, within: &Path) -> Option<bool> {
    let folders = place.ancestors().take_while(|folder| folder.starts_with(within));
    let mut packages = folders.map(|folder| folder.join("node_modules/typescript"));
    Some(packages.find(|package| package.is_dir())?.join("lib/tsserver.js").is_file())
}
