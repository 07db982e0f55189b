//! Qualified names, as callers and servers spell them in any language.

use std::ops::Range;
use std::path::Path;

use crate::language::{extension, file_name, known_language};
use crate::text::{is_name_char, occurrences};

/// Splits `Parser<T>::new()`, `(*Cart).Total`, `pkg/path.Func` or `<Parser as Default>::default` into plain names.
pub(super) fn split(qualified: &str) -> Vec<String> {
    let qualified = qualified.trim();
    if let Some(at) =
        occurrences(qualified, "operator").find(|at| !qualified[at + "operator".len()..].starts_with(['.', ':']))
    {
        return split(&qualified[..at]).into_iter().chain([qualified[at..].to_owned()]).collect();
    }
    let cast = qualified
        .strip_prefix('<')
        .and_then(|rest| rest.rsplit_once(">::"))
        .and_then(|(cast, item)| Some((cast.split_once(" as ")?, item)));
    if let Some(((owner, interface), item)) = cast {
        return split(interface).pop().into_iter().chain(split(owner)).chain(split(item)).collect();
    }
    let mut plain = String::new();
    let mut depth = 0_usize;
    for c in qualified.replace("->", ".").chars() {
        match c {
            // A parenthesis that follows a name holds parameters. One that does not holds a receiver.
            '(' if depth == 0 && !plain.ends_with(is_name_char) => {}
            '#' if depth == 0 && plain.ends_with(is_name_char) && plain.rsplit([':', '.']).next() != Some("r") => {
                plain.push('.')
            }
            '<' | '[' | '(' => depth += 1,
            '>' | ']' | ')' => depth = depth.saturating_sub(1),
            _ if depth == 0 => plain.push(c),
            _ => {}
        }
    }
    let parts = plain.split([':', '.', '/']).filter_map(|part| part.split_whitespace().next_back());
    let parts = parts.map(|part| part.trim_start_matches(['*', '&']).trim_start_matches("r#").trim_end_matches('!'));
    parts.filter(|part| !part.is_empty()).map(str::to_owned).collect()
}

/// Whether it is the name of one of C++'s operators.
pub(super) fn is_operator(name: &str) -> bool {
    name.strip_prefix("operator").is_some_and(|rest| rest.starts_with(|c| !is_name_char(c)))
}

/// Whether all that is on the line up to the end of `lead` are words that start a declaration, in some language.
pub(super) fn is_lead_in(lead: &str) -> bool {
    const KEYWORDS: &str = "abstract async class const crate declare def default enum export extern final fn func \
        function inline interface let mod namespace override private protected pub public readonly static struct \
        super trait type union unsafe var virtual void";
    let mut words = lead.split([' ', '\t', '(', ')']).filter(|word| !word.is_empty());
    words.all(|word| KEYWORDS.split(' ').any(|keyword| keyword == word))
}

/// Whether the offset seems to be in a comment or a string, judging by little more than its line.
pub(super) fn is_prose(file: &Path, text: &str, offset: usize) -> bool {
    let before = &text[..offset];
    let line = before.rsplit('\n').next().unwrap_or_default().trim_start();
    let is_quoted = line.replace("\\\"", "").replace("'\"'", "").matches('"').count() % 2 == 1;
    if known_language(file) == Some("python") {
        return is_quoted
            || line.starts_with('#')
            || line.contains(" # ")
            || memchr::memmem::find_iter(before.as_bytes(), "\"\"\"").count() % 2 == 1;
    }
    let is_in_block = (line.starts_with('*') || line.contains("/*")) && before.rfind("/*") > before.rfind("*/");
    // In Rust, only a string goes on after a backslash.
    let is_continued =
        extension(file) == "rs" && before.rsplit('\n').nth(1).is_some_and(|above| above.trim_end().ends_with('\\'));
    is_quoted || is_continued || is_in_block || line.starts_with("//") || line.contains(" //")
}

