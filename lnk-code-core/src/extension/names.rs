//! Qualified names, in the forms that many languages share. A language's own forms are in its `special_name`.

use crate::base::text::is_name_char;

/// Splits `Parser<T>::new()`, `(*Cart).Total` or `pkg/path.Func` into plain names.
pub(crate) fn split(qualified: &str) -> Vec<String> {
    let mut plain = String::new();
    let mut depth = 0_usize;
    for c in qualified.trim().replace("->", ".").chars() {
        match c {
            // A parenthesis that follows a name holds parameters. One that does not holds a receiver.
            '(' if depth == 0 && !plain.ends_with(is_name_char) => {}
            '#' if depth == 0 && plain.ends_with(is_name_char) => plain.push('.'),
            '<' | '[' | '(' => depth += 1,
            '>' | ']' | ')' => depth = depth.saturating_sub(1),
            _ if depth == 0 => plain.push(c),
            _ => {}
        }
    }
    let parts = plain.split([':', '.', '/']).filter_map(|part| part.split_whitespace().next_back());
    let parts = parts.map(|part| part.trim_start_matches(['*', '&']).trim_end_matches('!'));
    parts.filter(|part| !part.is_empty()).map(str::to_owned).collect()
}
