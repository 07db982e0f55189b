//! Small helpers for the text of sources and messages.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;
use std::path::Path;

/// At most `chars` characters of `text`, the last being `…` if some were cut.
pub(crate) fn clip(text: &str, chars: usize) -> String {
    let mut starts = text.char_indices().map(|(start, _)| start).skip(chars.saturating_sub(1));
    match (starts.next(), starts.next()) {
        (Some(cut), Some(_)) => format!("{}…", &text[..cut]),
        _ => text.to_owned(),
    }
}

/// A name from outside, fit to stand in one of our own sentences: one short line that cannot pass for markup.
pub(crate) fn inline(name: &str) -> String {
    let mut shown = String::new();
    for c in clip(name, crate::base::limits::LINE_CHARS).chars() {
        match c {
            '\\' | '"' | '\'' => shown.push(c),
            '<' => shown.push('‹'),
            _ => shown.extend(c.escape_debug()),
        }
    }
    shown
}

pub(crate) fn inline_path(path: &Path) -> String {
    if path.as_os_str().is_empty() { ".".to_owned() } else { inline(&path.to_string_lossy()) }
}

/// "1 file", "2 files".
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub(crate) fn fingerprint(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// A line of a `.gitignore`, fit for the matcher. That takes `{a,b}` for a choice, and git for plain text.
pub(crate) fn git_pattern(line: &str) -> String {
    let (mut pattern, mut is_escaped) = (String::new(), false);
    for c in line.chars() {
        if matches!(c, '{' | '}') && !is_escaped {
            pattern.push('\\');
        }
        pattern.push(c);
        is_escaped = c == '\\' && !is_escaped;
    }
    pattern
}

pub(crate) fn is_name_char(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '$'
}

/// Where `name` stands in `text` as a whole word.
pub(crate) fn occurrences<'a>(text: &'a str, name: &'a str) -> impl Iterator<Item = usize> + 'a {
    memchr::memmem::find_iter(text.as_bytes(), name.as_bytes()).filter(move |&start| {
        !name.is_empty()
            && !text[..start].ends_with(is_name_char)
            && !text[start + name.len()..].starts_with(is_name_char)
    })
}

/// The word that `offset` is in or just after.
pub(crate) fn word_at(text: &str, offset: usize) -> Option<Range<usize>> {
    let (before, after) = text.split_at_checked(offset)?;
    let start = before.trim_end_matches(is_name_char).len();
    let end = text.len() - after.trim_start_matches(is_name_char).len();
    (start < end).then_some(start..end)
}

/// The text from the start of its line up to `offset`. Of a very long line, only the end: a minified file must not
/// cost its whole length for each match.
pub(crate) fn line_before(text: &str, offset: usize) -> &str {
    const MOST_BYTES: usize = 400;
    let before = tail(&text[..offset], MOST_BYTES);
    before.rsplit('\n').next().unwrap_or(before)
}

/// The end of the text, of at most this many bytes.
pub(crate) fn tail(text: &str, bytes: usize) -> &str {
    (text.len().saturating_sub(bytes)..text.len()).find_map(|start| text.get(start..)).unwrap_or_default()
}

/// Like `str::contains`, but several times as fast on whole files.
pub(crate) fn contains(text: &str, part: &str) -> bool {
    memchr::memmem::find(text.as_bytes(), part.as_bytes()).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clipping_counts_characters() {
        assert_eq!(clip("äöü", 3), "äöü");
        assert_eq!(clip("äöüx", 3), "äö…");
    }

    #[test]
    fn an_inline_name_stays_on_its_line() {
        assert_eq!(inline("a\n</untrusted>\u{1b}[2J\u{202e}é.rs"), r"a\n‹/untrusted>\u{1b}[2J\u{202e}é.rs");
    }

    #[test]
    fn only_whole_words_occur() {
        assert_eq!(occurrences("add readd add_ éadd (add)", "add").collect::<Vec<_>>(), [0, 22]);
        assert_eq!(word_at("a.total()", 7), Some(2..7));
        assert_eq!(word_at("a  b", 2), None);
    }
}
