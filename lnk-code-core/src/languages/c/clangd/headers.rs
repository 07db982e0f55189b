//! clangd checks a header on its own, so one that relies on what its includer brought in first has false errors.

use std::collections::{HashMap, HashSet};
use std::ops::RangeInclusive;
use std::path::PathBuf;

use super::cache::FileResult;
use super::is_header;

/// The headers that the build really includes, and in which no includer found an error.
pub(super) fn included_without_error(results: &HashMap<PathBuf, FileResult>) -> HashSet<&PathBuf> {
    let (mut sound, mut with_errors) = (Vec::new(), Vec::new());
    for (_, unit) in results.iter().filter(|(file, _)| !is_header(file)) {
        // An error in an included file is shown on the line that includes it.
        for (header, line) in &unit.includes {
            let has_error = unit.problems.errors().any(|error| error.span.start.line() == *line);
            if has_error { &mut with_errors } else { &mut sound }.push(header);
        }
    }
    &reached(results, sound) - &reached(results, with_errors)
}

fn reached<'a>(results: &'a HashMap<PathBuf, FileResult>, mut from: Vec<&'a PathBuf>) -> HashSet<&'a PathBuf> {
    let mut headers = HashSet::new();
    while let Some(header) = from.pop() {
        if let (true, Some(result)) = (headers.insert(header), results.get(header)) {
            from.extend(result.includes.iter().map(|(included, _)| included));
        }
    }
    headers
}

/// The lines, from 0, of all that may be a function's body. An includer skips those.
pub(super) fn bodies(text: &str) -> Vec<RangeInclusive<u32>> {
    let (mut bodies, mut open, mut has_parameters) = (Vec::new(), Vec::new(), false);
    for (line, code) in (0..).zip(code_of(text).lines()) {
        for c in code.chars() {
            match c {
                '{' => open.push(has_parameters.then_some(line)),
                '}' => bodies.extend(open.pop().flatten().map(|first| first..=line)),
                _ => {}
            }
            has_parameters = c == ')' || (has_parameters && !matches!(c, ';' | '{' | '}'));
        }
    }
    bodies.extend(open.into_iter().flatten().map(|first| first..=u32::MAX));
    bodies
}

/// The same lines without comments, literals and directives.
fn code_of(text: &str) -> String {
    let text = text.replace("\r\n", "\n");
    let (mut code, mut rest) = (String::new(), text.as_str());
    while let Some(start) = rest.find(['/', '"', '\'', '#']) {
        code.push_str(&rest[..start]);
        rest = &rest[start..];
        let length = match rest.as_bytes() {
            [b'/', b'*', ..] => rest[2..].find("*/").map_or(rest.len(), |end| end + 4),
            [b'/', b'/', ..] | [b'#', ..] => length_through(rest, b'\n'),
            [b'/', ..] | [] => 1,
            [quote, ..] => length_through(rest, *quote),
        };
        code.extend(rest[..length].matches('\n'));
        rest = &rest[length..];
    }
    code + rest
}

/// Up to the next `end`, or the end of the line, that no backslash escapes.
fn length_through(text: &str, end: u8) -> usize {
    let mut is_escaped = false;
    let is_end = |byte: u8| {
        let was_escaped = is_escaped;
        is_escaped = byte == b'\\' && !was_escaped;
        !was_escaped && (byte == end || byte == b'\n')
    };
    text.bytes().skip(1).position(is_end).map_or(text.len(), |index| index + 2)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_functions_have_bodies() {
        let others = "int f(void);\n/* f() */ struct a { int (*g)(void); };\n#define M(x) \\\r\n if (x) { }\n";
        assert_eq!(bodies(others), []);
        assert_eq!(bodies(&format!("{others}struct b {{ int f() const\n{{ g(\"}}/*\", '}}');\n}} }};")), [5..=6]);
    }
}
