//! A fingerprint of all in a module that another module's problems can depend on.
//!
//! That is its whole text, less the bodies of functions that declare their return type. A body still counts if it can
//! declare something: an attribute, a global, or a submodule. Where this is unsure, it keeps the body.

use std::ops::Range;

use crate::base::text::{fingerprint, occurrences};

/// A body that begins with one of these may be a stub, which makes the method of a protocol abstract.
const STUB_STARTS: [&str; 3] = ["...", "pass", "raise"];

/// A logical line.
struct Statement {
    indent: usize,
    /// With blanks for its comments, and a quote for each string.
    code: String,
    range: Range<usize>,
}

/// `comments_and_strings` are in order. The module must have no error of syntax.
pub(super) fn of(text: &str, comments_and_strings: &[Range<usize>]) -> u64 {
    // Python ends a line at a lone carriage return too, and a tab or a form feed makes indents hard to compare.
    let has_odd_spaces = text.contains(['\t', '\x0c']) || text.matches('\r').count() != text.matches("\r\n").count();
    if has_odd_spaces {
        return fingerprint(text);
    }
    let statements = statements(text, comments_and_strings);
    let mut kept = Vec::new();
    let mut rest = &statements[..];
    while let Some((statement, after)) = rest.split_first() {
        kept.push(&text[statement.range.clone()]);
        rest = after;
        if !statement.code.starts_with("def ") && !statement.code.starts_with("async def ") {
            continue;
        }
        let (body, after) = rest.split_at(rest.iter().take_while(|inner| inner.indent > statement.indent).count());
        rest = after;
        if declares_return_type(&statement.code) && is_opaque(body) {
            let is_generator = body.iter().any(|inner| has_word(&inner.code, "yield"));
            kept.push(if is_generator { "generator" } else { "body" });
        } else {
            kept.extend(body.iter().map(|inner| &text[inner.range.clone()]));
        }
    }
    // Such a comment may give a signature, or switch a rule that changes how the module's types are inferred.
    let is_directive = |line: &&str| line.contains("pyright:") || line.contains("type:");
    kept.extend(text.lines().filter(|line| line.trim_start().starts_with('#')).filter(is_directive));
    fingerprint(kept)
}

fn declares_return_type(header: &str) -> bool {
    header.contains("->") && header.trim_end().ends_with(':')
}

fn is_opaque(body: &[Statement]) -> bool {
    let is_text = |statement: &&Statement| statement.code.trim_start_matches(char::is_alphabetic).starts_with('"');
    let Some(first) = body.iter().find(|statement| !is_text(statement)) else { return false };
    // A generator that a nested function makes is not this one's.
    let is_ambiguous = |word| body.iter().any(|statement| has_word(&statement.code, word));
    let has_nested_yield = is_ambiguous("yield") && (is_ambiguous("def") || is_ambiguous("lambda"));
    !STUB_STARTS.iter().any(|start| first.code.starts_with(start))
        && !has_nested_yield
        && !body.iter().any(|statement| may_declare(&statement.code))
}

fn may_declare(code: &str) -> bool {
    if has_word(code, "global") || has_word(code, "import") {
        return true;
    }
    let after = |word| occurrences(code, word).map(|at| &code[at..]);
    let loop_targets = after("for").map(|rest| &rest[..occurrences(rest, "in").next().unwrap_or(rest.len())]);
    loop_targets.chain(after("as")).chain(assigned_parts(code)).any(|target| target.contains('.'))
}

/// What stands before each `=` or annotation outside brackets, back to the start of its simple statement.
fn assigned_parts(code: &str) -> Vec<&str> {
    const COMPOUND: [&str; 11] =
        ["async", "case", "def", "elif", "else", "except", "for", "if", "match", "while", "with"];
    let mut is_in_header =
        COMPOUND.iter().any(|word| code.strip_prefix(word).is_some_and(|rest| rest.starts_with([' ', ':', '('])));
    let (bytes, mut parts, mut depth, mut start) = (code.as_bytes(), Vec::new(), 0, 0);
    for (at, &byte) in bytes.iter().enumerate() {
        match byte {
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' => depth -= 1,
            b':' if depth == 0 && is_in_header => (is_in_header, start) = (false, at + 1),
            b':' if depth == 0 => parts.push(&code[start..at]),
            b'=' if depth == 0 => {
                let before = &code[start..at];
                let is_shift = before.ends_with("<<") || before.ends_with(">>");
                let compares =
                    bytes.get(at + 1) == Some(&b'=') || (before.ends_with(['=', '!', '<', '>']) && !is_shift);
                parts.extend((!compares).then_some(before));
            }
            _ => {}
        }
    }
    parts
}

