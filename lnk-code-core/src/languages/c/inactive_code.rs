//! Where clangd finds no uses: under an `#if` that is false, and in a macro's body.

use crate::base::text::contains;
use crate::extension::{Declaration, InactiveCode, Outline};

pub(super) struct Preprocessor;

impl InactiveCode for Preprocessor {
    fn may_be_in_file(&self, text: &str) -> bool {
        ["#if", "# if", "#define"].iter().any(|sign| contains(text, sign))
    }

    /// clangd goes by the name alone there, which is enough for what is no member.
    fn is_definition_reliable(&self, symbol: Option<&Declaration>) -> bool {
        symbol.is_some_and(|symbol| symbol.scope.is_empty() && !symbol.is_local)
    }

    fn may_be_at(&self, text: &str, _: &Outline, offset: usize) -> bool {
        let before = &text[..offset];
        let mut lines = before.rsplit('\n');
        let is_directive = lines.next().is_some_and(|line| line.trim_start().starts_with('#'));
        let is_continued = lines.next().is_some_and(|line| line.trim_end().ends_with('\\'));
        if is_directive || is_continued {
            return true;
        }
        let directives: Vec<&str> =
            before.lines().filter_map(|line| Some(line.trim_start().strip_prefix('#')?.trim_start())).collect();
        let count = |word| directives.iter().filter(|directive| directive.starts_with(word)).count();
        count("if") > count("endif") + usize::from(has_include_guard(&directives))
    }
}

fn has_include_guard(directives: &[&str]) -> bool {
    let [first, second, ..] = directives else { return false };
    let tested = first.strip_prefix("ifndef").map(str::trim);
    tested.is_some() && tested == second.strip_prefix("define").map(str::trim)
}
