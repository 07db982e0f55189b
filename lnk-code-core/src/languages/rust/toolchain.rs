//! What cargo and rust-analyzer need to work offline on a read-only project, beyond what the table can say.

use std::fs;
use std::path::{Path, PathBuf};

use toml::{Table, Value};

use super::rustup;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::programs;
use crate::base::text::inline_path;
use crate::extension::toolchain::{Launch, ToolSearch};
use crate::sandbox::{Cache, Policy, short_hash};

/// Cargo reads the first of these that a folder has.
const CONFIGURATION_NAMES: [&str; 2] = ["config", "config.toml"];

pub(super) fn prepare(launch: &mut Launch<'_>) -> Result<()> {
    let search = launch.search;
    share_configuration(&mut launch.policy, search, &launch.cache)?;
    turn_off_wrapper(&mut launch.policy, search);
    link_standard_library(&mut launch.policy, search, &launch.cache)?;
    // Cargo may need to write the lock file.
    launch.cache.folder("lock")?;
    launch.mirror("lock/Cargo.lock", search.files.ancestors(search.root).map(|it| it.join("Cargo.lock")).collect())
}

/// The user's configuration names mirrors and flags that the build needs, but may hold tokens too.
fn share_configuration(policy: &mut Policy, search: &ToolSearch<'_>, cache: &Cache) -> Result<()> {
    let mut own = search.variables.folder("CARGO_HOME").and_then(configuration_in);

    // Cargo also reads the one in each folder above the project, which often includes the user's own.
    for file in search.files.root().ancestors().skip(1).filter_map(|folder| configuration_in(folder.join(".cargo"))) {
        if read_table(&file).is_some_and(|table| without_secrets(table.clone()) == table) {
            policy.allow_read(&file);
            own.take_if(|own| own.canonicalize().ok() == file.canonicalize().ok());
        } else {
            let message = format!(
                "{} holds a token or is not valid, and this sandbox cannot hide it from cargo: \
                 move tokens to credentials.toml beside it, or on Linux install bubblewrap",
                inline_path(&file)
            );
            policy.needs_hiding.get_or_insert(Error::new(ErrorKind::Sandbox, message));
        }
    }
    let copy = own.and_then(|file| read_table(&file)).map(|table| without_secrets(table).to_string());
    cache.write("cargo/config.toml", copy.as_ref().map(String::as_bytes))
}

/// A compiler cache such as sccache cannot work in the sandbox. The override is not set for everyone, because with it
/// cargo forgets what it knows of rustc, and starts it three more times on every run.
fn turn_off_wrapper(policy: &mut Policy, search: &ToolSearch<'_>) {
    let folders =
        search.root.ancestors().map(|folder| folder.join(".cargo")).chain(search.variables.folder("CARGO_HOME"));
    let mut tables = folders.filter_map(configuration_in).filter_map(|file| read_table(&file));
    if tables.any(|table| table.get("build").is_some_and(|build| build.get("rustc-wrapper").is_some())) {
        policy.set("RUSTC_WRAPPER", "");
    }
}

fn configuration_in(folder: PathBuf) -> Option<PathBuf> {
    CONFIGURATION_NAMES.iter().map(|name| folder.join(name)).find(|file| file.is_file())
}

fn read_table(file: &Path) -> Option<Table> {
    fs::read_to_string(file).ok()?.parse().ok()
}

fn without_secrets(mut table: Table) -> Table {
    let is_secret = |key: &str, value: &Value| match key {
        "token" | "secret-key" => true,
        "proxy" => value.as_str().is_some_and(|address| address.contains('@')),
        _ => false,
    };
    table.retain(|key, value| !is_secret(key, value));
    for inner in table.iter_mut().filter_map(|(_, value)| value.as_table_mut()) {
        *inner = without_secrets(std::mem::take(inner));
    }
    table
}

/// Given std's own manifest, rust-analyzer asks cargo for std's dependencies, and offline it then loads only half of
/// std. Given the same folders without the manifest, it loads them all.
fn link_standard_library(policy: &mut Policy, search: &ToolSearch<'_>, cache: &Cache) -> Result<()> {
    let sysroot = programs::find("rustc", &search.folders, search.root).and_then(|rustc| {
        if rustup::is_proxy(&rustc) {
            return rustup::toolchain(search);
        }
        Some(rustc.canonicalize().ok()?.parent()?.parent()?.to_owned())
            .filter(|_| !rustc.starts_with(search.files.root()))
    });
    let shipped = sysroot.as_ref().map(|sysroot| sysroot.join("lib/rustlib/src/rust/library"));
    // A toolchain that was linked into rustup lies outside its home.
    if let Some(sysroot) = &sysroot {
        for part in ["bin", "lib", "libexec"] {
            policy.allow_toolchain(&sysroot.join(part));
        }
    }
    let Some(library) = search.variables.folder("RUST_SRC_PATH").or(shipped) else { return Ok(()) };
    policy.allow_toolchain(&library);
    let Ok(entries) = fs::read_dir(&library) else { return Ok(()) };

    let folder = format!("std-{}/library", short_hash(&library));
    for entry in entries.flatten().filter(|entry| entry.path().is_dir()) {
        cache.link(&format!("{folder}/{}", entry.file_name().display()), Some(&entry.path()))?;
    }
    policy.set("RUST_SRC_PATH", cache.path().join(folder));
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_configuration_keeps_its_mirrors_and_loses_its_tokens() {
        let kept =
            "source.crates-io.replace-with = 'mirror'\nregistries.mirror.index = 'sparse+https://example.org/'\n";
        let secrets = "registries.mirror.token = 'a'\nregistry.token = 'b'\nhttp.proxy = 'me:c@example.org'\n";
        let filtered = without_secrets(format!("{kept}{secrets}").parse().unwrap());
        assert_eq!(filtered, format!("registry = {{}}\nhttp = {{}}\n{kept}").parse().unwrap());
    }
}
