//! The text of a hook. It reaches the model with more authority than a tool's result, so it states facts, and fences
//! whatever the project wrote.

use super::fence::{Fence, Kind};
use super::{lines, model};
use crate::base::{Failure, NAME, counted, escape, limits};
use crate::protocol::{Findings, Response};

/// A gap's message, and its detail, may each take this much of `HOOK_TEXT_BYTES`.
const GAP_BYTES: usize = 1500;
const ERROR_BYTES: usize = 1000;
/// Room for our own sentences around the errors.
const SENTENCE_BYTES: usize = 400;

/// `None` if there is no news.
pub(crate) fn news(response: &Response, is_stopping: bool) -> Option<String> {
    let Findings::Diagnostics(found) = &response.findings else { return None };
    let gaps = match response.completeness.gaps() {
        [] => String::new(),
        gaps => {
            let mut text = "Link Code could not check everything, and says so only once:\n".to_owned();
            text += &model::gaps_within(gaps, GAP_BYTES);
            if !is_stopping && gaps.iter().any(|gap| gap.kind == "retry") {
                text += "Errors that it finds later will be told after a later tool call.\n";
            }
            text
        }
    };
    if found.errors == 0 {
        return Some(gaps.trim_end().to_owned()).filter(|gaps| !gaps.is_empty());
    }

    let fence = Fence::new(Kind::Diagnostics, "the project");
    let room = limits::HOOK_TEXT_BYTES.saturating_sub(gaps.len() + fence.bytes() + SENTENCE_BYTES);
    let line = |item| escape::clip(lines::diagnostic(item).trim_end(), ERROR_BYTES) + "\n";
    let errors: Vec<String> = found.page.items.iter().map(|item| line(&item.diagnostic)).collect();
    let shown = model::count_fitting(&errors, room);

    let count = counted(found.errors, "error");
    let mut text = if is_stopping {
        format!("Link Code: the project still has {count} that it did not have when this session began.\n")
    } else {
        format!("Link Code: the latest edits brought {count}.\n")
    };
    text += &fence.around(&errors[..shown].concat());
    if shown < found.errors {
        text += &format!("…and {} more, which `{NAME} diagnostics` lists.\n", found.errors - shown);
    }
    Some((text + &gaps).trim_end().to_owned())
}

/// An agent takes a hook's silence for a clean check.
pub(crate) fn failure(failure: &Failure) -> String {
    let cause = model::failure_within(failure, "the cause", limits::HOOK_TEXT_BYTES - SENTENCE_BYTES);
    format!("Link Code did not check the edits, so there may be errors that it does not tell of: {cause}")
}
