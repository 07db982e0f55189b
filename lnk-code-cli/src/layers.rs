//! Tests that a folder of this crate imports only the folders that come before it.

use std::fs;
use std::path::Path;

const LAYERS: [&str; 9] = ["base", "protocol", "service", "render", "mcp", "agents", "setup", "args", "commands"];

/// The lines of `source` that reach a later layer. `file` is relative to `src/`.
fn forbidden_imports<'a>(file: &Path, source: &'a str) -> Vec<&'a str> {
    let Some(layer) = LAYERS.iter().position(|layer| file.starts_with(layer)) else {
        panic!("{} is in no layer: add its folder to LAYERS", file.display());
    };
    // This many `super::` lead to the crate's root, from where any folder can be named.
    let mut depth = file.components().count() - usize::from(file.ends_with("mod.rs"));
    let mut forbidden = Vec::new();
    for line in source.lines() {
        if line == "mod tests {" {
            depth += 1;
        }
        let code = line.trim_start();
        if code.starts_with("//") {
            continue;
        }
        let is_allowed = |path: &str| LAYERS[..=layer].iter().any(|layer| path.starts_with(&format!("{layer}::")));
        if code.contains(&"super::".repeat(depth)) || !code.split("crate::").skip(1).all(is_allowed) {
            forbidden.push(code);
        }
    }
    forbidden
}

fn check_folder(src: &Path, folder: &Path, violations: &mut Vec<String>) {
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        let file = path.strip_prefix(src).unwrap();
        if path.is_dir() {
            check_folder(src, &path, violations);
        } else if path.extension().is_some_and(|extension| extension == "rs")
            && file != "main.rs"
            && file != "layers.rs"
        {
            for line in forbidden_imports(file, &fs::read_to_string(&path).unwrap()) {
                violations.push(format!("{}: {line}", file.display()));
            }
        }
    }
}

#[test]
fn a_folder_imports_only_those_before_it() {
    let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut violations = Vec::new();
    check_folder(&src, &src, &mut violations);
    assert!(
        violations.is_empty(),
        "write imports as `crate::FOLDER::...`, and only of earlier folders in {LAYERS:?}:\n{}",
        violations.join("\n")
    );
}

#[test]
fn an_upward_import_is_found_however_it_is_written() {
    let is_forbidden = |file: &str, source: &str| !forbidden_imports(Path::new(file), source).is_empty();
    assert!(is_forbidden("render/lines.rs", "use crate::mcp::Server;"));
    assert!(is_forbidden("render/lines.rs", "use crate::{base, mcp};"));
    assert!(is_forbidden("render/lines.rs", "crate::base::print(crate::args::parse());"));
    assert!(is_forbidden("render/lines.rs", "use super::super::mcp::Server;"));
    assert!(is_forbidden("render/mod.rs", "use super::mcp::Server;"));
    assert!(!is_forbidden("render/lines.rs", "use super::fence;\nuse crate::protocol::Response;"));
    assert!(!is_forbidden("render/mod.rs", "mod tests {\n    use super::*;\n}"));
}
