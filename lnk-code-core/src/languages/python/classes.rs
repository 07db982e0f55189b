//! Which classes derive from which. Not every server says, so this reads each class's header, and asks for the
//! definitions of the bases that it names.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use crate::base::deadline::Outcome;
use crate::base::text::{is_name_char, occurrences};
use crate::extension::{Declaration, FilePosition, Lookup};

#[derive(Clone)]
pub(super) struct Class {
    pub(super) file: PathBuf,
    pub(super) declaration: Declaration,
}

impl PartialEq for Class {
    fn eq(&self, other: &Class) -> bool {
        self.declaration.at == other.declaration.at && self.file == other.file
    }
}

pub(super) struct Hierarchy<'a, 'v> {
    lookup: &'a Lookup<'v>,
    /// Where the bases of each class are defined.
    bases: RefCell<HashMap<(PathBuf, usize), Vec<FilePosition>>>,
}

impl<'a, 'v> Hierarchy<'a, 'v> {
    pub(super) fn new(lookup: &'a Lookup<'v>) -> Self {
        Hierarchy { lookup, bases: RefCell::default() }
    }

    pub(super) fn class_at(&self, file: &Path, offset: usize) -> Outcome<Option<Class>> {
        Ok(self.classes_in(file)?.into_iter().find(|class| class.declaration.at == offset))
    }

    /// The class that declares the member whose name is at the offset.
    pub(super) fn owner_of(&self, file: &Path, offset: usize) -> Outcome<Option<Class>> {
        let outline = self.lookup.outline(file)?;
        let Some(member) = outline.declared_at(offset) else { return Ok(None) };
        let owns = |it: &Class| it.declaration.extent.contains(&offset) && it.declaration.path() == member.scope;
        Ok(self.classes_in(file)?.into_iter().find(owns))
    }

    /// What the class itself declares.
    pub(super) fn members(&self, class: &Class) -> Outcome<Vec<Declaration>> {
        let (outline, path) = (self.lookup.outline(&class.file)?, class.declaration.path());
        let is_member = |it: &&Declaration| class.declaration.extent.contains(&it.at) && it.scope == path;
        Ok(outline.declarations.iter().filter(is_member).cloned().collect())
    }

    pub(super) fn member(&self, class: &Class, name: &str) -> Outcome<Option<Declaration>> {
        Ok(self.members(class)?.into_iter().find(|member| member.name == name))
    }

    /// Where its direct bases are defined, in the project or outside it.
    pub(super) fn bases(&self, class: &Class) -> Outcome<Vec<FilePosition>> {
        let key = (class.file.clone(), class.declaration.at);
        if let Some(known) = self.bases.borrow().get(&key) {
            return Ok(known.clone());
        }
        let source = self.lookup.files.read(&class.file)?;
        let mut bases = Vec::new();
        for name in base_names(source.text(), class.declaration.at) {
            bases.extend(self.lookup.definitions(&class.file, name.start)?);
        }
        self.bases.borrow_mut().insert(key, bases.clone());
        Ok(bases)
    }

    /// The class, and then those of the project that it derives from.
    pub(super) fn with_ancestors(&self, class: &Class) -> Outcome<Vec<Class>> {
        closure(class, |class| {
            let mut parents = Vec::new();
            for base in self.bases(class)? {
                let Some(offset) = base.offset.filter(|_| self.lookup.files.info(&base.path).is_some()) else {
                    continue;
                };
                parents.extend(self.class_at(&base.path, offset)?);
            }
            Ok(parents)
        })
    }

    /// The class, and then those that derive from it or, if it is a protocol, that have all its members.
    pub(super) fn with_descendants(&self, class: &Class) -> Outcome<Vec<Class>> {
        closure(class, |class| {
            let place = FilePosition::at(self.lookup.files, &class.file, class.declaration.at)?;
            Ok([self.children(&class.declaration.name, &place)?, self.conforming_to(class)?].concat())
        })
    }

    /// The protocols that have a member of this name, and that the class conforms to.
    pub(super) fn protocols_of(&self, class: &Class, member: &str) -> Outcome<Vec<Class>> {
        let mut protocols = Vec::new();
        for other in self.declaring(member)? {
            if self.is_protocol(&other)? && self.conforms(class, &other)? {
                protocols.push(other);
            }
        }
        Ok(protocols)
    }

