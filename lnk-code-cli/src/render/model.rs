//! Text for a model: gaps first, untrusted text in a fence, and all of it within the client's limit.

use std::convert::Infallible;

use super::fence::{Fence, Kind};
use super::{TextLimit, lines};
use crate::base::{DetailKind, Failure, counted, escape, limits};
use crate::protocol::{Completeness, Findings, Gap, Response};

/// Room for the lines after the fence, which hold only counts.
const SUMMARY_BYTES: usize = 256;

pub(crate) struct Rendered {
    pub(crate) text: String,
    /// How many items of a list fit.
    pub(crate) shown: usize,
}

impl AsRef<str> for Rendered {
    fn as_ref(&self) -> &str {
        &self.text
    }
}

/// Why not even the first item can be shown. A diff is never cut or altered.
pub(crate) enum RenderError {
    TooLarge(TextLimit),
    ControlCharacters,
}

impl RenderError {
    /// `command_line` is the terminal command that prints the whole result.
    pub(crate) fn into_failure(self, command_line: &str) -> Failure {
        let reason = match self {
            RenderError::TooLarge(limit) => {
                format!("it is larger than the {} KiB that an answer may be", limit.bytes() / 1024)
            }
            RenderError::ControlCharacters => "its diff holds control characters".to_owned(),
        };
        Failure::new(format!("the result is not shown, as {reason}. Run this in the project's folder: {command_line}"))
    }
}

/// `subject` is what the call was about, and labels the fence.
pub(crate) fn response(response: &Response, subject: &str, limit: TextLimit) -> Result<Rendered, RenderError> {
    limit.fit(|budget| response_within(response, subject, limit, budget))
}

pub(crate) fn failure(failure: &Failure, subject: &str, limit: TextLimit) -> String {
    let Ok(text) = limit.fit(|budget| Ok::<_, Infallible>(failure_within(failure, subject, budget)));
    text
}

fn response_within(
    response: &Response,
    subject: &str,
    limit: TextLimit,
    budget: usize,
) -> Result<Rendered, RenderError> {
    let header = match &response.completeness {
        Completeness::Confirmed => String::new(),
        Completeness::Assumed => lines::NOT_CONFIRMED.to_owned(),
        Completeness::Incomplete(gaps) => gaps_within(gaps, scaled(limits::GAP_BYTES, budget)),
    };
    let notes = response.notes.iter().map(|note| lines::note(note));
    let notes = list_within(notes, scaled(limits::NOTE_BYTES, budget), "note");
    let fence = match response.findings {
        Findings::Diagnostics(_) => Fence::new(Kind::Diagnostics, subject),
        _ => Fence::new(Kind::File, subject),
    };
    let room = budget.saturating_sub(header.len() + notes.len() + fence.bytes() + SUMMARY_BYTES);

    let mut items = lines::items(&response.findings);
    if let (Findings::Hover(_), [hover]) = (&response.findings, &mut items[..]) {
        *hover = escape::clip(hover.trim_end(), room.saturating_sub(1)) + "\n";
    }
    let printable = items.iter().take_while(|item| escape::is_printable(item)).count();
    let shown = count_fitting(&items[..printable], room);
    if shown == 0 && !items.is_empty() {
        return Err(if printable == 0 { RenderError::ControlCharacters } else { RenderError::TooLarge(limit) });
    }
    let listed = shown.min(worth_listing(&response.findings));
    let mut text = [header, fence.around(&items[..listed].concat()), lines::summary(response, listed), notes].concat();
    text.truncate(text.trim_end().len());
    Ok(Rendered { text, shown })
}

/// Where a baseline tells new problems from old, the first page folds a long list of old ones into a count.
fn worth_listing(findings: &Findings) -> usize {
    match findings {
        Findings::Diagnostics(found) if found.fixed.is_some() && found.existing.is_none() && found.page.offset == 0 => {
            found.new + limits::OLD_PROBLEMS
        }
        _ => usize::MAX,
    }
}

pub(super) fn failure_within(failure: &Failure, subject: &str, budget: usize) -> String {
    let message = escape::clip(&escape::text(&failure.message), scaled(2 * limits::GAP_BYTES, budget));
    let Some(detail) = &failure.detail else { return message };
    let fence = match failure.detail_kind {
        DetailKind::Source => Fence::new(Kind::File, subject),
        DetailKind::Output => Fence::new(Kind::Output, subject),
    };
    let room = budget.saturating_sub(message.len() + fence.bytes() + SUMMARY_BYTES);
    let quoted = fence.around(&(escape::clip(&escape::text(detail), room) + "\n"));
    format!("{message}\n{}", quoted.trim_end())
}

/// The gaps' messages, and then their details in a fence. Each of the two lists may take `room`.
pub(super) fn gaps_within(gaps: &[Gap], room: usize) -> String {
    let messages = list_within(gaps.iter().map(lines::gap), room, "gap");
    let details: Vec<&str> = gaps.iter().filter_map(|gap| gap.detail.as_deref()).collect();
    // A few details that can be read are of more use than many that are cut to nothing.
    let room_for_each = room / details.len().clamp(1, 5) - "  \n".len();
    let quoted = details.iter().map(|detail| format!("  {}\n", escape::clip(&escape::indented(detail), room_for_each)));
    messages + &Fence::new(Kind::Output, "the cause").around(&list_within(quoted, room, "cause"))
}

/// As many items as fit, and a count of the rest.
fn list_within(items: impl Iterator<Item = String>, room: usize, noun: &str) -> String {
    let items: Vec<String> = items.map(|item| escape::clip(item.trim_end(), room - 1) + "\n").collect();
    let (shown, rest) = items.split_at(count_fitting(&items, room));
    match rest.len() {
        0 => shown.concat(),
        more => format!("{}…and {}.\n", shown.concat(), counted(more, &format!("more {noun}"))),
    }
}

pub(super) fn count_fitting(items: &[String], room: usize) -> usize {
    let mut used = 0;
    for (index, item) in items.iter().enumerate() {
        used += item.len();
        if used > room {
            return index;
        }
    }
    items.len()
}

/// Scales a part's allowance in a text of the standard size to a text of `budget` bytes.
fn scaled(allowance: usize, budget: usize) -> usize {
    allowance * budget / limits::TEXT_BYTES
}
