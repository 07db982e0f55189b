//! Rewrites the imports that a move would break. Neither pyright nor ty offers that.
//!
//! A module is known here by its file's path less the extension, or by its folder's. Statements are read from the text,
//! since a server resolves nothing in code that it takes to be unreachable.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::import_statements::{self, Import, Name};
use crate::base::deadline::Outcome;
use crate::base::path::extension;
use crate::base::text::{is_name_char, line_before, occurrences, word_at};
use crate::extension::moves::{Move, MovePlan, replace_all, unsupported};
use crate::extension::{FilePosition, Language, Lookup};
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

    fn rewrite_uses(&self, rewrite: &mut Rewrite) -> Outcome<()> {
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
    fn alias_for(&self, name: &Name, new: &str, rewrite: &mut Rewrite) -> Outcome<String> {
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
    fn entry_in_all(&self) -> Outcome<Option<usize>> {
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
    fn imports_of_siblings(&self) -> Vec<usize> {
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

    /// The folder that an absolute name starts from, and its module, if it leads through what moves. `member` is a name
    /// that is imported from it, and may be what moves.
    fn absolute(&self, dotted: &Range<usize>, member: Option<&Name>) -> Outcome<Option<(PathBuf, PathBuf)>> {
        let text = self.source.text();
        let (mut parts, mut at) = (Vec::new(), dotted.start);
        for part in text[dotted.clone()].split('.') {
            parts.push((part, at));
            at += part.len() + 1;
        }
        let module: PathBuf = parts.iter().map(|(part, _)| part).collect();
        parts.extend(member.map(|name| (&text[name.path.clone()], name.path.start)));
        let mut prefix = PathBuf::new();
        for (count, (part, at)) in parts.into_iter().enumerate() {
            prefix.push(part);
            let top = self.modules.from.ancestors().nth(count + 1).filter(|_| self.modules.from.ends_with(&prefix));
            if let Some(top) = top
                && self.means_module(at)?.unwrap_or(!self.is_package(top))
            {
                return Ok(Some((top.to_owned(), top.join(module))));
            }
        }
        Ok(None)
    }

    fn relative(&self, written: &str) -> Option<PathBuf> {
        let rest = written.trim_start_matches('.');
        let dots = Some(written.len() - rest.len()).filter(|&dots| dots > 0)?;
        let mut module = self.file.ancestors().nth(dots)?.to_owned();
        module.extend(rest.split('.').filter(|part| !part.is_empty()));
        Some(module)
    }

    /// Whether the name at the offset is the module that moves. `None` if the server does not know.
    fn means_module(&self, at: usize) -> Outcome<Option<bool>> {
        let definitions = self.lookup.definitions(self.file, at)?;
        let is_module = |path: &Path| {
            let module = path.with_extension("");
            let starts_with_namesake = self.lookup.files.read(path).is_ok_and(|source| {
                word_at(source.text(), 0).is_some_and(|word| source.text()[word] == *self.moved.old_name())
            });
            !starts_with_namesake && (module == self.modules.from || module == self.modules.from.join("__init__"))
        };
        let is_found = definitions.iter().any(|place| place.offset == Some(0) && is_module(&place.path));
        Ok((!definitions.is_empty()).then_some(is_found))
    }

    /// The absolute name of a module. It starts from `top` if that holds it, and else from above its outermost package.
    fn dotted(&self, top: &Path, module: &Path) -> Outcome<String> {
        let top = if module.starts_with(top) { top } else { self.top_of(module) };
        let parts: Vec<_> = module.strip_prefix(top).unwrap_or(module).iter().map(|it| it.to_string_lossy()).collect();
        if parts.iter().any(|part| !part.chars().all(is_name_char) || part.starts_with(char::is_numeric)) {
            return Err(unsupported(&format!("no import can name {}", self.lookup.files.name(&self.moved.to))));
        }
        Ok(parts.join("."))
    }

    /// A relative name from where the file will be, unless it would have to leave the outermost package. `written` is
    /// the name that it replaces, whose dots show a package even where that has no `__init__.py`.
    fn relative_name(&self, written: &str, module: &Path) -> Outcome<String> {
        let file = self.moved.destination(self.file);
        let dots = written.len() - written.trim_start_matches('.').len();
        let known = self.moved.destination(self.file.ancestors().nth(dots).unwrap_or(self.file));
        let top = self.top_of(&file);
        let is_in_package = |folder: &Path| folder.starts_with(&known) || (folder.starts_with(top) && folder != top);
        let mut above = file.ancestors().enumerate().skip(1).take_while(|(_, folder)| is_in_package(folder));
        match above.find(|(_, folder)| module.starts_with(folder)) {
            Some((dots, folder)) => Ok(".".repeat(dots) + &self.dotted(folder, module)?),
            None if self.is_package(&known) => self.dotted(self.top_of(module), module),
            None => Err(unsupported("a relative import would leave a package that has no `__init__.py`")),
        }
    }

    /// The folder above the outermost package that will hold this path, or else the folder that it is in.
    fn top_of<'p>(&self, path: &'p Path) -> &'p Path {
        let inside = path.ancestors().take_while(|folder| folder.starts_with(self.lookup.files.root()));
        let outermost = inside.filter(|folder| self.is_package(folder)).last();
        outermost.unwrap_or(path).parent().unwrap_or(path)
    }

    /// Before the move, or after it.
    fn is_package(&self, folder: &Path) -> bool {
        let present = folder.strip_prefix(&self.moved.to).map_or(folder.to_owned(), |rest| self.moved.from.join(rest));
        self.lookup.files.has_file(&present.join("__init__.py"))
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
