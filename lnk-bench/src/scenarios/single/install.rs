//! The group `install`: the time and disk that each harness and the released plugin take.

use std::collections::HashSet;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use serde_json::Value;
use walkdir::WalkDir;

use super::Bench;
use super::aside::MovedAside;
use super::with_harness::INSTALL;
use crate::results::Metric;
use crate::subjects::LINK_CODE;
use crate::system::environment::{Environment, LINK_CODE as PROGRAM, output};

const TIME: Metric = Metric::new(INSTALL, "time to install", "s");
const DISK: Metric = Metric::new(INSTALL, "disk once installed", "MB");
const CASE: &str = "with empty caches";

const PLUGIN: &str = "lnk-code-cli";
const CORE: &str = "lnk-code-core";
/// The crates are released together.
const VERSION: &str = env!("CARGO_PKG_VERSION");

pub(super) fn measure(bench: &mut Bench) -> Result<()> {
    for harness in bench.options.with_harness.harnesses.clone() {
        bench.run.announce(&format!("install: {}", harness.name()))?;
        let start = Instant::now();
        let installed = bench.harness(harness)?.map(|folder| (folder, start.elapsed()));
        record(bench, harness.name(), installed);
    }
    bench.run.announce("install: the released plugin")?;
    let (installed, _) = bench.record_install(LINK_CODE, plugin)?;
    record(bench, LINK_CODE, installed.context("the released plugin could not be installed"));
    Ok(())
}

fn record(bench: &mut Bench, name: &str, installed: Result<(PathBuf, Duration)>) {
    match installed {
        Ok((folder, time)) => {
            bench.cell(TIME, CASE, name).add(time.as_secs_f64());
            bench.cell(DISK, CASE, name).add(megabytes(&folder));
        }
        Err(why) => bench.cell(TIME, CASE, name).skip(&why),
    }
}

fn plugin(bench: &mut Bench) -> Result<(PathBuf, Duration)> {
    let environment = &bench.environment;
    let (root, work) = (environment.folder("plugin")?, environment.folder("plugin-build")?);
    let mut install = environment.online(environment.find("cargo")?);
    install.args(["install", "--quiet", "--root"]).arg(&root).env("CARGO_HOME", work.join("install"));
    let source = match checkout() {
        Some(checkout) => {
            package(environment, checkout, &work)?;
            // The package asks the registry for the core, which is not there either.
            let core = Value::from(work.join(format!("{CORE}-{VERSION}")).to_string_lossy());
            install.arg("--config").arg(format!("patch.crates-io.{CORE}.path={core}"));
            install.arg("--path").arg(work.join(format!("{PLUGIN}-{VERSION}")));
            "as `cargo package` builds it"
        }
        None => {
            install.args(["--locked", &format!("{PLUGIN}@{VERSION}")]);
            "from the registry"
        }
    };
    let (aside, start) = (MovedAside::take(PROGRAM)?, Instant::now());
    let time = output(&mut install).map(|_| start.elapsed());
    drop(aside);
    let time = time?;
    let version = environment.version_of(&root.join("bin").join(PROGRAM))?;
    bench.run.results.versions.insert("released plugin".into(), format!("{version}, {source}"));
    Ok((root, time))
}

/// The checkout that this bench was built in. A bench that came from the registry has none.
///
/// The registry is not asked whether it has the name: until that is published, anyone could put code under it.
fn checkout() -> Option<&'static Path> {
    let manifest = Path::new(env!("CARGO_MANIFEST_DIR"));
    // `cargo package` adds this file, and the registry's copy of the bench keeps it.
    let is_published = manifest.join("Cargo.toml.orig").exists() || manifest.ends_with(format!("lnk-bench-{VERSION}"));
    manifest.parent().filter(|_| !is_published)
}

/// Builds the two packages, and unpacks them in `work`.
fn package(environment: &Environment, checkout: &Path, work: &Path) -> Result<()> {
    let mut cargo = environment.online(environment.find("cargo")?);
    cargo.args(["package", "--quiet", "--locked", "--no-verify", "--allow-dirty", "-p", CORE, "-p", PLUGIN]);
    cargo.arg("--manifest-path").arg(checkout.join("Cargo.toml")).arg("--target-dir").arg(work);
    output(cargo.env("CARGO_HOME", work.join("pack")))
        .context("the checkout that built the bench cannot be packaged")?;
    for name in [CORE, PLUGIN] {
        let mut tar = environment.command(environment.find("tar")?);
        output(tar.current_dir(work).args(["-xzf", &format!("package/{name}-{VERSION}.crate")]))?;
    }
    Ok(())
}

/// A file with several names counts once.
fn megabytes(folder: &Path) -> f64 {
    let mut seen = HashSet::new();
    let files = WalkDir::new(folder).into_iter().flatten().filter_map(|entry| entry.metadata().ok());
    files.filter(|file| seen.insert(file.ino())).map(|file| file.blocks() * 512).sum::<u64>() as f64 / 1e6
}
