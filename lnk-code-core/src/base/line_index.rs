//! Positions as people count them, positions as servers count them, and the way between.

use std::fmt;
use std::ops::Range;

use crate::base::error::{Error, ErrorKind, Result};
use crate::base::text::counted;

/// A place in a text as an editor shows it: line and character from 1, in Unicode scalar values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Position {
    line: u32,
    character: u32,
}

impl Position {
    /// Refuses a zero, since both count from 1.
    pub fn new(line: u32, character: u32) -> Result<Position> {
        if line == 0 || character == 0 {
            return Err(invalid(format!("{line}:{character} is no position: lines and characters count from 1")));
        }
        Ok(Position { line, character })
    }

    /// The best reading of a server's position in a file whose text is not at hand.
    pub(crate) fn unconverted(position: Utf16Position) -> Position {
        Position { line: position.line.saturating_add(1), character: position.unit.saturating_add(1) }
    }

    /// The line, from 1.
    pub fn line(self) -> u32 {
        self.line
    }

    /// The character in its line, from 1.
    pub fn character(self) -> u32 {
        self.character
    }
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.line, self.character)
    }
}

/// A place in a text as a language server counts it: line and UTF-16 code unit, from 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Utf16Position {
    line: u32,
    unit: u32,
}

impl Utf16Position {
    /// Both count from 0.
    pub fn new(line: u32, unit: u32) -> Utf16Position {
        Utf16Position { line, unit }
    }

    /// The line, from 0.
    pub fn line(self) -> u32 {
        self.line
    }

    /// The UTF-16 code unit in its line, from 0.
    pub fn unit(self) -> u32 {
        self.unit
    }
}

/// What ends a line. Editors follow the protocol; some servers do not.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum LineBreaks {
    /// `\n`, `\r\n` and a lone `\r`.
    #[default]
    Protocol,
    /// `\n` and `\r\n`.
    LineFeed,
    /// The protocol's, with U+2028 and U+2029.
    WithSeparators,
}

/// How much text there is before some offset, in each unit.
#[derive(Clone, Copy, Debug, Default)]
struct Count {
    bytes: usize,
    chars: usize,
    units: usize,
}

impl Count {
    fn after(self, c: char) -> Count {
        Count { bytes: self.bytes + c.len_utf8(), chars: self.chars + 1, units: self.units + c.len_utf16() }
    }
}

/// Counts are kept this many characters apart, so that a conversion is quick on a line of any length.
const STRIDE: usize = 256;

/// A text with its lines found, for converting positions. A leading byte order mark is not part of the text.
///
/// ```
/// # use lnk_code_core::{LineIndex, Position, Utf16Position};
/// let index = LineIndex::new("let 🦀 = x;");
/// assert_eq!(index.to_utf16(Position::new(1, 9)?)?, Utf16Position::new(0, 9));
/// assert_eq!(index.from_utf16(Utf16Position::new(0, 9)), Position::new(1, 9)?);
/// # Ok::<(), lnk_code_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct LineIndex {
    text: String,
    starts: Vec<usize>,
    /// Empty for ASCII text, where the three units agree.
    counts: Vec<Count>,
    /// Whether it has the line breaks on which servers disagree: a `\r` alone, and U+2028 or U+2029.
    has_lone_return: bool,
    has_separator: bool,
}

impl LineIndex {
    /// Lines end at `\n`, `\r\n` or `\r`.
    pub fn new(text: impl Into<String>) -> LineIndex {
        let mut text = text.into();
        if text.starts_with('\u{feff}') {
            text.remove(0);
        }
        LineIndex::with_breaks(text, LineBreaks::Protocol)
    }

