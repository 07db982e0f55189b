//! Where rust-analyzer finds no uses: under a `cfg` that is off, in a macro's body, and in a call that it cannot expand.

use memchr::memmem;

use crate::base::text::{contains, is_name_char};
use crate::extension::{InactiveCode, Outline};

pub(super) struct CfgsAndMacros;

impl InactiveCode for CfgsAndMacros {
    fn may_be_in_file(&self, text: &str) -> bool {
        has_cfg(text) || text.contains('!')
    }

    fn may_be_at(&self, text: &str, outline: &Outline, offset: usize) -> bool {
        // Each item is searched from the end of the one before it, so that its attributes count and no other's.
        let lead = |end: usize| {
            let earlier = outline.declarations.iter().filter(|other| other.extent.end <= end && !other.is_local);
            &text[earlier.map(|other| other.extent.end).max().unwrap_or(0)..end]
        };
        let around = outline.declarations.iter().filter(|item| item.extent.contains(&offset) && item.at < offset);
        let mut leads = around.map(|item| lead(item.at)).chain([lead(offset)]);
        contains(&text[..offset], "#![cfg(") || leads.any(|lead| has_cfg(lead) || contains(lead, "macro_rules!"))
    }

    fn macro_call_at<'t>(&self, text: &'t str, outline: &Outline, offset: usize) -> Option<&'t str> {
        let start = outline.within(offset).map_or(0, |item| item.extent.start);
        let mut closed = 0_usize;
        for (at, bracket) in text[start..offset].rmatch_indices(['(', '[', '{', ')', ']', '}']) {
            if matches!(bracket, ")" | "]" | "}") {
                closed += 1;
            } else if closed > 0 {
                closed -= 1;
            } else if let Some(lead) = text[..start + at].trim_end().strip_suffix('!')
                && lead.ends_with(is_name_char)
            {
                return Some(&lead[lead.trim_end_matches(|c| is_name_char(c) || c == ':').len()..]);
            }
        }
        None
    }
}

/// rust-analyzer turns `test` on.
fn has_cfg(code: &str) -> bool {
    memmem::find_iter(code.as_bytes(), "[cfg(").any(|at| !code[at..].starts_with("[cfg(test)"))
}
