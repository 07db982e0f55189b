//! Cargo's workspaces and packages, as their manifests describe them.

use std::path::Path;

use toml::Value;

use crate::base::path::normalize;
use crate::extension::roots::Nearest;
use crate::vfs::Snapshot;

/// The workspace that owns the nearest package.
pub(super) fn workspace_root<'a>(files: &Snapshot, nearest: &Nearest<'a>) -> Option<&'a Path> {
    let mut with_manifests = nearest.ancestors.iter().filter(|folder| files.has_file(&folder.join("Cargo.toml")));
    with_manifests.find(|folder| owns(files, folder, nearest.folder)).copied()
}

fn owns(files: &Snapshot, folder: &Path, package: &Path) -> bool {
    let manifest = folder.join("Cargo.toml");
    let Some(table) = files.read_toml(&manifest) else {
        // A workspace with a typo in its manifest still owns its members.
        return files.read_text(&manifest).is_ok_and(|text| text.contains("[workspace"));
    };
    let Some(workspace) = table.get("workspace") else { return false };
    let lists = |key| {
        let paths = workspace.get(key).and_then(Value::as_array).into_iter().flatten();
        paths.filter_map(Value::as_str).any(|path| package.starts_with(normalize(&folder.join(path))))
    };
    !lists("exclude") || lists("members")
}

/// The folder of the package that a file is in, and the name of its library.
pub(super) fn crate_of<'a>(files: &'a Snapshot, file: &'a Path) -> Option<(&'a Path, String)> {
    files.ancestors(file.parent()?).find_map(|folder| {
        let manifest = files.read_toml(&folder.join("Cargo.toml"))?;
        let name = |table| manifest.get(table)?.get("name")?.as_str();
        Some((folder, name("lib").or(name("package"))?.to_owned()))
    })
}
