//! What cargo and rust-analyzer need to work offline on a read-only project, beyond what the table can say.

use std::fs;

use super::{cargo_config, rustup};
use crate::base::error::Result;
use crate::base::programs;
use crate::extension::toolchain::{Launch, ToolSearch};
use crate::sandbox::{Cache, Policy, short_hash};

/// The table sets it, so that a stable cargo takes the path of a lock file.
pub(super) const CHANNEL_OVERRIDE: &str = "__CARGO_TEST_CHANNEL_OVERRIDE_DO_NOT_USE_THIS";

pub(super) fn prepare(launch: &mut Launch<'_>) -> Result<()> {
    let search = launch.search;
    cargo_config::share(&mut launch.policy, search, &launch.cache)?;
    cargo_config::turn_off_wrapper(&mut launch.policy, search);
    link_standard_library(&mut launch.policy, search, &launch.cache)?;
    // Cargo may need to write the lock file.
    launch.cache.folder("lock")?;
    launch.mirror(
        "lock/Cargo.lock",
        search.files.ancestors_in_reach(search.root).map(|it| it.join("Cargo.lock")).collect(),
    )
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
