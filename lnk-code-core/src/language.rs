//! What a file's extension says about it, whichever server serves it.

use std::path::Path;

/// Extensions whose `languageId` is not their language's name, as (extensions, id).
const LANGUAGE_IDS: &[(&[&str], &str)] = &[
    (&["ts", "mts", "cts"], "typescript"),
    (&["tsx"], "typescriptreact"),
    (&["js", "mjs", "cjs"], "javascript"),
    (&["jsx"], "javascriptreact"),
    (&["cc", "cpp", "cxx", "hpp", "hh", "hxx"], "cpp"),
    (&["c"], "c"),
    (&["py", "pyi"], "python"),
    (&["rs"], "rust"),
    (&["go"], "go"),
    (&["java"], "java"),
];

/// Compiled or checked languages that a project may hold with no server configured, as (extensions, name).
const KNOWN_LANGUAGES: &[(&[&str], &str)] = &[
    (&["rs"], "rust"),
    (&["go"], "go"),
    (&["py", "pyi"], "python"),
    (&["ts", "tsx", "mts", "cts", "js", "jsx", "mjs", "cjs"], "typescript"),
    (&["c", "h", "cc", "cpp", "cxx", "hpp", "hh", "hxx"], "c"),
    (&["java"], "java"),
    (&["kt", "kts"], "kotlin"),
    (&["cs"], "csharp"),
    (&["dart"], "dart"),
    (&["ex", "exs"], "elixir"),
    (&["hs"], "haskell"),
    (&["lua"], "lua"),
    (&["ml", "mli"], "ocaml"),
    (&["php"], "php"),
    (&["rb"], "ruby"),
    (&["scala"], "scala"),
    (&["svelte"], "svelte"),
    (&["swift"], "swift"),
    (&["vue"], "vue"),
    (&["zig"], "zig"),
];

pub(crate) fn extension(path: &Path) -> &str {
    path.extension().and_then(|extension| extension.to_str()).unwrap_or_default()
}

pub(crate) fn file_name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

fn look_up(table: &[(&[&str], &'static str)], path: &Path) -> Option<&'static str> {
    let extension = extension(path);
    let row = table.iter().find(|(extensions, _)| extensions.iter().any(|known| known.eq_ignore_ascii_case(extension)));
    row.map(|(_, value)| *value)
}

pub(crate) fn language_id<'a>(path: &Path, language: &'a str) -> &'a str {
    look_up(LANGUAGE_IDS, path).unwrap_or(language)
}

pub(crate) fn known_language(path: &Path) -> Option<&'static str> {
    look_up(KNOWN_LANGUAGES, path)
}

/// What stands between the parts of a qualified name.
pub(crate) fn separator(path: &Path) -> &'static str {
    if matches!(known_language(path), Some("rust" | "c")) { "::" } else { "." }
}