    pub(crate) fn with_breaks(text: String, breaks: LineBreaks) -> LineIndex {
        let bytes = text.as_bytes();
        let ends_line = |at: usize| match bytes[at] {
            b'\n' => true,
            _ => breaks != LineBreaks::LineFeed && bytes.get(at + 1) != Some(&b'\n'),
        };
        let mut starts = vec![0];
        starts.extend(memchr::memchr2_iter(b'\n', b'\r', bytes).filter(|&at| ends_line(at)).map(|at| at + 1));
        let has_lone_return = memchr::memchr_iter(b'\r', bytes).any(|at| bytes.get(at + 1) != Some(&b'\n'));
        let (mut counts, mut has_separator) = (Vec::new(), false);
        if !text.is_ascii() {
            let mut count = Count::default();
            for c in text.chars() {
                if count.chars % STRIDE == 0 {
                    counts.push(count);
                }
                count = count.after(c);
                if matches!(c, '\u{2028}' | '\u{2029}') {
                    has_separator = true;
                    if breaks == LineBreaks::WithSeparators {
                        starts.push(count.bytes);
                    }
                }
            }
            starts.sort_unstable();
        }
        LineIndex { text, starts, counts, has_lone_return, has_separator }
    }

    /// The same text as a server with these line breaks counts it, if that differs.
    pub(crate) fn recounted(&self, breaks: LineBreaks) -> Option<LineIndex> {
        let differs = match breaks {
            LineBreaks::Protocol => false,
            LineBreaks::LineFeed => self.has_lone_return,
            LineBreaks::WithSeparators => self.has_separator,
        };
        differs.then(|| LineIndex::with_breaks(self.text.clone(), breaks))
    }

    /// Converts to a server's position. One past the end of a line is allowed; more is an error.
    pub fn to_utf16(&self, position: Position) -> Result<Utf16Position> {
        Ok(self.utf16_at(self.offset(position)?))
    }

    /// Converts a server's position. One past the end of its line, or of the text, means that end.
    pub fn from_utf16(&self, position: Utf16Position) -> Position {
        self.position_at(self.utf16_offset(position))
    }

    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    /// How many lines there are. A final line break starts none.
    pub(crate) fn line_count(&self) -> usize {
        self.starts.len() - usize::from(self.starts.len() > 1 && self.starts.last() == Some(&self.text.len()))
    }

    /// The bytes of a line, from 1, without its break.
    pub(crate) fn line_range(&self, line: u32) -> Result<Range<usize>> {
        (line as usize).checked_sub(1).and_then(|row| self.row(row)).ok_or_else(|| {
            let lines = counted(self.line_count(), "line");
            invalid(format!("there is no line {line}: the file has {lines}, counted from 1"))
        })
    }

    pub(crate) fn line(&self, line: u32) -> Option<&str> {
        Some(&self.text[self.row((line as usize).checked_sub(1)?)?])
    }

    pub(crate) fn offset(&self, position: Position) -> Result<usize> {
        let line = self.line_range(position.line)?;
        let (start, end) = (self.count_at(line.start), self.count_at(line.end));
        let wanted = start.chars + position.character as usize - 1;
        if wanted > end.chars {
            let length = end.chars - start.chars;
            return Err(invalid(format!(
                "line {} has {}, so the character must be from 1 to {}",
                position.line,
                counted(length, "character"),
                length + 1
            )));
        }
        Ok(self.seek(wanted, |count| count.chars).bytes)
    }

    pub(crate) fn utf16_offset(&self, position: Utf16Position) -> usize {
        let Some(line) = self.row(position.line as usize) else { return self.text.len() };
        let wanted = self.count_at(line.start).units + position.unit as usize;
        self.seek(wanted, |count| count.units).bytes.min(line.end)
    }

    pub(crate) fn position_at(&self, offset: usize) -> Position {
        let (row, start, here) = self.locate(offset);
        Position { line: narrow(row + 1), character: narrow(here.chars - start.chars + 1) }
    }

    pub(crate) fn utf16_at(&self, offset: usize) -> Utf16Position {
        let (row, start, here) = self.locate(offset);
        Utf16Position { line: narrow(row), unit: narrow(here.units - start.units) }
    }

    fn row(&self, row: usize) -> Option<Range<usize>> {
        let start = *self.starts.get(row)?;
        let Some(&next) = self.starts.get(row + 1) else { return Some(start..self.text.len()) };
        let whole = &self.text[start..next];
        let line = whole.strip_suffix("\r\n").or_else(|| whole.strip_suffix(|_| true))?;
        Some(start..start + line.len())
    }

