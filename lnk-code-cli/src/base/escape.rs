//! Escapes untrusted text, so that it cannot drive a terminal, reorder a line, or start a line of its own.

use std::path::{Path, PathBuf};

use super::limits;

/// Unicode's line separators and bidirectional overrides, which `is_control` does not cover.
fn is_deceptive(c: char) -> bool {
    matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Drops every control character but newline and tab.
pub(crate) fn text(text: &str) -> String {
    let kept = text.chars().filter(|&c| !c.is_control() || c == '\n' || c == '\t');
    kept.map(|c| if is_deceptive(c) { char::REPLACEMENT_CHARACTER } else { c }).collect()
}

/// Like [`text`], on one line.
pub(crate) fn line(line: &str) -> String {
    text(line).replace('\n', " ")
}

/// Later lines are indented, so that none can pass for a result.
pub(crate) fn indented(lines: &str) -> String {
    text(lines).trim_end().replace('\n', "\n  ")
}

/// Replaces control characters instead of dropping them, so that columns stay right.
pub(crate) fn aligned(line: &str) -> String {
    let is_shown = |c: char| c == '\t' || !(c.is_control() || is_deceptive(c));
    line.chars().map(|c| if is_shown(c) { c } else { char::REPLACEMENT_CHARACTER }).collect()
}

/// A short line that can stand outside the fence, or in its opening tag.
pub(crate) fn label(name: &str) -> String {
    line(name).replace('"', "'").replace('<', "‹").replace('>', "›").chars().take(limits::LABEL_CHARS).collect()
}

/// Whether a diff can be shown with every byte as it is.
pub(crate) fn is_printable(diff: &str) -> bool {
    diff.chars().all(|c| !c.is_control() || matches!(c, '\t' | '\n' | '\r' | '\x0c'))
}

/// A path that can start a line. One that could be misread is quoted, with escapes.
pub(crate) fn path(path: impl AsRef<Path>) -> String {
    let path = path.as_ref();
    let shortened = with_tilde(path);
    let name = shortened.as_deref().unwrap_or(path).to_string_lossy();
    let needs_quotes = |c: char| c.is_control() || is_deceptive(c) || matches!(c, ':' | '"' | '<');
    if name.contains(needs_quotes) || name.starts_with(char::is_whitespace) {
        format!("{name:?}")
    } else {
        name.into_owned()
    }
}

/// `~/rest` for a path in the home folder, unless that folder is `/`.
fn with_tilde(path: &Path) -> Option<PathBuf> {
    if !path.is_absolute() {
        return None;
    }
    let home = std::env::home_dir().filter(|home| home.parent().is_some())?;
    Some(Path::new("~").join(path.strip_prefix(home).ok()?))
}

/// At most `bytes` bytes, ending in `…` if some were cut.
pub(crate) fn clip(text: &str, bytes: usize) -> String {
    if text.len() <= bytes {
        return text.to_owned();
    }
    let end = (0..=bytes.saturating_sub('…'.len_utf8())).rfind(|&end| text.is_char_boundary(end)).unwrap_or(0);
    format!("{}…", &text[..end])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_cannot_start_a_line_or_drive_a_terminal() {
        assert_eq!(indented("a\r\nb.rs:1:1: error\x1b[2J\u{9b}\u{2028}\tc\n"), "a\n  b.rs:1:1: error[2J\u{fffd}\tc");
    }

    #[test]
    fn only_a_path_that_could_be_misread_is_quoted() {
        assert_eq!(path("app/[id]/é #1.ts"), "app/[id]/é #1.ts");
        assert_eq!(path("a.rs:1:1: error: b\n.rs"), r#""a.rs:1:1: error: b\n.rs""#);
    }

    #[test]
    fn clipping_counts_bytes_and_keeps_characters_whole() {
        assert_eq!(clip("äöü", 6), "äöü");
        assert_eq!(clip("äöüx", 6), "ä…");
    }
}
