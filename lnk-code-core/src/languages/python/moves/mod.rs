//! Rewrites the imports that a move would break. Neither pyright nor ty offers that.
//!
//! A module is known here by its file's path less the extension, or by its folder's. Statements are read from the text,
//! since a server resolves nothing in code that it takes to be unreachable.

mod module_names;
mod uses;

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::import_statements::{self, Import, Name};
use crate::base::deadline::Outcome;
use crate::base::path::extension;
use crate::base::text::{line_before, occurrences};
use crate::extension::moves::{Move, MovePlan, replace_all, unsupported};
use crate::extension::{Language, Lookup};
use crate::lsp::proto::{EditStep, WorkspaceEdit};
use crate::vfs::{Pattern, Source};

pub(super) fn plan(python: &dyn Language, lookup: &Lookup<'_>, moved: &Move) -> Outcome<MovePlan> {
    if moved.old_name() == "__init__" && !moved.is_folder() {
        return Err(unsupported("`__init__.py` goes with its folder, which can be moved whole"));
    }
    let modules = Move {
        from: moved.from.with_file_name(moved.old_name()),
        to: moved.to.with_file_name(moved.new_name()),
        sources: Vec::new(),
    };
    let mentions = lookup.files.grep(&Pattern::Word(moved.old_name().to_owned()), lookup.server.deadline)?;
    let files: BTreeSet<&PathBuf> = mentions.iter().chain(&moved.sources).collect();
    let (mut edit, mut doubts) = (WorkspaceEdit::default(), Vec::new());
    for file in files.into_iter().filter(|file| matches!(extension(file), "py" | "pyi")) {
        let source = lookup.files.read(file)?;
        let imports = import_statements::find(source.text(), |at| !python.is_in_comment_or_string(&source, at));
        let importer = Importer { python, lookup, moved, modules: &modules, file, source: &source, imports };
        let rewrite = lookup.with_document(file, || importer.rewrite())?;
        doubts.extend(rewrite.doubts.into_iter().map(|at| (file.clone(), at)));
        replace_all(lookup, &mut edit, file, rewrite.replacements)?;
    }
    let stub = moved.from.with_extension("pyi");
    if extension(&moved.from) == "py" && lookup.files.has_file(&stub) {
        edit.0.push(EditStep::Rename { from: stub, to: moved.to.with_extension("pyi") });
    }
    Ok(MovePlan::Edit { edit, doubts })
}

/// One file that may import what moves, or that moves itself.
struct Importer<'a, 'l> {
    python: &'a dyn Language,
    lookup: &'a Lookup<'l>,
    moved: &'a Move,
    /// The same move with no extensions in its paths, as an import sees it.
    modules: &'a Move,
    file: &'a Path,
    source: &'a Source,
    imports: Vec<Import>,
}

#[derive(Default)]
struct Rewrite {
    replacements: Vec<(Range<usize>, String)>,
    /// The name by which the code refers to the module, before and after.
    references: BTreeSet<(String, String)>,
    doubts: Vec<usize>,
}

impl Importer<'_, '_> {
    fn rewrite(&self) -> Outcome<Rewrite> {
        let mut rewrite = Rewrite::default();
        for import in &self.imports {
            match &import.from {
                Some(from) => self.rewrite_from_import(import, from, &mut rewrite)?,
                None => import.names.iter().try_for_each(|name| self.rewrite_import(name, &mut rewrite))?,
            }
        }
        self.rewrite_uses(&mut rewrite)?;
        rewrite.doubts.extend(self.entry_in_all()?.into_iter().chain(self.imports_of_siblings()));
        Ok(rewrite)
    }

    /// `import a.b`
    fn rewrite_import(&self, name: &Name, rewrite: &mut Rewrite) -> Outcome<()> {
        let Some((top, module)) = self.absolute(&name.path, None)? else { return Ok(()) };
        let mut dotted = self.dotted(&top, &self.modules.destination(&module))?;
        if self.source.text()[name.path.clone()] == *self.moved.old_name() {
            dotted += &self.alias_for(name, &dotted.clone(), rewrite)?;
        } else if !name.has_alias() {
            rewrite.references.insert((self.dotted(&top, &self.modules.from)?, self.dotted(&top, &self.modules.to)?));
        }
        rewrite.replacements.push((name.path.clone(), dotted));
        Ok(())
    }