    fn locate(&self, offset: usize) -> (usize, Count, Count) {
        let row = self.starts.partition_point(|&start| start <= offset) - 1;
        (row, self.count_at(self.starts[row]), self.count_at(offset))
    }

    fn count_at(&self, offset: usize) -> Count {
        self.seek(offset, |count| count.bytes)
    }

    /// The last character boundary at which `measure` is at most `wanted`.
    fn seek(&self, wanted: usize, measure: fn(Count) -> usize) -> Count {
        let Some(nearest) = self.counts.partition_point(|&count| measure(count) <= wanted).checked_sub(1) else {
            let at = wanted.min(self.text.len());
            return Count { bytes: at, chars: at, units: at };
        };
        let mut count = self.counts[nearest];
        for c in self.text[count.bytes..].chars() {
            if measure(count.after(c)) > wanted {
                break;
            }
            count = count.after(c);
        }
        count
    }
}

fn narrow(number: usize) -> u32 {
    u32::try_from(number).unwrap_or(u32::MAX)
}

fn invalid(message: String) -> Error {
    Error::new(ErrorKind::InvalidArgument, message)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_position_of_random_texts_converts_as_plain_counting_says() {
        for seed in 0..200 {
            let mut random = fastrand::Rng::with_seed(seed);
            let alphabet: &[char] =
                if seed % 4 == 0 { &['a', '\t'] } else { &['a', '\t', 'é', '世', '🦀', '\u{2028}'] };
            let ending = random.choice(["\n", "\r\n", "\r"]).unwrap();
            let lines: Vec<Vec<char>> = (0..random.usize(1..6))
                .map(|_| (0..random.usize(0..400)).map(|_| *random.choice(alphabet).unwrap()).collect())
                .collect();
            let text = lines.iter().map(String::from_iter).collect::<Vec<_>>().join(ending);
            let index = LineIndex::new(format!("{}{text}", if random.bool() { "\u{feff}" } else { "" }));
            for (row, line) in (0..).zip(&lines) {
                for column in 0..=line.len() {
                    let position = Position::new(row + 1, narrow(column + 1)).unwrap();
                    let utf16 = Utf16Position::new(row, narrow(line[..column].iter().map(|c| c.len_utf16()).sum()));
                    assert_eq!(index.to_utf16(position).unwrap(), utf16, "seed {seed}");
                    assert_eq!(index.from_utf16(utf16), position, "seed {seed}");
                }
                assert!(index.to_utf16(Position::new(row + 1, narrow(line.len() + 2)).unwrap()).is_err());
            }
        }
    }

    #[test]
    fn a_position_past_the_end_is_an_error_that_gives_the_length() {
        let index = LineIndex::new("é🦀\r\n");
        let error = |line, character| index.to_utf16(Position::new(line, character).unwrap()).unwrap_err().to_string();
        assert_eq!(error(1, 4), "line 1 has 2 characters, so the character must be from 1 to 3");
        assert_eq!(error(3, 1), "there is no line 3: the file has 1 line, counted from 1");
    }

    #[test]
    fn a_wild_position_from_a_server_lands_on_a_character() {
        let index = LineIndex::new("a🦀b\r\nc");
        let read = |line, unit| index.from_utf16(Utf16Position::new(line, unit)).to_string();
        assert_eq!([read(0, 2), read(0, u32::MAX), read(u32::MAX, 0)], ["1:2", "1:4", "2:2"]);
    }

    #[test]
    fn servers_that_count_lines_differently_get_their_own_index() {
        let index = LineIndex::new("a\rb\u{2028}c\nd");
        let line_of_d = |breaks| index.recounted(breaks).unwrap().utf16_at(index.text().len()).line();
        assert_eq!([line_of_d(LineBreaks::LineFeed), line_of_d(LineBreaks::WithSeparators)], [1, 3]);
        assert!(LineIndex::new("a\r\nb").recounted(LineBreaks::LineFeed).is_none());
    }
}
