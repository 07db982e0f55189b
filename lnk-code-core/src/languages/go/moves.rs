//! An import names a folder, so a folder's move changes import paths and a file's changes none. gopls offers neither.

use std::path::Path;

use super::manifest::{Manifest, Modules};
use super::summary::Summary;
use crate::base::deadline::Outcome;
use crate::base::path::extension;
use crate::extension::moves::{Move, MovePlan, replace_all, unsupported};
use crate::extension::{Language, Lookup};
use crate::lsp::proto::WorkspaceEdit;
use crate::vfs::{Pattern, Snapshot};

pub(super) fn plan(go: &dyn Language, lookup: &Lookup<'_>, moved: &Move) -> Outcome<MovePlan> {
    let (files, mut edit) = (lookup.files, WorkspaceEdit::default());
    if !moved.is_folder() && !moved.stays_in_folder() {
        return Err(unsupported("gopls cannot move a file's declarations to another package"));
    }
    // A module keeps its name wherever its folder is.
    if !moved.is_folder() || files.has_file(&moved.from.join("go.mod")) {
        return Ok(edit.into());
    }
    let (Some(old), Some(new)) = (import_path(files, &moved.from), import_path(files, &moved.to)) else {
        return Err(unsupported("only a package in a module has an import path"));
    };
    let importers = files.grep(&Pattern::Word(old.clone()), lookup.server.deadline)?;
    for file in importers.iter().filter(|file| extension(file) == "go" && builds_with(files, file, &moved.from)) {
        let source = files.read(file)?;
        let text = source.text();
        let summary = Summary::of(text, &go.entry().tokens.scan(text));
        let imports = summary.head.imports.iter().zip(summary.imports_at);
        let moving = imports.filter(|(import, _)| Path::new(import).starts_with(&old));
        replace_all(lookup, &mut edit, file, moving.map(|(_, at)| (at..at + old.len(), new.clone())).collect())?;
    }
    Ok(edit.into())
}

/// Whether the file's build takes the package from this folder. Another module may use a published copy.
fn builds_with(files: &Snapshot, file: &Path, package: &Path) -> bool {
    let (Some(own), Some(other)) = (module_of(files, file), module_of(files, package)) else { return true };
    let modules = Modules::read(files, own);
    own == other || modules.folders().chain(&modules.replacements).any(|folder| folder == other)
}

fn module_of<'p>(files: &'p Snapshot, path: &'p Path) -> Option<&'p Path> {
    files.ancestors(path).find(|above| files.has_file(&above.join("go.mod")))
}

/// The folder need not exist.
fn import_path(files: &Snapshot, folder: &Path) -> Option<String> {
    let top = module_of(files, folder)?;
    let manifest = Manifest::read(files, top, "go.mod");
    Some(format!("{}/{}", manifest.values("module").next()?, folder.strip_prefix(top).ok()?.to_str()?))
}
