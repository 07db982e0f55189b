//! Any edits to any text are refused, or give a diff that turns the old text into the new, byte for byte.
#![no_main]

use lnk_code_core::fuzzing::edit;
use serde_json::json;

libfuzzer_sys::fuzz_target!(|input: (u8, Vec<([u8; 4], &str)>, &str)| {
    let (way_to_count, edits, old) = input;
    let position = |line: u8, unit: u8| json!({"line": line % 32, "character": unit});
    let edits = edits.iter().map(
        |&([a, b, c, d], text)| json!({"range": {"start": position(a, b), "end": position(c, d)}, "newText": text}),
    );
    let edits: Vec<_> = edits.collect();
    let Some((new, diff)) = edit(old, &edits, way_to_count) else {
        return assert!(edits.len() > 1, "one edit overlaps");
    };
    assert!(!edits.is_empty() || new == old);
    assert_eq!(apply(old, &diff), new, "{diff}");
});

/// As strict as `git apply`: every count and every line of context must be right.
fn apply(old: &str, diff: &str) -> String {
    let old: Vec<&str> = old.split_inclusive('\n').collect();
    let (mut new, mut done) = (Vec::new(), 0);
    let mut lines = diff.split_inclusive('\n').skip(2).peekable();
    while let Some(header) = lines.next() {
        let [from, to] = [1, 2].map(|word| {
            let range = &header.split(' ').nth(word).unwrap()[1..];
            let (first, count) = range.split_once(',').unwrap_or((range, "1"));
            let (first, count): (usize, usize) = (first.parse().unwrap(), count.parse().unwrap());
            let start = if count == 0 { first } else { first - 1 };
            start..start + count
        });
        new.extend(&old[done..from.start]);
        done = from.start;
        assert_eq!(new.len(), to.start);
        while let Some(line) = lines.next_if(|line| !line.starts_with('@')) {
            let is_unended = lines.next_if(|next| next.starts_with('\\')).is_some();
            let text = &line[1..line.len() - usize::from(is_unended)];
            if !line.starts_with('+') {
                assert_eq!(old[done], text);
                done += 1;
            }
            if !line.starts_with('-') {
                new.push(text);
            }
        }
        assert_eq!((done, new.len()), (from.end, to.end));
    }
    new.concat() + &old[done..].concat()
}