fn has_word(code: &str, word: &str) -> bool {
    occurrences(code, word).next().is_some()
}

fn statements(text: &str, comments_and_strings: &[Range<usize>]) -> Vec<Statement> {
    let mut skipped = comments_and_strings.iter().peekable();
    let (mut all, mut code, mut start, mut depth, mut at) = (Vec::new(), String::new(), 0, 0, 0);
    while start < text.len() {
        if let Some(range) = skipped.next_if(|range| range.start <= at) {
            code.push(if text[range.clone()].starts_with('#') { ' ' } else { '"' });
            at = range.end.max(at);
            // The lexer takes the fields of an f-string for code. They can declare nothing outside their function.
            while let Some(piece) = skipped.next_if(|_| text[at..].starts_with('{')) {
                at = piece.end;
            }
            continue;
        }
        let character = text[at..].chars().next();
        at += character.map_or(0, char::len_utf8);
        match character {
            Some('\n') if depth > 0 || code.trim_end_matches('\r').ends_with('\\') => code.push(' '),
            Some('\n') | None => {
                let indent = code.len() - code.trim_start().len();
                if !code.trim().is_empty() {
                    all.push(Statement { indent, code: code.trim().to_owned(), range: start..at });
                }
                (code, start) = (String::new(), at);
            }
            Some(character) => {
                depth += i32::from("([{".contains(character)) - i32::from(")]}".contains(character));
                code.push(character);
            }
        }
    }
    // With brackets that do not pair, the lexer and Python disagree, so the text is taken as one statement.
    if depth == 0 { all } else { vec![Statement { indent: 0, code: String::new(), range: 0..text.len() }] }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::extension::LanguageEntry;

    /// Whether putting `1` or `2` for the `?` gives the same interface.
    fn is_hidden(module: &str) -> bool {
        let mut table: toml::Table = include_str!("../languages.toml").parse().unwrap();
        let LanguageEntry { tokens, .. } = table.remove("python").unwrap().try_into().unwrap();
        let [one, two] = ["1", "2"].map(|digit| module.replace('?', digit)).map(|text| of(&text, &tokens.scan(&text)));
        one == two
    }

    #[test]
    fn the_body_of_a_function_with_a_return_type_is_hidden() {
        for module in [
            "def f(\n  a=1,\n) -> int:\n    '''Text\nat the margin.'''\n    if a.b == 1:\n        c = a.d(e=f'{a}')\n    return ?",
            "class A:\r\n    async def f(self) -> int:  # why\r\n        for a in self.b:\r\n            return ?\r\n",
            "x = 1\n# comment ?\n",
        ] {
            assert!(is_hidden(module), "{module}");
        }
    }

    #[test]
    fn whatever_another_module_can_see_is_not() {
        let bodies =
            ["self.a = ?", "b = ?; c, self.a = b", "if b: self.a: A?", "for self.a in ?: b", "with ? as self.a: b"];
        let methods = bodies.map(|body| format!("class A:\n    def f(self) -> None:\n        {body}\n"));
        let others = [
            "def f():\n    return ?",
            "def f():\n    def g() -> int:\n        return 0\n    return ?",
            "def f(a='->'):\n    return ?",
            "def f(a=?) -> int:\n    return 0",
            "def f() -> int:\n    return 0\nx = ?",
            "def f() -> None:\n    global x\n    x = ?",
            "def f() -> None:\n    'Text'\n    raise E?",
            "x = 0  # type: A?",
        ];
        for module in methods.iter().map(String::as_str).chain(others) {
            assert!(!is_hidden(module), "{module}");
        }
    }
}
