//! A name as a caller wrote it, and whether a declaration or a use answers to it.

use crate::base::error::{Error, ErrorKind, Result};
use crate::base::limits;
use crate::base::text::{inline, is_name_char};
use crate::extension::{Declaration, names};
use crate::languages::LANGUAGES;

pub(super) struct QualifiedName {
    /// As it was sent, fit for a message.
    pub(super) shown: String,
    pub(super) name: String,
    /// Outermost first.
    pub(super) qualifiers: Vec<String>,
    /// Whether it is written as a call or a path, `Cart::total`, and not as a field, `Cart.total`.
    is_path: bool,
}

/// How well a declaration answers to a name. The best sorts first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fit {
    Exact,
    /// Modules were left out, as they are in the path of a re-export.
    Shortened,
}

impl QualifiedName {
    pub(super) fn parse(written: &str) -> Result<QualifiedName> {
        let mut qualifiers =
            if written.len() <= limits::NAME_CHARS { LANGUAGES.split_name(written) } else { Vec::new() };
        let Some(name) = qualifiers.pop() else {
            let message = format!("`{}` is not a name: send one such as `parse` or `Parser.parse`", inline(written));
            return Err(Error::new(ErrorKind::InvalidArgument, message));
        };
        let is_path = written.trim_end().ends_with(')') || !written.contains(&format!(".{name}"));
        Ok(QualifiedName { shown: inline(written.trim()), name, qualifiers, is_path })
    }

    /// `modules` are the names that qualify all that the declaration's file declares.
    pub(super) fn fit(&self, declaration: &Declaration, modules: &[String]) -> Option<Fit> {
        let is_relative = |part: &&String| LANGUAGES.all().any(|it| it.entry().syntax.relative_names.contains(part));
        let mut wanted: Vec<&String> = self.qualifiers.iter().skip_while(is_relative).collect();
        let interface = declaration.interface.as_deref().and_then(|interface| names::split(interface).pop());
        if wanted.len() > 1 && interface.as_ref() == wanted.first().copied() {
            wanted.remove(0);
        }
        let path: Vec<&String> = modules.iter().chain(&declaration.scope).collect();
        let is_same = |a: &String, b: &String| a.replace('-', "_") == b.replace('-', "_");
        if wanted.len() <= path.len() && wanted.iter().rev().zip(path.iter().rev()).all(|(a, b)| is_same(a, b)) {
            return Some(Fit::Exact);
        }
        let names_owner = declaration.scope.last().is_none_or(|owner| wanted.last() == Some(&owner));
        let mut rest = path.iter();
        let is_in_order = wanted.iter().all(|part| rest.any(|other| is_same(part, other)));
        (names_owner && is_in_order).then_some(Fit::Shortened)
    }

    /// Where a type may have a field and a method of one name, they are written differently.
    pub(super) fn prefers(&self, one: &Declaration, other: &Declaration) -> bool {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn modules_may_be_left_out_and_the_owner_may_not() {
        let declaration = Declaration {
            name: "fmt".into(),
            scope: vec!["Cart".into()],
            interface: Some("fmt::Display".into()),
            ..Declaration::default()
        };
        let fit =
            |written| QualifiedName::parse(written).unwrap().fit(&declaration, &["my-shop".into(), "cart".into()]);
        for exact in ["fmt", "Cart::fmt", "crate::cart::Cart::fmt", "my_shop.cart.Cart.fmt", "<Cart as Display>::fmt"] {
            assert_eq!(fit(exact), Some(Fit::Exact), "{exact}");
        }
        assert_eq!(fit("my_shop::Cart::fmt"), Some(Fit::Shortened));
        for other in ["cart::fmt", "Display::fmt", "<Cart as Debug>::fmt", "till::Cart::fmt"] {
            assert_eq!(fit(other), None, "{other}");
        }
    }
}
