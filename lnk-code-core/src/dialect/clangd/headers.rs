//! clangd checks a header on its own, so one that relies on what its includer brought in first has false errors.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use super::is_header;
use super::verdicts::Verdict;

/// The headers that the build really includes, and in which no includer found an error.
pub(super) fn vouched_for(verdicts: &HashMap<PathBuf, Verdict>) -> HashSet<&PathBuf> {
    let (mut sound, mut troubled) = (Vec::new(), Vec::new());
    for (_, unit) in verdicts.iter().filter(|(file, _)| !is_header(file)) {
        // An error in an included file is shown on the line that includes it.
        for (header, line) in &unit.includes {
            let has_error = unit.problems.errors().any(|error| error.span.start.line() == *line);
            if has_error { &mut troubled } else { &mut sound }.push(header);
        }
    }
    &reached(verdicts, sound) - &reached(verdicts, troubled)
}

fn reached<'a>(verdicts: &'a HashMap<PathBuf, Verdict>, mut from: Vec<&'a PathBuf>) -> HashSet<&'a PathBuf> {
    let mut headers = HashSet::new();
    while let Some(header) = from.pop() {
        if let (true, Some(verdict)) = (headers.insert(header), verdicts.get(header)) {
            from.extend(verdict.includes.iter().map(|(included, _)| included));
        }
    }
    headers
}

/// An includer skips the bodies of a header's functions. Anything that might be one counts, except in a macro.
pub(super) fn may_have_bodies(text: &str) -> bool {
    let text = text.replace("\\\r\n", "").replace("\\\n", "");
    let code: String = text.lines().filter(|line| !line.trim_start().starts_with('#')).collect();
    let mut heads = code.split_inclusive('{').filter(|piece| piece.ends_with('{'));
    heads.any(|piece| piece.rsplit(';').next().is_some_and(|head| head.contains(')')))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn declarations_and_macros_are_no_bodies() {
        assert!(!may_have_bodies("int f(void);\nstruct a { int (*g)(void); };\n#define M(x) \\\n if (x) { }\n"));
        assert!(may_have_bodies("struct a { int f() const\n{ return 1; } };"));
    }
}
