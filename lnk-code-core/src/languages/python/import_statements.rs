//! Finds a file's import statements, and the places of their parts.

use std::ops::Range;

use crate::base::text::{is_name_char, line_before, occurrences};

pub(super) struct Import {
    pub(super) extent: Range<usize>,
    /// The module after `from`, with its leading dots.
    pub(super) from: Option<Range<usize>>,
    pub(super) names: Vec<Name>,
}

pub(super) struct Name {
    /// Dotted, if the statement has no `from`.
    pub(super) path: Range<usize>,
    /// With its alias, if it has one.
    pub(super) extent: Range<usize>,
}

impl Name {
    pub(super) fn has_alias(&self) -> bool {
        self.path != self.extent
    }
}

/// `is_code` says whether an offset is outside the comments and strings.
pub(super) fn find(text: &str, is_code: impl Fn(usize) -> bool) -> Vec<Import> {
    let starts_statement = |&at: &usize| {
        let before = line_before(text, at).trim_end();
        is_code(at) && (before.is_empty() || before.ends_with([':', ';']))
    };
    let starts = occurrences(text, "from").chain(occurrences(text, "import")).filter(starts_statement);
    starts.filter_map(|at| Cursor { text, at, is_in_parentheses: false }.import()).collect()
}

struct Cursor<'a> {
    text: &'a str,
    at: usize,
    is_in_parentheses: bool,
}

impl Cursor<'_> {
    fn import(&mut self) -> Option<Import> {
        let start = self.at;
        let from = if self.keyword("from") { Some(self.word()?) } else { None };
        if !self.keyword("import") {
            return None;
        }
        self.is_in_parentheses = self.mark('(');
        let mut names = Vec::new();
        while let Some(path) = self.word() {
            let end = if self.keyword("as") { self.word()?.end } else { path.end };
            names.push(Name { extent: path.start..end, path });
            if !self.mark(',') {
                break;
            }
        }
        let end = if self.is_in_parentheses && self.mark(')') { self.at } else { names.last()?.extent.end };
        Some(Import { extent: start..end, from, names })
    }

    /// A dotted name, or a star.
    fn word(&mut self) -> Option<Range<usize>> {
        self.skip_space();
        let (start, rest) = (self.at, &self.text[self.at..]);
        self.at += rest.find(|c| !is_name_char(c) && c != '.' && c != '*').unwrap_or(rest.len());
        (self.at > start).then_some(start..self.at)
    }

    fn keyword(&mut self, keyword: &str) -> bool {
        self.skip_space();
        let is_there = self.text[self.at..].strip_prefix(keyword).is_some_and(|rest| !rest.starts_with(is_name_char));
        self.at += if is_there { keyword.len() } else { 0 };
        is_there
    }

    fn mark(&mut self, mark: char) -> bool {
        self.skip_space();
        let is_there = self.text[self.at..].starts_with(mark);
        self.at += usize::from(is_there);
        is_there
    }

    fn skip_space(&mut self) {
        loop {
            let rest = &self.text[self.at..];
            self.at += match rest.as_bytes() {
                [b' ' | b'\t', ..] => 1,
                [b'\\', b'\n', ..] => 2,
                [b'\\', b'\r', b'\n', ..] => 3,
                [b'\r' | b'\n', ..] if self.is_in_parentheses => 1,
                [b'#', ..] if self.is_in_parentheses => rest.find('\n').unwrap_or(rest.len()),
                _ => return,
            };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn statements_go_on_over_lines_and_follow_a_colon() {
        let text =
            "from ..a.b import (  # two\r\n  c as d,\r\n  e,\r\n)\nif x: import f.g, \\\n h\nraise E \\\n from cause\n";
        let parts = |import: &Import| {
            let names = import.names.iter().map(|name| &text[name.extent.clone()]);
            (import.from.clone().map(|from| &text[from]), names.collect::<Vec<_>>())
        };
        let found: Vec<_> = find(text, |_| true).iter().map(parts).collect();
        assert_eq!(found, [(Some("..a.b"), vec!["c as d", "e"]), (None, vec!["f.g", "h"])]);
    }
}
