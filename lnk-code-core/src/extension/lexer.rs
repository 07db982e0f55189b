//! Finds a file's comments and strings, from the tokens in the table of languages.
//!
//! A name in a comment or a string is no use of it. So where the lexer is unsure, as about a string that never ends, it
//! calls the text code: that can only add a gap.

use std::ops::Range;

use serde::Deserialize;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Tokens {
    line_comment: Option<String>,
    block_comment: Option<[String; 2]>,
    /// Whether `'x'` is a character, so that a quote in one starts no string.
    characters: bool,
    /// The first that fits is taken, so longer openings come first.
    strings: Vec<StringTokens>,
    /// For a page or a template: what opens and closes each kind of code in it. The rest counts as a comment.
    code_between: Vec<[String; 2]>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct StringTokens {
    open: String,
    /// The same as `open`, unless it is given.
    close: Option<String>,
    multiline: bool,
    /// Whether a backslash escapes nothing.
    raw: bool,
    /// What starts code that runs to the matching `}`, and may hold strings of its own.
    interpolation: Option<String>,
    /// If the string follows one of these, what stands between braces in it is code.
    format_prefixes: Vec<String>,
}

impl Tokens {
    /// The comments and strings, in order.
    pub(crate) fn scan(&self, text: &str) -> Vec<Range<usize>> {
        if !self.code_between.is_empty() {
            return self.around_code(text);
        }
        let bytes = text.as_bytes();
        let mut ranges = Vec::new();
        let mut at = 0;
        while at < bytes.len() {
            let rest = &bytes[at..];
            let is_inside_word = at > 0 && bytes[at - 1].is_ascii_alphanumeric() && rest[0].is_ascii_alphanumeric();
            if is_inside_word || rest[0].is_ascii_whitespace() {
                at += 1;
            } else if let Some(length) = self.comment_length(rest).or_else(|| self.character_length(rest)) {
                ranges.push(at..at + length);
                at += length;
            } else {
                let string = self.strings.iter().find(|string| rest.starts_with(string.open.as_bytes()));
                at = string.and_then(|string| string.scan(bytes, at, &mut ranges)).unwrap_or(at + 1);
            }
        }
        ranges
    }

    pub(crate) fn starts_line_comment(&self, line: &str) -> bool {
        self.line_comment.as_ref().is_some_and(|open| line.starts_with(open.as_str()))
    }

    fn around_code(&self, text: &str) -> Vec<Range<usize>> {
        let mut code = Vec::new();
        for [open, close] in &self.code_between {
            let mut end = 0;
            while let Some(start) = text[end..].find(open.as_str()).map(|at| end + at + open.len()) {
                end = text[start..].find(close.as_str()).map_or(text.len(), |at| start + at);
                code.push(start..end);
            }
        }
        code.sort_by_key(|range| range.start);
        let (mut prose, mut done) = (Vec::new(), 0);
        for range in code {
            prose.extend((done < range.start).then_some(done..range.start));
            done = done.max(range.end);
        }
        prose.push(done..text.len());
        prose
    }

    fn comment_length(&self, rest: &[u8]) -> Option<usize> {
        // A block comment may begin as a line comment does.
        if let Some([open, close]) = &self.block_comment
            && let Some(inside) = rest.strip_prefix(open.as_bytes())
        {
            return Some(open.len() + memchr::memmem::find(inside, close.as_bytes())? + close.len());
        }
        let is_line_comment = rest.starts_with(self.line_comment.as_ref()?.as_bytes());
        is_line_comment.then(|| memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len()))
    }

    /// Only a character that could be mistaken for the start of something needs to be seen.
    fn character_length(&self, rest: &[u8]) -> Option<usize> {
        match rest {
            [b'\'', b'\\', _, b'\'', ..] if self.characters => Some(4),
            [b'\'', _, b'\'', ..] if self.characters => Some(3),
            _ => None,
        }
    }
}

impl StringTokens {
    /// Adds the pieces of the string that opens at `start`, and gives its end. `None` if it never ends.
    fn scan(&self, bytes: &[u8], start: usize, ranges: &mut Vec<Range<usize>>) -> Option<usize> {
        let close = self.close.as_ref().unwrap_or(&self.open).as_bytes();
        let is_format = self.format_prefixes.iter().any(|prefix| bytes[..start].ends_with(prefix.as_bytes()));
        let mut pieces = Vec::new();
        // `None` between the braces of a format.
        let mut piece_start = Some(start);
        let mut at = start + self.open.len();
        loop {
            let rest = bytes.get(at..)?;
            if rest.starts_with(close) {
                pieces.push(piece_start.unwrap_or(at)..at + close.len());
                ranges.append(&mut pieces);
                return Some(at + close.len());
            }
            if self.interpolation.as_ref().is_some_and(|open| rest.starts_with(open.as_bytes())) {
                pieces.extend(piece_start.map(|start| start..at));
                at += through_matching_brace(rest)?;
                piece_start = Some(at);
                continue;
            }
            match rest.first()? {
                b'\\' if !self.raw => at += 1,
                b'\n' if !self.multiline => return None,
                b'{' if is_format => pieces.extend(piece_start.take().map(|start| start..at)),
                b'}' if is_format && piece_start.is_none() => piece_start = Some(at),
                _ => {}
            }
            at += 1;
        }
    }
}

fn through_matching_brace(code: &[u8]) -> Option<usize> {
    let mut depth = 0_usize;
    for at in memchr::memchr2_iter(b'{', b'}', code) {
        depth = if code[at] == b'{' { depth + 1 } else { depth.checked_sub(1)? };
        if depth == 0 {
            return Some(at + 1);
        }
    }
    None
}
