//! Tells whether a mention of a name means one symbol, by where `textDocument/definition` leads from it.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use crate::base::deadline::Outcome;
use crate::base::line_index::Position;
use crate::base::path::file_name;
use crate::extension::{Declaration, Definitions, FilePosition, Lookup, SymbolRef};
use crate::languages::LANGUAGES;

/// The places that stand for a symbol. They hold for every server, so a mention in another project can be judged.
pub(crate) struct Identity {
    /// Its definitions, and its references: some of those declare it too, as a prototype or an import does.
    places: HashSet<(PathBuf, Position)>,
    /// The files that define it.
    pub(crate) files: Vec<PathBuf>,
    /// What an outline says of it, if one lists it.
    pub(crate) declaration: Option<(PathBuf, Declaration)>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Meaning {
    Symbol,
    /// The symbol and another, as with a value that has one of several types.
    Shared,
    Other,
    /// The server knows nothing there, or only an import that leads nowhere, or what may be a copy of the symbol.
    Unknown,
}

impl Meaning {
    pub(crate) fn is_use(self) -> bool {
        matches!(self, Meaning::Symbol | Meaning::Shared)
    }
}

impl Identity {
    pub(super) fn new(lookup: &Lookup<'_>, symbol: &SymbolRef, references: &[FilePosition]) -> Outcome<Identity> {
        let definitions = definitions_of(lookup, symbol)?;
        let mut declaration = None;
        for place in &definitions {
            if let Some(offset) = place.offset.filter(|_| declaration.is_none()) {
                let outline = lookup.outline(&place.path)?;
                declaration = outline.declared_at(offset).map(|declared| (place.path.clone(), declared.clone()));
            }
        }
        Ok(Identity {
            places: definitions.iter().chain(references).map(FilePosition::key).collect(),
            files: definitions.into_iter().map(|place| place.path).collect(),
            declaration,
        })
    }

    pub(super) fn extend(&mut self, places: &[FilePosition]) {
        self.places.extend(places.iter().map(FilePosition::key));
    }

    pub(super) fn is_declared_in(&self, file: &Path) -> bool {
        self.files.iter().any(|own| own == file)
    }

    pub(crate) fn meaning(&self, lookup: &Lookup<'_>, file: &Path, offset: usize) -> Outcome<Meaning> {
        let definitions = lookup.definitions(file, offset)?;
        let own = definitions.iter().filter(|place| self.places.contains(&place.key())).count();
        Ok(if own > 0 && own == definitions.len() {
            Meaning::Symbol
        } else if own > 0 {
            Meaning::Shared
        } else if definitions.iter().all(|place| is_import(lookup, place) || self.may_be_copied_to(lookup, place)) {
            Meaning::Unknown
        } else {
            Meaning::Other
        })
    }

    /// Whether the place is in the output of a build, or in an installed file that is named like the symbol's own.
    fn may_be_copied_to(&self, lookup: &Lookup<'_>, place: &FilePosition) -> bool {
        let files = lookup.files;
        if files.info(&place.path).is_some_and(|info| !info.is_ignored) {
            return false;
        }
        let is_installed = place.path.ancestors().any(|folder| files.rules().lists_packages(folder));
        let is_built = place.path.starts_with(files.root()) && !is_installed;
        is_built || self.files.iter().any(|own| stem(own) == stem(&place.path))
    }
}

/// A declaration is mostly its own definition. From a part of an interface, a server would lead away from it.
fn definitions_of(lookup: &Lookup<'_>, symbol: &SymbolRef) -> Outcome<Vec<FilePosition>> {
    let Some(declaration) = &symbol.declaration else { return lookup.definitions(&symbol.path, symbol.offset) };
    let mut definitions = vec![FilePosition::at(lookup.files, &symbol.path, symbol.offset)?];
    let source = lookup.files.read(&symbol.path)?;
    let is_announced = LANGUAGES.of(&symbol.path).definitions_of(declaration, source.text()) == Definitions::Elsewhere;
    if is_announced || declaration.kind == "module" {
        definitions.extend(lookup.definitions(&symbol.path, symbol.offset)?);
    }
    Ok(definitions)
}

/// A server that cannot resolve an import gives the import itself.
fn is_import(lookup: &Lookup<'_>, place: &FilePosition) -> bool {
    match (LANGUAGES.of(&place.path).imports(), place.offset, lookup.files.read(&place.path)) {
        (Some(imports), Some(offset), Ok(source)) => imports.is_in_import(source.text(), offset),
        _ => false,
    }
}

fn stem(file: &Path) -> Option<&str> {
    file_name(file).split('.').next()
}
