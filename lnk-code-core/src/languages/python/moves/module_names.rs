//! From the dotted name in an import to a module's path, and back.

use std::ops::Range;
use std::path::{Path, PathBuf};

use super::{Importer, Name};
use crate::base::deadline::Outcome;
use crate::base::text::{is_name_char, word_at};
use crate::extension::moves::unsupported;

impl Importer<'_, '_> {
    /// The folder that an absolute name starts from, and its module, if it leads through what moves. `member` is a name
    /// that is imported from it, and may be what moves.
    pub(super) fn absolute(&self, dotted: &Range<usize>, member: Option<&Name>) -> Outcome<Option<(PathBuf, PathBuf)>> {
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

    pub(super) fn relative(&self, written: &str) -> Option<PathBuf> {
        let rest = written.trim_start_matches('.');
        let dots = Some(written.len() - rest.len()).filter(|&dots| dots > 0)?;
        let mut module = self.file.ancestors().nth(dots)?.to_owned();
        module.extend(rest.split('.').filter(|part| !part.is_empty()));
        Some(module)
    }

    /// Whether the name at the offset is the module that moves. `None` if the server does not know.
    pub(super) fn means_module(&self, at: usize) -> Outcome<Option<bool>> {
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
    pub(super) fn dotted(&self, top: &Path, module: &Path) -> Outcome<String> {
        let top = if module.starts_with(top) { top } else { self.top_of(module) };
        let parts: Vec<_> = module.strip_prefix(top).unwrap_or(module).iter().map(|it| it.to_string_lossy()).collect();
        if parts.iter().any(|part| !part.chars().all(is_name_char) || part.starts_with(char::is_numeric)) {
            return Err(unsupported(&format!("no import can name {}", self.lookup.files.name(&self.moved.to))));
        }
        Ok(parts.join("."))
    }

    /// A relative name from where the file will be, unless it would have to leave the outermost package. `written` is
    /// the name that it replaces, whose dots show a package even where that has no `__init__.py`.
    pub(super) fn relative_name(&self, written: &str, module: &Path) -> Outcome<String> {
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
    pub(super) fn is_package(&self, folder: &Path) -> bool {
        let present = folder.strip_prefix(&self.moved.to).map_or(folder.to_owned(), |rest| self.moved.from.join(rest));
        self.lookup.files.has_file(&present.join("__init__.py"))
    }
}
