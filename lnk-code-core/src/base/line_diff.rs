//! Which lines differ between two texts.

use imara_diff::{Algorithm, Diff, InternedInput};

pub(crate) use imara_diff::Hunk;

/// Lines count from 0. Where the search for the fewest would take long, more lines count as changed.
pub(crate) fn changed_lines(before: &[&str], after: &[&str]) -> Vec<Hunk> {
    let mut input = InternedInput::default();
    input.update_before(before.iter().copied());
    input.update_after(after.iter().copied());
    let mut diff = Diff::compute(Algorithm::Myers, &input);
    diff.postprocess_lines(&input);
    diff.hunks().collect()
}
