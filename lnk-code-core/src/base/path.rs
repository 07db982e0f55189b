//! Small helpers for paths. None touches the disk but [`resolve_links`].

use std::fs;
use std::path::{Component, Path, PathBuf};

/// As many links as the kernel follows in one path.
const MAX_LINKS: usize = 40;

/// Empty if there is none, or it is not UTF-8.
pub(crate) fn extension(path: &Path) -> &str {
    path.extension().and_then(|extension| extension.to_str()).unwrap_or_default()
}

/// Empty if there is none, or it is not UTF-8.
pub(crate) fn file_name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

/// Whether a name fits a pattern that may begin or end with `*`.
pub(crate) fn name_matches(pattern: &str, name: &str) -> bool {
    if let Some(end) = pattern.strip_prefix('*') {
        return name.ends_with(end);
    }
    match pattern.strip_suffix('*') {
        Some(start) => name.starts_with(start),
        None => name == pattern,
    }
}

/// Removes `.` and `..` without following links.
pub(crate) fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir => drop(normal.pop()),
            Component::CurDir => {}
            other => normal.push(other),
        }
    }
    normal
}

/// The real path, which need not exist, and each link on the way with its target. `None` for a loop.
pub(crate) fn resolve_links(path: &Path) -> Option<(PathBuf, Vec<(PathBuf, PathBuf)>)> {
    let mut real = PathBuf::from("/");
    let mut rest = path.to_owned();
    let mut links = Vec::new();
    while let Some(first) = rest.components().next() {
        let mut after: PathBuf = rest.components().skip(1).collect();
        match first {
            Component::ParentDir => drop(real.pop()),
            Component::CurDir => {}
            _ => real.push(first),
        }
        if let Ok(target) = fs::read_link(&real) {
            if links.len() == MAX_LINKS {
                return None;
            }
            after = target.join(after);
            links.push((real.clone(), target));
            real.pop();
        }
        rest = after;
    }
    Some((real, links))
}
