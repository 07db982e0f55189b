//! Any position in any text converts as plain counting says.
#![no_main]

use lnk_code_core::{LineIndex, Position, Utf16Position};

libfuzzer_sys::fuzz_target!(|input: (Vec<(u32, u32)>, &str)| {
    let (pairs, saved) = input;
    let index = LineIndex::new(saved);
    let text = saved.strip_prefix('\u{feff}').unwrap_or(saved).replace("\r\n", "\n");
    let lines: Vec<&str> = text.split(['\n', '\r']).collect();
    let units = |line: &str, chars: usize| line.chars().take(chars).map(char::len_utf16).sum::<usize>();
    let near = pairs.iter().map(|(row, column)| (row % 8, column % 1024));
    for (row, column) in near.chain(pairs.iter().copied()) {
        let line = lines.get(row as usize);
        if let Ok(position) = Position::new(row.wrapping_add(1), column.wrapping_add(1)) {
            let expected = line.filter(|line| column as usize <= line.chars().count());
            let expected = expected.map(|line| Utf16Position::new(row, units(line, column as usize) as u32));
            assert_eq!(index.to_utf16(position).ok(), expected);
        }
        // What is past the end of a line or of the text is that end, and half a character is its start.
        let most = if line.is_some() { column as usize } else { usize::MAX };
        let last = (row as usize).min(lines.len() - 1);
        let mut used = 0;
        let fits = |c: &char| {
            used += c.len_utf16();
            used <= most
        };
        let chars = lines[last].chars().take_while(fits).count();
        let expected = Position::new(last as u32 + 1, chars as u32 + 1).unwrap();
        assert_eq!(index.from_utf16(Utf16Position::new(row, column)), expected);
    }
});
