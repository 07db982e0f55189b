//! Which TypeScript a program would use. Up to version 6 a wrapper drives tsserver; from 7, tsc is the server.

use std::path::{Path, PathBuf};

use super::{deno, packages};
use crate::base::gap::{Gap, GapKind};
use crate::base::path::file_name;
use crate::extension::toolchain::{Invocation, Runner, ToolSearch};
use crate::vfs::Snapshot;

pub(super) const WRAPPER: &str = "typescript-language-server";

/// The project's `typescript` package. A workspace may have one only in its members.
pub(super) fn own_typescript(files: &Snapshot, root: &Path) -> Option<PathBuf> {
    let from = |folder: &Path| packages::installed(files, folder, "typescript");
    from(root).or_else(|| packages::members(files, root).iter().find_map(|member| from(member)))
}

/// The `typescript` package that Node would find from a program's real place.
pub(super) fn typescript_of(program: &Path) -> Option<PathBuf> {
    let real = program.canonicalize().ok()?;
    real.ancestors().find_map(|folder| folder.join("node_modules/typescript").canonicalize().ok())
}

pub(super) fn has_tsserver(package: &Path) -> bool {
    package.join("lib/tsserver.js").is_file()
}

/// Whether the project has a TypeScript of its own that only the wrapper can drive.
pub(super) fn project_has_tsserver(search: &ToolSearch<'_>) -> bool {
    own_typescript(search.files, search.root).is_some_and(|package| has_tsserver(&package))
}

pub(super) fn unfit(search: &ToolSearch<'_>, program: &Path) -> Option<&'static str> {
    match file_name(program) {
        WRAPPER => {
            // Behind a shim or a script, what is beside it cannot be seen.
            let is_opaque = !program.canonicalize().is_ok_and(|real| real.iter().any(|name| name == "node_modules"));
            let package = own_typescript(search.files, search.root).or_else(|| typescript_of(program));
            (!package.map_or(is_opaque, |it| has_tsserver(&it))).then_some("finds no TypeScript that it can drive")
        }
        "tsc" => typescript_of(program).is_none_or(|it| has_tsserver(&it)).then_some("is older than TypeScript 7"),
        deno::PROGRAM => deno::config_in(search.files, search.root).is_none().then_some("serves only Deno projects"),
        _ => None,
    }
}

/// Runs a script of ours that loads the packages of the project in `folder`.
pub(super) fn node(files: &Snapshot, runner: &Runner, folder: &Path, script: &str) -> Result<Invocation, Gap> {
    if runner.resources().is_none() && !runner.is_under_host() {
        return Err(Gap::new(GapKind::Sandbox, "the project's own tools run only in a sandbox: turn one on"));
    }
    let node = runner.find("node").ok_or_else(|| Gap::new(GapKind::Install, "node is not on PATH: install Node.js"))?;
    let loader = packages::pnp_loader(files, folder);
    let preload = loader.iter().flat_map(|loader| ["--require".as_ref(), loader.as_os_str()]);
    Ok(Invocation::new(&node).arguments(preload).arguments(["--eval", script]).in_folder(folder))
}
