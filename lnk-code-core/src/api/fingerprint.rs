//! Tells whether a problem is one that was seen before, wherever it has moved.

use std::collections::HashMap;

use super::results::{Diagnostic, Severity};
use crate::base::text::fingerprint;

/// What identifies a problem when its position does not.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Fingerprint {
    pub(crate) severity: Severity,
    /// Its code and message.
    pub(crate) kind: u64,
    /// The text of its line, which tells two copies apart.
    pub(crate) line: u64,
    pub(crate) neighbours: [u64; 2],
}

impl Fingerprint {
    pub(crate) fn of(found: &Diagnostic) -> Fingerprint {
        // A problem in a notebook begins with its cell and its line there.
        let in_cell = found.message.strip_prefix("cell ").and_then(|rest| rest.split_once(": "));
        let message = in_cell.map_or(&*found.message, |(_, message)| message);
        // A message may cite a position, as in "also declared at a.txt:3:6" or "on line 3", which moves with the code.
        let parts = message.split(':').flat_map(|part| part.split("line "));
        let without_positions: Vec<&str> =
            parts.map(|part| part.trim_start_matches(|c: char| c.is_ascii_digit())).collect();
        Fingerprint {
            severity: found.severity,
            kind: fingerprint((found.severity, &found.code, without_positions)),
            line: fingerprint(found.text.as_deref().map(str::trim)),
            neighbours: found.neighbours,
        }
    }
}

/// Pairs old problems with present ones, clearing `is_new` for each that finds its match. Returns the old ones left over.
/// Copies on a line with the same text are paired first, so that the added copy is the one that shows as new. On a line
/// with other text it must have kept a neighbour, or fixing one error would hide a new one with the same words.
pub(crate) fn pair_off(old: Vec<Fingerprint>, present: &[Fingerprint], is_new: &mut [bool]) -> Vec<Fingerprint> {
    let left_over = pair_off_same_lines(old, present, is_new);
    let left_over = pair_off_by(left_over, present, is_new, |mark| (mark.kind, mark.neighbours[0]));
    pair_off_by(left_over, present, is_new, |mark| (mark.kind, mark.neighbours[1]))
}

/// Like [`pair_off`], but the line's text must be the same too.
pub(crate) fn pair_off_same_lines(
    old: Vec<Fingerprint>,
    present: &[Fingerprint],
    is_new: &mut [bool],
) -> Vec<Fingerprint> {
    pair_off_by(old, present, is_new, |mark| (mark.kind, mark.line))
}

fn pair_off_by(
    old: Vec<Fingerprint>,
    present: &[Fingerprint],
    is_new: &mut [bool],
    key: fn(&Fingerprint) -> (u64, u64),
) -> Vec<Fingerprint> {
    if !is_new.contains(&true) {
        return old;
    }
    let mut unpaired: HashMap<_, Vec<Fingerprint>> = HashMap::new();
    for mark in old {
        unpaired.entry(key(&mark)).or_default().push(mark);
    }
    for (mark, is_new) in present.iter().zip(is_new.iter_mut()).filter(|(_, is_new)| **is_new) {
        *is_new = unpaired.get_mut(&key(mark)).and_then(Vec::pop).is_none();
    }
    unpaired.into_values().flatten().collect()
}
