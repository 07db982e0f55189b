//! Which TypeScript a program would use. Up to version 6 a wrapper drives tsserver; from 7, tsc is the server.

use std::path::{Path, PathBuf};

use crate::files::Folder;

/// Whether the `typescript` package that Node would find from `place` has tsserver. `None` if there is no package.
fn has_tsserver(place: &Path, within: &Path) -> Option<bool> {
    let folders = place.ancestors().take_while(|folder| folder.starts_with(within));
    let mut packages = folders.map(|folder| folder.join("node_modules/typescript"));
    Some(packages.find(|package| package.is_dir())?.join("lib/tsserver.js").is_file())
}

fn real(program: &Path) -> PathBuf {
    program.canonicalize().unwrap_or_else(|_| program.to_owned())
}

/// Whether the project has a TypeScript of its own that only the wrapper can drive.
pub(super) fn project_has_tsserver(root: &Path, files: &Folder) -> bool {
    has_tsserver(root, files.root()) == Some(true)
}

/// Whether typescript-language-server will find a tsserver: the project's, else the one installed beside it.
pub(super) fn finds_tsserver(wrapper: &Path, root: &Path, files: &Folder) -> bool {
    let wrapper = real(wrapper);
    // Behind a shim or a script, what is beside it cannot be seen.
    let is_opaque = !wrapper.iter().any(|name| name == "node_modules");
    has_tsserver(root, files.root()).or_else(|| has_tsserver(&wrapper, Path::new("/"))).unwrap_or(is_opaque)
}

/// Whether this `tsc` is a language server.
pub(super) fn is_native(tsc: &Path) -> bool {
    has_tsserver(&real(tsc), Path::new("/")) == Some(false)
}
