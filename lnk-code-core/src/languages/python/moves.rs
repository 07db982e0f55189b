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
    let mut edit = WorkspaceEdit::default();
    for file in files.into_iter().filter(|file| matches!(extension(file), "py" | "pyi")) {
        let source = lookup.files.read(file)?;
        let imports = import_statements::find(source.text(), |at| !python.is_in_comment_or_string(&source, at));
        let importer = Importer { python, lookup, moved, modules: &modules, file, source: &source, imports };
        replace_all(lookup, &mut edit, file, lookup.with_document(file, || importer.replacements())?)?;
    }
    let stub = moved.from.with_extension("pyi");
    if extension(&moved.from) == "py" && lookup.files.has_file(&stub) {
        edit.0.push(EditStep::Rename { from: stub, to: moved.to.with_extension("pyi") });
    }
    Ok(MovePlan::Edit(edit))
}

/// One file that may import what moves, or that moves itself.
struct Importer<'a, 'l> {
    python: &'a dyn Language,
    lookup: &'a Lookup<'l>,
    moved: &'a Move,
    /// The same move, of a module.
    modules: &'a Move,
    file: &'a Path,
    source: &'a Source,
    imports: Vec<Import>,
}

#[derive(Default)]
struct Rewrite {
    replacements: Vec<(Range<usize>, String)>,
    /// How the code spells the module, before and after.
    spellings: BTreeSet<(String, String)>,
}

impl Importer<'_, '_> {
    fn replacements(&self) -> Outcome<Vec<(Range<usize>, String)>> {
        let mut rewrite = Rewrite::default();
        for import in &self.imports {
            match &import.from {
                Some(from) => self.rewrite_from_import(import, from, &mut rewrite)?,
                None => import.names.iter().try_for_each(|name| self.rewrite_import(name, &mut rewrite))?,
            }
        }
        let (text, name) = (self.source.text(), self.moved.old_name());
        for at in occurrences(text, name) {
            if !self.is_code(at) || self.is_in_import(at) {
                continue;
            }
            let (start, end) = (text[..at].trim_end_matches(|c| is_name_char(c) || c == '.').len(), at + name.len());
            let respelled = rewrite.spellings.iter().find(|(old, _)| *old == text[start..end]);
            // As an attribute of its package, it needs no import of its own.
            let is_attribute = start < at && self.moved.stays_in_folder();
            let replacement = match respelled {
                Some((_, new)) => (start..end, new.clone()),
                None if is_attribute => (at..end, self.moved.new_name().to_owned()),
                None => continue,
            };
            let is_use = if respelled.is_some() {
                // A local may hide the import. After `import a.b`, ty takes `a` for `a.b`, so any module will do.
                let definitions = self.lookup.definitions(self.file, at)?;
                let is_module = |place: &FilePosition| place.offset == Some(0) && place.path != self.file;
                definitions.iter().any(is_module) || (definitions.is_empty() && text[end..].starts_with('.'))
            } else {
                self.means_module(at)? == Some(true)
            };
            if is_use {
                rewrite.replacements.push(replacement);
            }
        }
        Ok(rewrite.replacements)
    }

    /// `import a.b`
    fn rewrite_import(&self, name: &Name, rewrite: &mut Rewrite) -> Outcome<()> {
        let Some((top, module)) = self.absolute(&name.path, None)? else { return Ok(()) };
        rewrite.replacements.push((name.path.clone(), self.dotted(&top, &self.modules.destination(&module))?));
        if !name.has_alias() {
            rewrite.spellings.insert((self.dotted(&top, &self.modules.from)?, self.dotted(&top, &self.modules.to)?));
        }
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
        let spell = |module: &Path| match &top {
            Some(top) => self.dotted(top, module),
            None => self.spell_relative(module),
        };
        let mut names_module = None;
        if let Some(name) = candidate.filter(|_| self.modules.from.parent() == Some(&package)) {
            names_module = self.means_module(name.path.start)?.unwrap_or(true).then_some(name);
        }
        let has_others = import.names.len() > usize::from(names_module.is_some());
        let is_affected = package.starts_with(&self.modules.from) != (top.is_none() && self.is_moving());
        if has_others && is_affected {
            rewrite.replacements.push((from.clone(), spell(&self.modules.destination(&package))?));
        }
        let Some(name) = names_module else { return Ok(()) };

        let (old_name, new_name) = (self.moved.old_name(), self.moved.new_name());
        if !name.has_alias() {
            rewrite.spellings.insert((old_name.to_owned(), new_name.to_owned()));
        }
        if self.moved.stays_in_folder() {
            rewrite.replacements.push((name.path.clone(), new_name.to_owned()));
            return Ok(());
        }
        let alias = &text[name.path.end..name.extent.end];
        let spelled = spell(&self.modules.to)?;
        let statement = match spelled.strip_suffix(new_name).unwrap_or_default() {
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

    /// A relative name from where the file will be, unless it would have to leave the outermost package.
    fn spell_relative(&self, module: &Path) -> Outcome<String> {
        let file = self.moved.destination(self.file);
        let top = self.top_of(&file);
        let mut above = file.ancestors().enumerate().skip(1).take_while(|(_, folder)| *folder != top);
        match above.find(|(_, folder)| module.starts_with(folder)) {
            Some((dots, folder)) => Ok(".".repeat(dots) + &self.dotted(folder, module)?),
            None => self.dotted(self.top_of(module), module),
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
