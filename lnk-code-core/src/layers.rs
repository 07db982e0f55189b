//! Holds the layout: a module imports only those above it, and only `languages/` names a language or a server.

use std::path::{Path, PathBuf};

use crate::base::text::occurrences;
use crate::languages::LANGUAGES;

#[rustfmt::skip]
const ORDER: &[&str] = &[
    "base", "api", "vfs", "sandbox", "lsp", "extension", "languages", "pool", "analysis", "features", "workspace",
    "launch", "server_pool", "config", "fuzzing", "layers", "lib",
];

/// Names that are everyday words too.
const PLAIN_WORDS: &[&str] = &["c", "go", "r", "shell", "assembly", "notebook", "cc"];

struct SourceFile {
    /// Relative to `src`.
    path: PathBuf,
    /// Without its tests and the examples in its docs.
    text: String,
}

impl SourceFile {
    fn layer(&self) -> &str {
        self.path.iter().next().and_then(|first| Path::new(first).file_stem()?.to_str()).unwrap()
    }

    fn code(&self) -> String {
        self.text.lines().filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join("\n")
    }
}

fn source_files() -> Vec<SourceFile> {
    let top = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut files = Vec::new();
    for entry in ignore::Walk::new(&top).map(Result::unwrap) {
        let path = entry.path();
        if path.extension().is_none_or(|it| it != "rs") || path.ends_with("tests.rs") || path.ends_with("layers.rs") {
            continue;
        }
        let text = std::fs::read_to_string(path).unwrap();
        let text = text.split("\nmod tests {").next().unwrap().split("```").step_by(2).collect();
        files.push(SourceFile { path: path.strip_prefix(&top).unwrap().to_owned(), text });
    }
    assert!(files.len() > ORDER.len());
    files
}

#[test]
fn a_module_imports_only_those_above_it() {
    let rank = |layer: &str| ORDER.iter().position(|known| *known == layer);
    for file in source_files() {
        let own = rank(file.layer()).unwrap_or_else(|| panic!("{:?} is in no layer", file.path));
        for rest in file.code().split("crate::").skip(1) {
            let imported = rest.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap();
            assert!(rank(imported).is_some_and(|rank| rank <= own), "{:?} imports `{imported}`", file.path);
        }
    }
}

#[test]
fn features_and_languages_do_not_import_their_siblings() {
    for file in source_files() {
        let code = file.code();
        let depth = file.path.iter().count() - usize::from(file.path.ends_with("mod.rs"));
        if matches!(file.layer(), "features" | "languages") && depth > 1 {
            assert!(!code.contains(&"super::".repeat(depth - 1)), "{:?} imports a sibling", file.path);
            assert!(!code.contains(&format!("crate::{}", file.layer())), "{:?} imports a sibling", file.path);
        }
    }
}

#[test]
fn no_feature_handles_raw_json() {
    for file in source_files().iter().filter(|file| matches!(file.layer(), "pool" | "analysis" | "features")) {
        let signs = ["serde_json::Value", "serde_json::{", "json!", "lsp::json"];
        assert!(!signs.iter().any(|sign| file.text.contains(sign)), "{:?}", file.path);
    }
}

#[test]
fn only_the_languages_folder_names_a_language_or_a_server() {
    let mut names = Vec::new();
    for language in LANGUAGES.all() {
        let entry = language.entry();
        names.push(entry.name.as_str());
        names.extend(entry.servers.iter().map(|server| server.program()));
        names.extend(entry.checkers.iter().map(|checker| checker.name.as_str()));
        names.extend(entry.roots.iter().chain(&entry.toolchain.programs).map(String::as_str));
        names.extend(language.adapters().iter().flat_map(|kind| kind.programs));
    }
    names.retain(|name| !PLAIN_WORDS.contains(name));
    for file in source_files().iter().filter(|file| file.layer() != "languages") {
        // Version managers put programs of any language in this folder.
        let text = file.text.to_lowercase().replace("/versions/node/", "");
        for name in &names {
            assert!(occurrences(&text, &name.to_lowercase()).next().is_none(), "{:?} names {name}", file.path);
        }
    }
}
