//! Finds a place in a Jupyter notebook's file from a cell, a line and a column.

use jsonc_parser::ast::{Object, StringLit, Value};

use crate::base::line_index::LineIndex;
use crate::extension::reported::Columns;

/// How a tool names a cell.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Cell {
    /// From 1, among all cells, as editors count.
    Number(usize),
    /// From 0, among the cells of code.
    CodeIndex(usize),
}

pub(super) struct Notebook<'a> {
    lines: &'a LineIndex,
    top: Object<'a>,
}

impl<'a> Notebook<'a> {
    pub(super) fn parse(lines: &'a LineIndex) -> Option<Notebook<'a>> {
        match jsonc_parser::parse_to_ast(lines.text(), &Default::default(), &Default::default()).ok()?.value? {
            Value::Object(top) => Some(Notebook { lines, top }),
            _ => None,
        }
    }

    /// One that does not say is taken to be.
    pub(super) fn is_python(&self) -> bool {
        let of = |table, key| self.top.get_object("metadata")?.get_object(table)?.get_string(key);
        let language = of("kernelspec", "language").or(of("language_info", "name"));
        language.is_none_or(|language| language.value.eq_ignore_ascii_case("python"))
    }

    pub(super) fn number_of(&self, cell: Cell) -> Option<usize> {
        let is_code = |cell: &Value<'_>| {
            cell.as_object().and_then(|cell| cell.get_string("cell_type")).is_some_and(|kind| kind.value == "code")
        };
        match cell {
            Cell::Number(number) => Some(number),
            Cell::CodeIndex(index) => Some((1..).zip(self.cells()).filter(|(_, cell)| is_code(cell)).nth(index)?.0),
        }
    }

    /// The line and the character in the file, from 1. A place past the end of its line or cell is taken for that end.
    pub(super) fn locate(&self, number: usize, (line, column): (u32, u32), columns: Columns) -> Option<(u32, u32)> {
        let pieces: Vec<&StringLit<'_>> =
            match &self.cells().get(number.checked_sub(1)?)?.as_object()?.get("source")?.value {
                Value::Array(pieces) => pieces.elements.iter().filter_map(Value::as_string_lit).collect(),
                whole => vec![whole.as_string_lit()?],
            };
        let mut found = pieces.last()?.range.end - 1;
        let mut here = (1, 1);
        for (offset, character) in pieces.iter().flat_map(|piece| self.characters(piece)) {
            if here >= (line, column) || (here.0 == line && character == '\n') {
                found = offset;
                break;
            }
            here = match (character, columns) {
                ('\n', _) => (here.0 + 1, 1),
                (_, Columns::Utf16) => (here.0, here.1 + character.len_utf16() as u32),
                _ => (here.0, here.1 + 1),
            };
        }
        let position = self.lines.position_at(found);
        Some((position.line(), position.character()))
    }

    fn cells(&self) -> &[Value<'a>] {
        self.top.get_array("cells").map_or(&[], |cells| &cells.elements)
    }

    /// Each character of a string's value, with the offset at which it is written.
    fn characters<'s>(&'s self, string: &'s StringLit<'_>) -> impl Iterator<Item = (usize, char)> + 's {
        let mut offset = string.range.start + 1;
        string.value.chars().map(move |character| {
            let start = offset;
            offset += match self.lines.text().as_bytes().get(start..) {
                Some([b'\\', b'u', ..]) => r"\u0000".len() * character.len_utf16(),
                Some([b'\\', ..]) => 2,
                _ => character.len_utf8(),
            };
            (start, character)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_place_in_a_cell_is_found_through_escapes_in_either_form_of_source() {
        let lines = LineIndex::new(
            r#"{"cells": [{"cell_type": "markdown", "source": []},
               {"cell_type": "code", "source": ["a\n",
               "\"\ud83e\udd80é\"; here"]},
               {"cell_type": "code", "source": "b\n\tthere"}]}"#,
        );
        let notebook = Notebook::parse(&lines).unwrap();
        let text_at = |cell, place, columns| {
            let (line, column) = notebook.locate(notebook.number_of(cell).unwrap(), place, columns).unwrap();
            lines.line(line).unwrap().chars().skip(column as usize - 1).take(4).collect::<String>()
        };
        assert_eq!(text_at(Cell::Number(2), (2, 7), Columns::Characters), "here");
        assert_eq!(text_at(Cell::CodeIndex(0), (2, 8), Columns::Utf16), "here");
        assert_eq!(text_at(Cell::CodeIndex(1), (2, 2), Columns::Characters), "ther");
        assert_eq!(text_at(Cell::Number(3), (1, 9), Columns::Characters), r"\n\t");
    }
}