    /// The classes that derive directly from the one of this name that is defined at `parent`, which may be outside.
    pub(super) fn children(&self, name: &str, parent: &FilePosition) -> Outcome<Vec<Class>> {
        let mut children = Vec::new();
        let mut names = vec![name.to_owned()];
        let mut next = 0;
        while let Some(name) = names.get(next).cloned() {
            next += 1;
            for file in self.lookup.mentions(&name)? {
                let Ok(source) = self.lookup.files.read(&file) else { continue };
                let (text, language) = (source.text(), self.lookup.languages.of(&file));
                for alias in occurrences(text, &name).filter_map(|at| language.alias_after(text, at)) {
                    if !names.iter().any(|known| *known == text[alias.clone()]) {
                        names.push(text[alias].to_owned());
                    }
                }
                for class in self.classes_in(&file)? {
                    let names_it = base_names(text, class.declaration.at).into_iter().any(|base| text[base] == *name);
                    if names_it && parent.is_among(&self.bases(&class)?) {
                        children.push(class);
                    }
                }
            }
        }
        Ok(children)
    }

    fn conforming_to(&self, protocol: &Class) -> Outcome<Vec<Class>> {
        let mut conforming = Vec::new();
        if self.is_protocol(protocol)? {
            for member in self.members(protocol)? {
                for class in self.declaring(&member.name)? {
                    if !conforming.contains(&class) && self.conforms(&class, protocol)? {
                        conforming.push(class);
                    }
                }
            }
        }
        Ok(conforming)
    }

    fn is_protocol(&self, class: &Class) -> Outcome<bool> {
        let source = self.lookup.files.read(&class.file)?;
        Ok(base_names(source.text(), class.declaration.at).into_iter().any(|base| &source.text()[base] == "Protocol"))
    }

    /// By the names of the members alone.
    fn conforms(&self, class: &Class, protocol: &Class) -> Outcome<bool> {
        let mut missing = self.members(protocol)?;
        for ancestor in self.with_ancestors(class)? {
            let members = self.members(&ancestor)?;
            missing.retain(|wanted| !members.iter().any(|member| member.name == wanted.name));
        }
        Ok(missing.is_empty())
    }

    /// The project's classes that declare a member of this name.
    fn declaring(&self, member: &str) -> Outcome<Vec<Class>> {
        let mut classes = Vec::new();
        for file in self.lookup.mentions(member)? {
            for class in self.classes_in(&file)? {
                if self.member(&class, member)?.is_some() {
                    classes.push(class);
                }
            }
        }
        Ok(classes)
    }

    fn classes_in(&self, file: &Path) -> Outcome<Vec<Class>> {
        let outline = self.lookup.outline(file)?;
        let classes = outline.declarations.iter().filter(|declaration| declaration.kind == "class");
        Ok(classes.map(|declaration| Class { file: file.to_owned(), declaration: declaration.clone() }).collect())
    }
}

/// The class, and all that `step` leads to from it.
fn closure(class: &Class, step: impl Fn(&Class) -> Outcome<Vec<Class>>) -> Outcome<Vec<Class>> {
    let mut all = vec![class.clone()];
    let mut next = 0;
    while let Some(class) = all.get(next) {
        next += 1;
        for other in step(class)? {
            if !all.contains(&other) {
                all.push(other);
            }
        }
    }
    Ok(all)
}

/// The last name of each base in the header of the class that is named at `offset`: `Base` in `(models.Base[T], x=y)`.
fn base_names(text: &str, offset: usize) -> Vec<Range<usize>> {
    let mut names = Vec::new();
    let mut brackets = Vec::new();
    let (mut name, mut is_keyword, mut is_comment) = (None::<Range<usize>>, false, false);
    for (at, c) in text[offset..].char_indices().map(|(at, c)| (offset + at, c)) {
        let is_in_bases = brackets == ['('];
        is_comment = c == '#' || (is_comment && c != '\n');
        match c {
            _ if is_comment => {}
            ':' | '\n' if brackets.is_empty() => break,
            ',' | ')' if is_in_bases => {
                names.extend(name.take().filter(|_| !is_keyword));
                is_keyword = false;
                if c == ')' {
                    break;
                }
            }
            '(' | '[' => brackets.push(c),
            ')' | ']' => drop(brackets.pop()),
            '=' if is_in_bases => is_keyword = true,
            _ if is_in_bases && is_name_char(c) => {
                name = Some(name.filter(|name| name.end == at).map_or(at, |name| name.start)..at + c.len_utf8());
            }
            _ => {}
        }
    }
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_header_names_each_base_by_its_last_name() {
        let bases = |header: &'static str| Vec::from_iter(base_names(header, 0).into_iter().map(|name| &header[name]));
        assert_eq!(
            bases("A[T: (int, str)](m.Base[T, U],  # not (this\n  Mixin, metaclass=Meta): ..."),
            ["Base", "Mixin"]
        );
        assert!(bases("A:\n  def f(self): ...").is_empty());
    }
}
