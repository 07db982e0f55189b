//! A name as a caller spelled it, and whether a declaration or a use answers to it.

use std::path::Path;

use super::inquiry::Inquiry;
use super::names;
use super::outline::Declared;
use crate::error::{Error, ErrorKind, Result};
use crate::language::extension;
use crate::limits;
use crate::text::{inline, is_name_char};

pub(super) struct Spelling {
    /// As it was sent, fit for a message.
    pub(super) shown: String,
    pub(super) name: String,
    /// Outermost first.
    pub(super) qualifiers: Vec<String>,
    /// Whether it is written as a call or a path, `Cart::total`, and not as a field, `Cart.total`.
    is_path: bool,
}

/// How well a declaration answers to a spelling. The best sorts first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fit {
    Exact,
    /// Modules were left out, as they are in the path of a re-export.
    Shortened,
}

impl Spelling {
    pub(super) fn read(spelled: &str) -> Result<Spelling> {
        let mut qualifiers = if spelled.len() <= limits::NAME_CHARS { names::split(spelled) } else { Vec::new() };
        let Some(name) = qualifiers.pop() else {
            let message = format!("`{}` is not a name: send one such as `parse` or `Parser.parse`", inline(spelled));
            return Err(Error::new(ErrorKind::InvalidArgument, message));
        };
        let is_path = spelled.trim_end().ends_with(')') || !spelled.contains(&format!(".{name}"));
        Ok(Spelling { shown: inline(spelled.trim()), name, qualifiers, is_path })
    }

    /// `modules` are the names that qualify all that the declaration's file declares.
    pub(super) fn fit(&self, declared: &Declared, modules: &[String]) -> Option<Fit> {
        let is_relative = |part: &&String| matches!(part.as_str(), "crate" | "super" | "self" | "Self" | "this");
        let mut wanted: Vec<&String> = self.qualifiers.iter().skip_while(is_relative).collect();
        let interface = declared.interface.as_deref().and_then(|interface| names::split(interface).pop());
        if wanted.len() > 1 && interface.as_ref() == wanted.first().copied() {
            wanted.remove(0);
        }
        let path: Vec<&String> = modules.iter().chain(&declared.scope).collect();
        let is_same = |a: &String, b: &String| a.replace('-', "_") == b.replace('-', "_");
        if wanted.len() <= path.len() && wanted.iter().rev().zip(path.iter().rev()).all(|(a, b)| is_same(a, b)) {
            return Some(Fit::Exact);
        }
        let names_owner = declared.scope.last().is_none_or(|owner| wanted.last() == Some(&owner));
        let mut rest = path.iter();
        let is_in_order = wanted.iter().all(|part| rest.any(|other| is_same(part, other)));
        (names_owner && is_in_order).then_some(Fit::Shortened)
    }

    /// Only Rust lets a type have a field and a method of one name, and it writes them differently.
    pub(super) fn prefers(&self, one: &Declared, other: &Declared) -> bool {
        let (method, field) = if self.is_path { (one, other) } else { (other, one) };
        !self.qualifiers.is_empty() && one.scope == other.scope && method.is_callable() && field.kind == "field"
    }

    /// Whether it is the qualified name of the module that has these names.
    pub(super) fn names_module(&self, modules: &[String]) -> bool {
        !self.qualifiers.is_empty()
            && modules.split_last().is_some_and(|(last, outer)| *last == self.name && outer.ends_with(&self.qualifiers))
    }

    /// Whether the qualifiers are written out before the name at `offset`, as far as any are.
    pub(super) fn is_written_at(&self, text: &str, offset: usize) -> bool {
        let is_in_path = |c: char| is_name_char(c) || matches!(c, '.' | ':');
        let before = &text[..offset];
        let written = names::split(&before[before.trim_end_matches(is_in_path).len()..]);
        self.qualifiers.is_empty()
            || (!written.is_empty() && written.iter().rev().zip(self.qualifiers.iter().rev()).all(|(a, b)| a == b))
    }
}

impl Inquiry<'_> {
    /// The names that qualify all that a file declares: those of its package, its folders and itself.
    pub(super) fn modules(&self, file: &Path) -> Vec<String> {
        let mut folders = file.ancestors().skip(1).take_while(|folder| folder.starts_with(self.folder.root()));
        let word_after = |keyword: &str, file: &Path| {
            let text = self.folder.read_text(file).ok()?;
            let rest = text.trim_start_matches('\u{feff}').lines().find_map(|line| line.strip_prefix(keyword))?;
            rest.split_whitespace().next().map(str::to_owned)
        };
        let package = match extension(file) {
            "rs" => folders.find_map(|folder| {
                let manifest = self.folder.read_toml(&folder.join("Cargo.toml"))?;
                let name = |table| manifest.get(table)?.get("name")?.as_str();
                Some((folder, name("lib").or(name("package"))?.to_owned()))
            }),
            "go" => folders.find_map(|folder| Some((folder, word_after("module ", &folder.join("go.mod"))?))),
            _ => None,
        };
        let (top, package) = package.unwrap_or_else(|| {
            let root = self.folder.root();
            (root, root.file_name().unwrap_or_default().to_string_lossy().into_owned())
        });
        let mut modules = [names::split(&package), names::modules(file.strip_prefix(top).unwrap_or(file))].concat();
        if extension(file) == "go" {
            modules.extend(word_after("package ", file).filter(|package| modules.last() != Some(package)));
        }
        modules
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn modules_may_be_left_out_and_the_owner_may_not() {
        let declared = Declared {
            name: "fmt".into(),
            scope: vec!["Cart".into()],
            interface: Some("fmt::Display".into()),
            ..Declared::default()
        };
        let fit = |spelled| Spelling::read(spelled).unwrap().fit(&declared, &["my-shop".into(), "cart".into()]);
        for exact in ["fmt", "Cart::fmt", "crate::cart::Cart::fmt", "my_shop.cart.Cart.fmt", "<Cart as Display>::fmt"] {
            assert_eq!(fit(exact), Some(Fit::Exact), "{exact}");
        }
        assert_eq!(fit("my_shop::Cart::fmt"), Some(Fit::Shortened));
        for other in ["cart::fmt", "Display::fmt", "<Cart as Debug>::fmt", "till::Cart::fmt"] {
            assert_eq!(fit(other), None, "{other}");
        }
    }
}
