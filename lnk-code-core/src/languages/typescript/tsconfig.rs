//! What a tsconfig says of other files: those that it extends and refers to, and the folders that it includes.
//! Which sources it takes in is asked of the compiler, where that can say.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::packages;
use crate::base::path::{extension, file_name, normalize};
use crate::lsp::json::{items, string};
use crate::vfs::Snapshot;

/// The names under which a server finds a configuration by itself.
pub(super) const DEFAULT_NAMES: [&str; 2] = ["tsconfig.json", "jsconfig.json"];

/// Options that decide what is written, and not what is an error.
#[rustfmt::skip]
const OUTPUT_OPTIONS: &[&str] = &[
    "outDir", "declarationDir", "declarationMap", "emitDeclarationOnly", "incremental", "inlineSourceMap",
    "inlineSources", "newLine", "noEmit", "noEmitOnError", "removeComments", "sourceMap", "stripInternal",
    "tsBuildInfoFile",
];

pub(super) fn has_such_a_name(path: &Path) -> bool {
    extension(path) == "json" && ["tsconfig", "jsconfig"].iter().any(|word| file_name(path).contains(word))
}

pub(super) fn folder(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

/// A path to a configuration may name its folder instead.
pub(super) fn at(from: &Path, written: &str) -> PathBuf {
    let path = normalize(&from.join(written));
    if extension(&path) == "json" { path } else { path.join(DEFAULT_NAMES[0]) }
}

/// The configuration and all that it extends. A base that is named by its path is listed even if it is missing.
pub(super) fn with_bases(files: &Snapshot, config: &Path) -> Vec<PathBuf> {
    closure(files, config, |from, json| {
        let one_or_more = json["extends"].as_array().map_or(std::slice::from_ref(&json["extends"]), Vec::as_slice);
        one_or_more.iter().filter_map(|written| base(files, from, written.as_str()?)).collect()
    })
}

/// The configuration and all that `tsc --build` builds with it.
pub(super) fn with_references(files: &Snapshot, config: &Path) -> Vec<PathBuf> {
    closure(files, config, |from, json| {
        items(&json["references"]).iter().map(|it| at(from, string(&it["path"]))).collect()
    })
}

pub(super) fn has_references(files: &Snapshot, config: &Path) -> bool {
    files.read_json(config).is_some_and(|json| !items(&json["references"]).is_empty())
}

/// Whether it has no sources of its own, and only lists other configurations.
pub(super) fn is_solution(files: &Snapshot, config: &Path) -> bool {
    let Some(json) = files.read_json(config) else { return false };
    (json["files"].is_array() || json["include"].is_array())
        && items(&json["files"]).is_empty()
        && items(&json["include"]).is_empty()
}

/// One that does not is only a base for others, although the compiler would take in all beneath it.
pub(super) fn chooses_files(files: &Snapshot, config: &Path) -> bool {
    files.read_json(config).is_some_and(|json| json.get("include").is_some() || json.get("files").is_some())
}

/// The configuration that this one extends, if it differs from that only in its output and in what it excludes.
pub(super) fn checks_like(files: &Snapshot, config: &Path) -> Option<PathBuf> {
    let json = files.read_json(config)?;
    let mut options = json["compilerOptions"].as_object().into_iter().flatten();
    let is_alike = options.all(|(name, _)| OUTPUT_OPTIONS.contains(&name.as_str()))
        && ["include", "files", "references"].iter().all(|key| json.get(key).is_none());
    base(files, folder(config), json["extends"].as_str()?).filter(|_| is_alike)
}

/// The paths that its `include` and `files` name, each up to its first wildcard.
pub(super) fn included_paths(files: &Snapshot, config: &Path) -> Vec<PathBuf> {
    let json = files.read_json(config).unwrap_or_default();
    let patterns = items(&json["include"]).iter().chain(items(&json["files"]));
    patterns.map(|pattern| normalize(&folder(config).join(split_at_wildcard(string(pattern)).0))).collect()
}

/// Whether its `include` and `exclude`, or those of its bases, select a file.
pub(super) fn selects(files: &Snapshot, config: &Path, file: &Path) -> bool {
    let has_match = |key: &str| {
        let own = |base: PathBuf| Some((files.read_json(&base)?.get(key)?.clone(), base));
        let (patterns, base) = with_bases(files, config).into_iter().find_map(own)?;
        let is_match = |pattern: &Value| {
            let (from, pattern) = match string(pattern).strip_prefix("${configDir}/") {
                Some(rest) => (folder(config), rest),
                None => (folder(&base), string(pattern)),
            };
            let (literal, rest) = split_at_wildcard(pattern);
            let Ok(relative) = file.strip_prefix(normalize(&from.join(literal))) else { return false };
            rest.is_empty() || relative.ancestors().any(|path| packages::matches(rest, path))
        };
        Some(items(&patterns).iter().any(is_match))
    };
    has_match("include").unwrap_or(true) && !has_match("exclude").unwrap_or(false)
}

/// The folders of a pattern before the first that has a wildcard, and the rest.
fn split_at_wildcard(pattern: &str) -> (&str, &str) {
    let Some(wildcard) = pattern.find(['*', '?']) else { return (pattern, "") };
    pattern.split_at(pattern[..wildcard].rfind('/').map_or(0, |slash| slash + 1))
}

fn base(files: &Snapshot, from: &Path, written: &str) -> Option<PathBuf> {
    let with_extension = |path: PathBuf| match extension(&path) {
        "json" => path,
        _ if path.is_dir() => path.join(DEFAULT_NAMES[0]),
        _ => path.with_file_name(format!("{}.json", file_name(&path))),
    };
    if written.starts_with("./") || written.starts_with("../") || written.starts_with('/') {
        return Some(with_extension(normalize(&from.join(written))));
    }
    let name = package_name(written);
    let package = packages::installed(files, from, name)?.canonicalize().ok()?;
    Some(with_extension(normalize(&package.join(written[name.len()..].trim_start_matches('/')))))
        .filter(|it| it.exists())
}

/// The start of a module's name that is its package's.
pub(super) fn package_name(module: &str) -> &str {
    let slash = module.match_indices('/').nth(usize::from(module.starts_with('@')));
    slash.map_or(module, |(end, _)| &module[..end])
}

fn closure(files: &Snapshot, first: &Path, next: impl Fn(&Path, &Value) -> Vec<PathBuf>) -> Vec<PathBuf> {
    let mut all = vec![first.to_owned()];
    let mut index = 0;
    while let Some(config) = all.get(index) {
        for other in next(folder(config), &files.read_json(config).unwrap_or_default()) {
            if !all.contains(&other) {
                all.push(other);
            }
        }
        index += 1;
    }
    all
}
