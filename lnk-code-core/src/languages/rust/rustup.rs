//! Which toolchain rustup's proxies would run, worked out from its files.
//!
//! Asking rustup would cost a process at every start, and a project's toolchain file can name a program to run.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use toml::{Table, Value};

use crate::base::programs::is_program;
use crate::extension::toolchain::{ToolSearch, Variables, newest_first};
use crate::vfs::Snapshot;

/// Whether the program is rustup under another name, by a symbolic or a hard link.
pub(super) fn is_proxy(program: &Path) -> bool {
    let identity = |path: &Path| path.metadata().ok().map(|file| (file.dev(), file.ino()));
    let is_linked = program.canonicalize().is_ok_and(|real| real.ends_with("rustup"));
    is_linked || identity(&program.with_file_name("rustup")).is_some_and(|rustup| Some(rustup) == identity(program))
}

/// The installed toolchain that a project in `root` gets.
pub(super) fn toolchain(search: &ToolSearch<'_>) -> Option<PathBuf> {
    let ToolSearch { variables, root, files, .. } = search;
    let home = variables.folder("RUSTUP_HOME")?;
    let settings: Table = fs::read_to_string(home.join("settings.toml")).ok()?.parse().ok()?;
    let text = |value: Option<&Value>| Some(value?.as_str()?.to_owned());
    let overridden = |folder: &Path| text(settings.get("overrides")?.get(folder.to_str()?));
    let name = (variables.get("RUSTUP_TOOLCHAIN").and_then(|name| name.into_string().ok()))
        .or_else(|| root.ancestors().find_map(|folder| overridden(folder).or_else(|| pinned(folder, files))))
        .or_else(|| text(settings.get("default_toolchain")))?;

    // The name is matched against the listing and never joined to a path, since the project may have written it.
    let with_host = format!("{name}-{}-", std::env::consts::ARCH);
    let is_named = |entry: &str| entry == name || entry.starts_with(&with_host);
    installed(variables).into_iter().find(|path| path.file_name().and_then(|name| name.to_str()).is_some_and(is_named))
}

/// The channel in a folder's toolchain file, which is TOML or a bare name.
fn pinned(folder: &Path, files: &Snapshot) -> Option<String> {
    let read = |name| files.read_text(&folder.join(name)).ok();
    let file = read("rust-toolchain").or_else(|| read("rust-toolchain.toml"))?;
    match file.parse::<Table>() {
        Ok(table) => Some(table.get("toolchain")?.get("channel")?.as_str()?.to_owned()),
        Err(_) => Some(file.trim().to_owned()),
    }
}

fn installed(variables: &Variables) -> Vec<PathBuf> {
    variables.folder("RUSTUP_HOME").map(|home| newest_first(&home.join("toolchains"), "")).unwrap_or_default()
}

/// Whether `program` is a real one, or a proxy for a component that the project's toolchain has.
pub(super) fn can_run(program: &Path, search: &ToolSearch<'_>) -> bool {
    let has_it =
        |toolchain: &PathBuf| program.file_name().is_some_and(|name| is_program(&toolchain.join("bin").join(name)));
    // If the project pins a toolchain that is not installed, the proxy's own complaint is the best explanation.
    !is_proxy(program)
        || toolchain(search).map_or_else(|| installed(&search.variables).iter().any(has_it), |own| has_it(&own))
}

/// The folders of every installed toolchain's programs: the last resort, when the project's own lacks a component.
pub(super) fn folders(variables: &Variables) -> Vec<PathBuf> {
    installed(variables).iter().map(|toolchain| toolchain.join("bin")).collect()
}
