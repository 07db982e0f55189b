//! Lets the go command switch to the newer toolchain that a project asks for, once the user has downloaded it.

use std::env::consts::{ARCH, OS};

use super::manifest::Manifest;
use crate::base::error::Result;
use crate::extension::toolchain::Launch;

/// Go would ask the checksum database about the toolchain in the module cache, so it is offered as one on `PATH`.
pub(super) fn prepare(launch: &mut Launch<'_>) -> Result<()> {
    let search = launch.search;
    let mut manifests = ["go.work", "go.mod"].into_iter().map(|name| Manifest::read(search.files, search.root, name));
    let (Some(name), Some(modules)) = (manifests.find_map(|it| wanted(&it)), search.variables.folder("GOMODCACHE"))
    else {
        return Ok(());
    };
    let system = OS.replace("macos", "darwin");
    let processor = ARCH.replace("x86_64", "amd64").replace("aarch64", "arm64");
    let program = modules.join(format!("golang.org/toolchain@v0.0.1-{name}.{system}-{processor}/bin/go"));
    if search.files.exists(&program) {
        launch.cache.link(&format!("toolchains/{name}"), Some(&program))?;
        launch.prepend_to_path(launch.cache.path().join("toolchains"));
        launch.policy.set("GOTOOLCHAIN", "path");
    }
    Ok(())
}

/// A name such as `go1.26.0`.
fn wanted(manifest: &Manifest) -> Option<String> {
    let name = match (manifest.values("toolchain").next(), manifest.values("go").next()?) {
        (Some(name), _) => name.to_owned(),
        (None, version) if version.matches('.').count() == 1 && !version.contains("rc") => format!("go{version}.0"),
        (None, version) => format!("go{version}"),
    };
    name.chars().all(|c| c.is_ascii_alphanumeric() || c == '.').then_some(name)
}