/// Whether the name at `offset` may be declared there, as far as the text can tell.
pub(super) fn may_declare(file: &Path, text: &str, offset: usize, name: &str) -> bool {
    let before = &text[..offset];
    let line = before.rsplit('\n').next().unwrap_or_default().trim_start();
    let is_assigned = text[offset + name.len()..].trim_start().starts_with(['=', ':']);
    let is_use = (before.ends_with('.') && !before.ends_with("..") && !is_assigned)
        || ["//", "* ", "import ", "from ", "use "].iter().any(|start| line.starts_with(start));
    !is_use || !matches!(known_language(file), Some("rust" | "go" | "python" | "typescript"))
}

/// The names by which a file's path qualifies what it declares.
pub(super) fn modules(relative: &Path) -> Vec<String> {
    let folders = relative.parent().into_iter().flatten().map(|folder| folder.to_string_lossy().replace('-', "_"));
    let stem = file_name(relative).split('.').next().unwrap_or_default();
    let is_folder_itself =
        matches!(stem, "mod" | "lib" | "__init__" | "index") || matches!(extension(relative), "go" | "java");
    folders.filter(|folder| folder != "src").chain((!is_folder_itself).then(|| stem.replace('-', "_"))).collect()
}

/// Where `name` is declared within `extent`, past the comments, attributes and decorators that lead up to it.
/// For servers that do not say where a declaration's name is.
pub(super) fn own_position(text: &str, extent: Range<usize>, name: &str) -> Option<usize> {
    let start = extent.start;
    let declaration = text.get(start..extent.end.max(start + name.len()).min(text.len()))?;
    let is_code = |&at: &usize| {
        let before = &declaration[..at];
        let line = before.rsplit('\n').next().unwrap_or_default().trim_start();
        let is_open = |open: &str, close: &str| before.rfind(open) > before.rfind(close);
        let is_marked = line.starts_with(['#', '@']) && !line.starts_with("#define");
        let is_past_mark =
            line.matches(['(', '[']).count() == line.matches([')', ']']).count() && line.contains([')', ']']);
        let is_quoted = line.matches(['"', '\'']).count() % 2 == 1 && !line.contains("<'") && !line.contains("&'");
        !(line.contains("//")
            || is_open("/*", "*/")
            || is_quoted
            || (is_marked && (line.starts_with("# ") || !is_past_mark)))
    };
    let found = occurrences(declaration, name).find(is_code).or_else(|| occurrences(declaration, name).next());
    found.map(|at| start + at)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_splits_into_plain_names() {
        for (spelling, parts) in [
            ("Parser::<Vec<T>>::new()", "Parser new"),
            ("(*Cart[T]).Total", "Cart Total"),
            ("example.com/shop.Func", "example com shop Func"),
            ("<a::Parser as fmt::Display>::fmt", "Display a Parser fmt"),
            ("add(int, java.util.List<X>)", "add"),
            ("ns::Widget::operator<", "ns Widget operator<"),
            ("&'a mut Parser", "Parser"),
            ("Box.#secret", "Box #secret"),
            ("Box#open", "Box open"),
            ("a::r#match", "a match"),
            ("vec!", "vec"),
        ] {
            assert_eq!(split(spelling).join(" "), parts);
        }
    }

    #[test]
    fn comments_and_strings_are_prose() {
        for (lead, expected) in
            [("f(); // ", true), ("f(\"a \\\n  b ", true), ("/*\n * ", true), ("f('\"', \"a\", ", false)]
        {
            assert_eq!(is_prose(Path::new("a.rs"), lead, lead.len()), expected, "{lead}");
        }
    }

    #[test]
    fn a_name_is_found_past_whatever_else_spells_it() {
        for lead in
            ["// add\n", "/* add\n add */ ", "# add (x)\n", "@add\n", "@wraps(\"add\") ", "#[doc(alias = \"add\")] "]
        {
            let text = format!("{lead}fn add() {{ add() }}");
            assert_eq!(own_position(&text, 0..text.len(), "add"), Some(lead.len() + 3), "{lead}");
        }
    }
}
