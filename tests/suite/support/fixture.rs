//! Several files in one string.

use std::path::Path;

use lnk_testkit::Language;
use serde_json::{Value, json};

/// Takes off the indentation that all lines share, and the blank lines around them.
pub(crate) fn unindent(text: &str) -> String {
    let lines = || text.trim_start_matches('\n').trim_end().lines();
    let indent = |line: &str| line.len() - line.trim_start_matches(' ').len();
    let shared = lines().filter(|line| !line.trim().is_empty()).map(indent).min().unwrap_or(0);
    lines().map(|line| line.get(shared..).unwrap_or_default()).collect::<Vec<_>>().join("\n")
}

/// The paths and texts of a fixture.
pub(super) fn files(fixture: &str) -> Vec<(String, String)> {
    let mut files: Vec<(String, String)> = Vec::new();
    for line in unindent(fixture).lines() {
        match line.strip_prefix("//- ") {
            Some(path) => files.push((path.to_owned(), String::new())),
            None => files.last_mut().expect("a fixture starts with `//- path`").1.extend([line, "\n"]),
        }
    }
    files
}

/// A plain manifest for these files, unless they have one.
pub(super) fn manifest(language: Language, root: &Path, files: &[(String, String)]) -> Option<(String, String)> {
    let (name, text) = match language {
        Language::Rust => {
            ("Cargo.toml", "[package]\nname = \"shop\"\nversion = \"0.1.0\"\nedition = \"2021\"\n".to_owned())
        }
        Language::Go => ("go.mod", "module example.com/shop\n\ngo 1.21\n".to_owned()),
        Language::Python => ("pyproject.toml", "[project]\nname = \"shop\"\nversion = \"0.1.0\"\n".to_owned()),
        Language::TypeScript => {
            let options = json!({"strict": true, "module": "preserve", "target": "es2020", "lib": ["es2020"]});
            ("tsconfig.json", json!({"compilerOptions": options}).to_string())
        }
        Language::C => {
            let units = files.iter().map(|(path, _)| path).filter(|path| !path.ends_with(".h"));
            let entry = |path| json!({"directory": root, "file": path, "arguments": ["gcc", "-c", path]});
            ("compile_commands.json", units.map(entry).collect::<Value>().to_string())
        }
        _ => return None,
    };
    (!files.iter().any(|(path, _)| Path::new(path).ends_with(name))).then(|| (name.to_owned(), text))
}
