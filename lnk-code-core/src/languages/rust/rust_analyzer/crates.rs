//! The crates as the server describes them, and as their manifests do.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde_json::json;

use super::super::cfg::{self, Options};
use crate::base::deadline::Outcome;
use crate::base::text::inline;
use crate::lsp::Connection;
use crate::lsp::json::string;
use crate::vfs::Snapshot;

/// A crate as the server describes it.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Crate {
    pub(super) id: u32,
    pub(super) name: String,
    pub(super) package: String,
    pub(super) manifest: PathBuf,
    pub(super) options: Options,
    /// Whether it depends on a crate of its own name, as a binary does on its package's library.
    uses_own_library: bool,
}

impl Crate {
    /// Why cargo passes over this target, which the server loads all the same.
    pub(super) fn why_unchecked(&self, files: &Snapshot) -> Option<String> {
        let manifest = files.read_toml(&self.manifest)?;
        let is_named = |name: &str| name.replace('-', "_") == self.name;
        let library = manifest.get("lib");
        let has_library = library.is_some() || self.manifest.with_file_name("src/lib.rs").exists();
        let library_name = library.and_then(|library| library.get("name")?.as_str()).unwrap_or(&self.package);
        if has_library && !self.uses_own_library && is_named(library_name) {
            return None;
        }
        let (kind, target) = ["bin", "example", "test", "bench"].into_iter().find_map(|kind| {
            let mut targets = manifest.get(kind)?.as_array()?.iter();
            Some((kind, targets.find(|target| target.get("name").and_then(toml::Value::as_str).is_some_and(is_named))?))
        })?;
        let is_on = |key: &str| target.get(key).and_then(toml::Value::as_bool).unwrap_or(key == kind);
        if matches!(kind, "test" | "bench") && !is_on("test") && !is_on("bench") {
            return Some(format!("cargo skips a target that has `{kind} = false`: check it by name with cargo"));
        }
        let mut required = target.get("required-features")?.as_array()?.iter().filter_map(toml::Value::as_str);
        let missing = inline(required.find(|feature| !self.options.contains(&cfg::feature_option(feature)))?);
        Some(format!("cargo skips a target that needs the feature `{missing}`: choose it in .lnk-code.toml"))
    }
}

/// Every crate that depends on a failed one, however far, with the name of that one's package.
pub(super) fn dependents<'a>(
    server: Connection<'_>,
    failed: impl Iterator<Item = &'a Crate>,
) -> Outcome<HashMap<u32, &'a str>> {
    let mut frontier: Vec<(u32, &str)> = failed.map(|c| (c.id, c.package.as_str())).collect();
    let mut blocked = HashMap::new();
    if frontier.is_empty() {
        return Ok(blocked);
    }
    let graph = server.request("rust-analyzer/viewCrateGraph", json!({"full": true}))?;
    let node = |name: &str| name.trim().strip_prefix('_')?.split('[').next()?.parse::<u32>().ok();
    let mut users = HashMap::<u32, Vec<u32>>::new();
    for (user, used) in string(&graph).lines().filter_map(|line| line.split_once(" -> ")) {
        if let Some(used) = node(used) {
            users.entry(used).or_default().extend(node(user));
        }
    }
    if !frontier.iter().all(|(id, _)| string(&graph).contains(&format!("_{id}["))) {
        return Err(
            server.kill("describes its crates in a way that this release cannot read (set its dialect to quiet)")
        );
    }
    while let Some((id, cause)) = frontier.pop() {
        for user in users.remove(&id).unwrap_or_default() {
            blocked.entry(user).or_insert(cause);
            frontier.push((user, cause));
        }
    }
    Ok(blocked)
}

pub(super) fn read_crates(status: &str) -> Vec<Crate> {
    let listing = status.split("\nConfiguration:").next().unwrap_or_default();
    let read = |text: &str| {
        let (name, rest) = text.split_once('(')?;
        let id = u32::from_str_radix(rest.split_once("Id(")?.1.split(')').next()?, 16).ok()?;
        let line =
            |label: &str| text.lines().find_map(|line| line.trim_start().strip_prefix(label)).unwrap_or_default();
        let variable = |name: &str| line("Env:").split_once(&format!("\"{name}\": \""))?.1.split("\", \"").next();
        let options = line("Enabled cfgs:").split('"').skip(1).step_by(2);
        Some(Crate {
            id,
            name: name.to_owned(),
            package: variable("CARGO_PKG_NAME").unwrap_or(name).to_owned(),
            manifest: Path::new(variable("CARGO_MANIFEST_DIR").unwrap_or_default()).join("Cargo.toml"),
            options: options.map(str::to_owned).collect(),
            uses_own_library: line("Dependencies:").contains(&format!(" {name}=")),
        })
    };
    listing.split("\nCrate: ").skip(1).filter_map(read).collect()
}
