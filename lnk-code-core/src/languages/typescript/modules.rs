//! Reads imports from their text, to know which files a server must load before it is asked about a module.

use std::ops::Range;
use std::path::{Path, PathBuf};

use crate::base::deadline::Outcome;
use crate::base::path::{file_name, normalize};
use crate::base::text::{is_name_char, occurrences, tail};
use crate::extension::Lookup;
use crate::vfs::{Pattern, Snapshot};

/// How far back the start of an import is sought.
pub(super) const IMPORT_BYTES: usize = 4000;

/// The files that may import this one, each with the range of the specifier between its quotes.
pub(super) fn importers(lookup: &Lookup<'_>, module: &Path) -> Outcome<Vec<(PathBuf, Range<usize>)>> {
    let files = lookup.files;
    let package = package_of(files, module);
    let mut candidates = Vec::new();
    for word in [Some(file_name(&without_index(module))), package.as_deref()].into_iter().flatten() {
        candidates.extend_from_slice(&files.grep(&Pattern::Word(word.to_owned()), lookup.server.deadline)?);
    }
    if let Some(folder) = module.parent().filter(|_| stem(module) == "index") {
        // These may import it as `.` or `..`.
        candidates.extend(files.files(folder, |_, info| !info.is_ignored));
    }
    candidates.retain(|file| {
        let language = lookup.languages.identify(files, file);
        language.is_some_and(|it| it.can_refer_to(lookup.languages.of(module)))
    });
    candidates.sort();
    candidates.dedup();
    let mut importers = Vec::new();
    for file in candidates {
        let Ok(source) = files.read(&file) else { continue };
        for range in specifiers(source.text()) {
            let specifier = &source.text()[range.clone()];
            if package.as_deref() == Some(specifier) || may_name(&file, specifier, module) {
                importers.push((file.clone(), range));
            }
        }
    }
    Ok(importers)
}

/// The quoted paths that follow `from`, `import` or `require`.
pub(super) fn specifiers(text: &str) -> Vec<Range<usize>> {
    let mut ranges = Vec::new();
    for keyword in ["from", "import", "require"] {
        for start in occurrences(text, keyword) {
            let rest = text[start + keyword.len()..].trim_start_matches(['(', ' ', '\r', '\n']);
            let Some(quoted) = rest.strip_prefix(['"', '\'', '`']) else { continue };
            if let Some(length) = quoted.find(['"', '\'', '`', '\n']) {
                ranges.push(text.len() - quoted.len()..text.len() - quoted.len() + length);
            }
        }
    }
    ranges
}

/// A relative specifier is resolved. Of any other, the first part may stand for any folder, as `@` does in `@/cart`.
pub(super) fn may_name(importer: &Path, specifier: &str, module: &Path) -> bool {
    let module = without_index(module);
    if specifier.starts_with('.') {
        let path = normalize(&importer.with_file_name(specifier));
        return path == module || without_index(&path) == module;
    }
    let path = without_index(Path::new(specifier.split_once('/').map_or(specifier, |(_, rest)| rest)));
    !path.as_os_str().is_empty() && module.ends_with(path)
}

/// The name in `import name from`, or in `name = require(`, before the specifier at `offset`.
pub(super) fn default_binding(text: &str, offset: usize) -> Option<&str> {
    let before = tail(&text[..offset], IMPORT_BYTES).trim_end_matches(['"', '\'', '`', '(', ' ']);
    let name = match before.strip_suffix("require") {
        Some(assignment) => assignment.trim_end().strip_suffix('=')?.split_whitespace().next_back()?,
        None => {
            let clause = &before[occurrences(before, "import").last()? + "import".len()..];
            let mut words = clause.split([' ', ',', '\r', '\n']).filter(|word| !word.is_empty() && *word != "type");
            words.next().filter(|_| !clause.contains(['"', '\'', ';']))?
        }
    };
    name.chars().all(is_name_char).then_some(name)
}

/// What leads up to the braces around the offset, if they hold only names so far: `import`, or `export type`.
pub(super) fn before_list(text: &str, offset: usize) -> Option<&str> {
    let before = tail(&text[..offset], IMPORT_BYTES);
    let (lead, list) = before.rsplit_once('{')?;
    let is_names = |line: &str| !line.split("//").next().unwrap_or_default().contains(['}', '(', ';', '=']);
    list.lines().all(is_names).then(|| lead.trim_end())
}

/// The name of the package whose entry the module may be.
fn package_of(files: &Snapshot, module: &Path) -> Option<String> {
    if !matches!(stem(module), "index" | "main") {
        return None;
    }
    let mut manifests = files.ancestors(module).skip(1).take(2).map(|folder| folder.join("package.json"));
    let manifest = files.read_json(&manifests.find(|manifest| files.has_file(manifest))?)?;
    Some(manifest["name"].as_str()?.to_owned())
}

/// The shortest path by which a file is imported.
fn without_index(file: &Path) -> PathBuf {
    match (stem(file), file.parent()) {
        ("index", Some(folder)) => folder.to_owned(),
        (stem, _) => file.with_file_name(stem),
    }
}

fn stem(file: &Path) -> &str {
    const EXTENSIONS: [&str; 9] = [".d.ts", ".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs"];
    let name = file_name(file);
    EXTENSIONS.iter().find_map(|extension| name.strip_suffix(extension)).unwrap_or(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_specifier_names_a_module_by_a_relative_path_or_by_its_end() {
        let names = |specifier, module| may_name(Path::new("/p/src/ui/a.ts"), specifier, Path::new(module));
        for specifier in ["../cart", "../cart/index.js", "@/cart", "src/cart"] {
            assert!(names(specifier, "/p/src/cart/index.ts"), "{specifier}");
        }
        assert!(names(".", "/p/src/ui/index.tsx") && names("./b.model", "/p/src/ui/b.model.ts"));
        assert!(!names("./cart", "/p/src/cart.ts") && !names("@/ui/cart", "/p/src/cart.ts"));
    }

    #[test]
    fn only_a_default_import_has_a_default_binding() {
        let text = "import a, { b } from './a'\nimport { c } from './c'\nexport * from './d'\nconst e = require('./e')";
        let bindings: Vec<_> = specifiers(text).into_iter().map(|range| default_binding(text, range.start)).collect();
        assert_eq!(bindings, [Some("a"), None, None, Some("e")]);
    }
}
