//! Installs pinned packages into the bench's home, through each registry's ordinary client.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::system::environment::{Environment, output};

/// Makes a virtual environment in `folder`, and runs `pip install` there with these arguments.
pub(crate) fn pip(environment: &Environment, folder: &Path, arguments: &[&str]) -> Result<()> {
    if !folder.join("bin/pip").exists() {
        output(environment.command(environment.find("python3")?).args(["-m", "venv"]).arg(folder))?;
    }
    let mut pip = environment.online(folder.join("bin/pip"));
    output(pip.args(["install", "--quiet", "--disable-pip-version-check"]).args(arguments)).map(drop)
}

/// Installs one npm package under `folder`, without running its scripts, and returns the package's own folder.
pub(crate) fn npm(environment: &Environment, folder: &Path, name: &str, version: &str) -> Result<PathBuf> {
    output(&mut npm_command(environment, folder, name, version)?)?;
    Ok(folder.join("node_modules").join(name))
}

pub(crate) fn npm_command(environment: &Environment, folder: &Path, name: &str, version: &str) -> Result<Command> {
    let mut npm = environment.online(environment.find("npm")?);
    npm.args(["install", "--no-audit", "--no-fund", "--no-update-notifier", "--ignore-scripts", "--prefix"]);
    npm.arg(folder).arg(format!("{name}@{version}"));
    Ok(npm)
}

/// Unpacks a published crate under `folder`, and returns the crate's own folder.
pub(crate) fn crate_source(environment: &Environment, folder: &Path, name: &str, version: &str) -> Result<PathBuf> {
    let manifest = format!(
        "[package]\nname = \"fetch\"\nedition = \"2021\"\n[lib]\npath = \"lib.rs\"\n\
         [dependencies]\n{name} = \"={version}\"\n[workspace]\n"
    );
    std::fs::write(folder.join("Cargo.toml"), manifest)?;
    std::fs::write(folder.join("lib.rs"), "")?;
    output(environment.online(environment.find("cargo")?).args(["vendor", "--quiet"]).current_dir(folder))?;
    Ok(folder.join("vendor").join(name))
}
