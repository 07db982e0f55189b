//! What a move changes outside import statements, and the code that it may break unseen.

use std::ops::Range;

use super::{Importer, Name, Rewrite};
use crate::base::deadline::Outcome;
use crate::base::text::{is_name_char, occurrences};
use crate::extension::FilePosition;

impl Importer<'_, '_> {
    pub(super) fn rewrite_uses(&self, rewrite: &mut Rewrite) -> Outcome<()> {
        let (text, name) = (self.source.text(), self.moved.old_name());
        for at in self.uses_of(name) {
            let (start, end) = (text[..at].trim_end_matches(|c| is_name_char(c) || c == '.').len(), at + name.len());
            if let Some((_, new)) = rewrite.references.iter().find(|(old, _)| *old == text[start..end]) {
                // A local may hide the import. After `import a.b`, ty takes `a` for `a.b`, so any module will do.
                let definitions = self.lookup.definitions(self.file, at)?;
                let is_module = |place: &FilePosition| place.offset == Some(0) && place.path != self.file;
                if definitions.is_empty() || definitions.iter().any(is_module) {
                    rewrite.replacements.push((start..end, new.clone()));
                }
            } else if start < at {
                // As an attribute of its package, it needs no import of its own.
                let owner = text[start..at].split('.').next().unwrap_or_default();
                match self.means_module(at)? {
                    Some(true) if self.moved.stays_in_folder() => {
                        rewrite.replacements.push((at..end, self.moved.new_name().to_owned()));
                    }
                    Some(true) => rewrite.doubts.push(at),
                    None if occurrences(text, owner).any(|it| self.is_in_import(it)) => rewrite.doubts.push(at),
                    _ => {}
                }
            }
        }
        Ok(())
    }

    /// What follows the new name in an import that binds it. The old name is kept as an alias if the new one is taken
    /// in this file, or if the server cannot tell what each use of the old one means.
    pub(super) fn alias_for(&self, name: &Name, new: &str, rewrite: &mut Rewrite) -> Outcome<String> {
        let (text, old) = (self.source.text(), self.moved.old_name());
        if name.has_alias() || new == old {
            return Ok(String::new());
        }
        let is_bare = |at: &usize| !text[..*at].ends_with('.');
        let bound = new.split('.').next().unwrap_or(new);
        let mut needs_alias = occurrences(text, bound).any(|at| self.is_code(at) && is_bare(&at));
        for at in self.uses_of(old).filter(is_bare) {
            needs_alias = needs_alias || self.lookup.definitions(self.file, at)?.is_empty();
        }
        if needs_alias {
            return Ok(format!(" as {old}"));
        }
        rewrite.references.insert((old.to_owned(), new.to_owned()));
        Ok(String::new())
    }

    /// Where the package's `__all__` may list the module, unless the name there is another's.
    pub(super) fn entry_in_all(&self) -> Outcome<Option<usize>> {
        let (text, name) = (self.source.text(), self.moved.old_name());
        if self.file.with_extension("") != self.modules.from.with_file_name("__init__") || !text.contains("__all__") {
            return Ok(None);
        }
        let imported = self.imports.iter().flat_map(|import| &import.names).map(|name| name.path.clone());
        for at in imported.filter(|path| text[path.clone()] == *name).map(|path| path.start).chain(self.uses_of(name)) {
            if self.means_module(at)? == Some(false) {
                return Ok(None);
            }
        }
        Ok(occurrences(text, name).find(|&at| text[..at].ends_with(['"', '\''])))
    }

    /// A script finds the modules beside it only while it lies there, although checkers look further.
    pub(super) fn imports_of_siblings(&self) -> Vec<usize> {
        let (files, folder) = (self.lookup.files, self.file.parent().unwrap_or(self.file));
        let is_import_root = *folder == *self.lookup.server.client.root || folder.ends_with("src");
        if self.file != self.moved.from || self.moved.stays_in_folder() || is_import_root || self.is_package(folder) {
            return Vec::new();
        }
        let modules = self.imports.iter().flat_map(|import| match &import.from {
            Some(from) => vec![from.clone()],
            None => import.names.iter().map(|name| name.path.clone()).collect(),
        });
        let is_sibling = |module: &Range<usize>| {
            let first = self.source.text()[module.clone()].split('.').next().unwrap_or_default();
            !first.is_empty()
                && (files.has_file(&folder.join(format!("{first}.py"))) || files.has_folder(&folder.join(first)))
        };
        modules.filter(is_sibling).map(|module| module.start).collect()
    }
}