    /// `from a import b`
    fn rewrite_from_import(&self, import: &Import, from: &Range<usize>, rewrite: &mut Rewrite) -> Outcome<()> {
        let text = self.source.text();
        let candidate = import.names.iter().find(|name| text[name.path.clone()] == *self.moved.old_name());
        let (top, package) = match self.relative(&text[from.clone()]) {
            Some(package) => (None, package),
            None => match self.absolute(from, candidate)? {
                Some((top, package)) => (Some(top), package),
                None => return Ok(()),
            },
        };
        let name_of = |module: &Path| match &top {
            Some(top) => self.dotted(top, module),
            None => self.relative_name(&text[from.clone()], module),
        };
        let mut names_module = None;
        if let Some(name) = candidate.filter(|_| self.modules.from.parent() == Some(&package)) {
            names_module = self.means_module(name.path.start)?.unwrap_or(true).then_some(name);
        }
        let has_others = import.names.len() > usize::from(names_module.is_some());
        let does_package_move = package.starts_with(&self.modules.from);
        // A relative name holds if both of its ends move, or neither, unless it climbs out and back in by the old name.
        let has_old_name = text[from.clone()].split('.').any(|part| part == self.moved.old_name());
        let is_affected =
            if does_package_move { has_old_name || !self.is_moving() } else { top.is_none() && self.is_moving() };
        if has_others && is_affected {
            rewrite.replacements.push((from.clone(), name_of(&self.modules.destination(&package))?));
        }
        let Some(name) = names_module else { return Ok(()) };

        let new_name = self.moved.new_name();
        let added_alias = self.alias_for(name, new_name, rewrite)?;
        if self.moved.stays_in_folder() {
            rewrite.replacements.push((name.path.clone(), format!("{new_name}{added_alias}")));
            return Ok(());
        }
        let alias = added_alias + &text[name.path.end..name.extent.end];
        let dotted = name_of(&self.modules.to)?;
        let statement = match dotted.strip_suffix(new_name).unwrap_or_default() {
            "" => format!("import {new_name}{alias}"),
            dots if dots.trim_matches('.').is_empty() => format!("from {dots} import {new_name}{alias}"),
            package => format!("from {} import {new_name}{alias}", package.trim_end_matches('.')),
        };
        if has_others {
            let before = line_before(text, import.extent.start);
            let separator = if before.trim().is_empty() { format!("\n{before}") } else { "; ".to_owned() };
            rewrite.replacements.push((import.extent.start..import.extent.start, statement + &separator));
            rewrite.replacements.push((with_separator(import, name), String::new()));
        } else {
            rewrite.replacements.push((import.extent.clone(), statement));
        }
        Ok(())
    }

    fn is_moving(&self) -> bool {
        self.file.with_extension("").starts_with(&self.modules.from)
    }

    /// Where the code has a name, outside its imports.
    fn uses_of<'n>(&'n self, name: &'n str) -> impl Iterator<Item = usize> {
        occurrences(self.source.text(), name).filter(|&at| self.is_code(at) && !self.is_in_import(at))
    }

    fn is_in_import(&self, at: usize) -> bool {
        self.imports.iter().any(|import| import.extent.contains(&at))
    }

    fn is_code(&self, at: usize) -> bool {
        !self.python.is_in_comment_or_string(self.source, at)
    }
}

/// A name of several, with the comma that parts it from its neighbour.
fn with_separator(import: &Import, name: &Name) -> Range<usize> {
    let mut others = import.names.iter().map(|other| &other.extent);
    match others.clone().find(|other| other.start > name.extent.start) {
        Some(next) => name.extent.start..next.start,
        None => others.nth_back(1).map_or(name.extent.start, |previous| previous.end)..name.extent.end,
    }
}
