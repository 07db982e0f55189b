//! Problems as commands print them, by line and column, and their conversion to what a ledger holds.

use std::collections::HashMap;
use std::path::PathBuf;

use serde_json::Value;

use crate::api::Severity;
use crate::base::limits;
use crate::base::line_index::{LineBreaks, LineIndex, Utf16Position};
use crate::base::text::clip;
use crate::lsp::proto::Span;
use crate::lsp::{Problem, Problems};
use crate::vfs::Snapshot;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Reported {
    /// A full path, with no `..` in it.
    pub(crate) path: PathBuf,
    /// A line and a column, both from 1.
    pub(crate) start: (u32, u32),
    /// Just past its end.
    pub(crate) end: Option<(u32, u32)>,
    pub(crate) severity: Severity,
    pub(crate) message: String,
    pub(crate) code: Option<String>,
}

/// What a command counts as one column.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Columns {
    Bytes,
    Characters,
    Utf16,
}

/// Each file's problems, in [`Encoding::PROTOCOL`](crate::lsp::Encoding). `tool` is given as their source.
///
/// The command is taken to end a line at a line feed, and not to count a byte order mark.
pub(crate) fn by_file(
    files: &Snapshot,
    tool: &str,
    columns: Columns,
    all: Vec<Reported>,
) -> HashMap<PathBuf, Problems> {
    let mut grouped = HashMap::<PathBuf, Vec<Reported>>::new();
    for reported in all {
        grouped.entry(reported.path.clone()).or_default().push(reported);
    }
    let mut problems = HashMap::new();
    for (path, in_file) in grouped {
        let source = files.read_latest(&path).ok();
        let recounted = source.as_ref().and_then(|source| source.lines.recounted(LineBreaks::LineFeed));
        let position = |(line, column): (u32, u32)| match &source {
            Some(source) => {
                source.lines.utf16_at(offset(recounted.as_ref().unwrap_or(&source.lines), line, column, columns))
            }
            None => Utf16Position::new(line.saturating_sub(1), column.saturating_sub(1)),
        };
        let convert = |reported: Reported| Problem {
            span: Span { start: position(reported.start), end: position(reported.end.unwrap_or(reported.start)) },
            severity: reported.severity,
            message: clip(&reported.message, limits::MESSAGE_CHARS),
            source: Some(tool.to_owned()),
            code: reported.code.map_or(Value::Null, |code| clip(&code, limits::LINE_CHARS).into()),
            data: None,
        };
        problems.insert(path, in_file.into_iter().map(convert).collect());
    }
    problems
}

/// A place past the end of its line, or of the text, is taken for that end.
fn offset(lines: &LineIndex, line: u32, column: u32, columns: Columns) -> usize {
    let Ok(range) = lines.line_range(line.max(1)) else { return lines.text().len() };
    let (text, before) = (&lines.text()[range.clone()], column.saturating_sub(1));
    match columns {
        Columns::Utf16 => lines.utf16_offset(Utf16Position::new(line.saturating_sub(1), before)),
        Columns::Characters => text.char_indices().nth(before as usize).map_or(range.end, |(at, _)| range.start + at),
        Columns::Bytes => {
            let at = (0..=text.len().min(before as usize)).rfind(|&at| text.is_char_boundary(at));
            range.start + at.unwrap_or_default()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_way_to_count_columns_finds_the_same_place() {
        let lines = LineIndex::new("a\r\né🦀x\n");
        for (columns, column) in [(Columns::Bytes, 7), (Columns::Characters, 3), (Columns::Utf16, 4)] {
            assert_eq!(&lines.text()[offset(&lines, 2, column, columns)..], "x\n");
            assert_eq!(offset(&lines, 1, 99, columns), 1);
            assert_eq!(offset(&lines, 99, 0, columns), lines.text().len());
        }
    }
}
