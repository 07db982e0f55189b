//! Finds the files whose import of the project's own code leads to built declarations, or nowhere.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::modules;
use crate::base::deadline::Outcome;
use crate::base::gap::{Gap, GapKind};
use crate::base::path::file_name;
use crate::base::text::{is_name_char, occurrences, tail};
use crate::extension::{FilePosition, Imports, Loaded, Lookup, UseSearch};

/// How many of a file's mentions are looked up.
const PROBES: usize = 8;

pub(super) struct BuiltDeclarations;

impl Imports for BuiltDeclarations {
    fn unlinked_files(&self, lookup: &Lookup<'_>, search: &UseSearch<'_>) -> Outcome<Vec<PathBuf>> {
        let linked = search.linked.iter().map(|file| project_of(lookup, file)).collect::<Outcome<HashSet<_>>>()?;
        let mut unlinked = Vec::new();
        for &file in &search.silent {
            let project = project_of(lookup, file)?;
            if project.is_some() && is_unlinked(lookup, search, file, !linked.contains(&project))? {
                unlinked.push(file.to_owned());
            }
        }
        Ok(unlinked)
    }

    fn is_in_import(&self, text: &str, offset: usize) -> bool {
        is_in_import(text, offset)
    }

    fn cause(&self) -> Gap {
        let reason =
            "its import leads to built declarations, or nowhere: add a project reference or `paths` to the source";
        Gap::new(GapKind::Configuration, reason)
    }
}

/// The files of one project have the same anchor.
fn project_of(lookup: &Lookup<'_>, file: &Path) -> Outcome<Option<PathBuf>> {
    Ok(match lookup.loaded(file)? {
        Loaded::WhileOpen(anchor) => Some(anchor),
        _ => None,
    })
}

/// `is_apart` says that no file of its project has a reference.
fn is_unlinked(lookup: &Lookup<'_>, search: &UseSearch<'_>, file: &Path, is_apart: bool) -> Outcome<bool> {
    let Ok(source) = lookup.files.read(file) else { return Ok(false) };
    let text = source.text();
    let imports_a_package = text.lines().any(imports_a_package);
    if !imports_a_package && !is_apart {
        return Ok(false);
    }
    let is_built = |place: &FilePosition| {
        place.offset.is_some()
            && place.path != file
            && file_name(&place.path).contains(".d.")
            && !place.path.iter().any(|part| part == "node_modules")
    };
    let is_unresolved =
        |place: &FilePosition| place.path == file && place.offset.is_some_and(|offset| is_in_import(text, offset));
    let is_code = |&offset: &usize| !lookup.languages.of(file).is_in_comment_or_string(&source, offset);
    for offset in occurrences(text, &search.symbol.name).filter(is_code).take(PROBES) {
        let definitions = lookup.definitions(file, offset)?;
        // A declaration map leads from the built file to the source, but not back.
        if definitions.iter().any(|place| is_built(place) || place.is_among(search.found)) {
            return Ok(true);
        }
        let is_untyped_member = definitions.is_empty() && imports_a_package && text[..offset].ends_with('.');
        if is_apart && (is_untyped_member || definitions.iter().any(is_unresolved)) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Whether the line names a module by something other than a relative path.
fn imports_a_package(line: &str) -> bool {
    let names_one = |lead| {
        line.split(lead).skip(1).any(|rest| rest.strip_prefix(['"', '\'']).is_some_and(|path| !path.starts_with('.')))
    };
    !line.trim_start().starts_with(['*', '/']) && ["from ", "require(", "import("].into_iter().any(names_one)
}

/// Whether the offset is among the names of an import, which may take several lines, or of a `require`.
fn is_in_import(text: &str, offset: usize) -> bool {
    let before = tail(&text[..offset], modules::IMPORT_BYTES);
    let after = text[offset..].trim_start_matches(|c| is_name_char(c) || matches!(c, ' ' | ',' | '}' | '\r' | '\n'));
    after.starts_with("= require(")
        || occurrences(before, "import").last().is_some_and(|start| !before[start..].contains(['"', '\'', ';', '(']))
}
