//! Makes another program's output safe to put in a message: one line, with no control characters.

/// One line with no control or direction-changing characters, cut to `limit` characters.
pub fn one_line(text: &str, limit: usize) -> String {
    let words = text.split(|c: char| c.is_whitespace() || is_invisible(c)).filter(|word| !word.is_empty());
    let line = words.collect::<Vec<_>>().join(" ");
    match line.char_indices().nth(limit) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line,
    }
}

/// The end of a program's output as one line: that is where it says why it failed.
pub fn output_tail(output: &str) -> String {
    let start = output.char_indices().rev().nth(600).map_or(0, |(index, _)| index);
    one_line(&output[start..], usize::MAX)
}

fn is_invisible(c: char) -> bool {
    c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_and_line_breaks_become_spaces() {
        assert_eq!(one_line("a\x1b[2Jb\r\n c\u{202e}d", 80), "a [2Jb c d");
    }

    #[test]
    fn a_long_line_is_cut_between_characters() {
        assert_eq!(one_line("ééé", 2), "éé…");
    }
}
