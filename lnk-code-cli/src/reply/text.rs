//! The text that a model reads: gaps first, whatever came from outside in a fence, and all of it within the cap.

use std::convert::Infallible;

use lnk_code_core::{Completeness, ErrorKind, Gap};

use super::cap::Cap;
use super::fence::{Fence, Kind};
use super::{Found, Reply, lines};
use crate::failure::Failure;
use crate::{limits, plain};

/// Room for the lines after the fence, which hold only counts.
const ENDING_BYTES: usize = 256;

pub(crate) struct Text {
    pub(crate) text: String,
    /// How many items of a list fit.
    pub(crate) shown: usize,
}

impl AsRef<str> for Text {
    fn as_ref(&self) -> &str {
        &self.text
    }
}

/// Why an answer cannot be given as text. A diff is never cut or altered.
pub(crate) enum Unfit {
    TooLarge,
    HasControls,
}

impl Unfit {
    pub(crate) fn into_failure(self, cap: Cap, command_line: &str) -> Failure {
        let why = match self {
            Unfit::TooLarge => format!("it is larger than the {} KiB that an answer may be", cap.bytes() / 1024),
            Unfit::HasControls => "its diff holds control characters".to_owned(),
        };
        Failure::new(format!("the result is not shown, as {why}. Run this in the project's folder: {command_line}"))
    }
}

pub(crate) fn of_reply(reply: &Reply, subject: &str, cap: Cap) -> Result<Text, Unfit> {
    cap.fit(|bytes| reply_within(reply, subject, bytes))
}

pub(crate) fn of_failure(failure: &Failure, subject: &str, cap: Cap) -> String {
    let Ok(text) = cap.fit(|bytes| Ok::<_, Infallible>(failure_within(failure, subject, bytes)));
    text
}

/// What a part may take of a text of `bytes`, if it may take `usual` of the usual one.
fn share_of(bytes: usize, usual: usize) -> usize {
    usual * bytes / limits::TEXT_BYTES
}

fn reply_within(reply: &Reply, subject: &str, bytes: usize) -> Result<Text, Unfit> {
    let opening = match &reply.completeness {
        Completeness::Confirmed => String::new(),
        Completeness::Assumed => lines::ASSUMED.to_owned(),
        Completeness::Incomplete(gaps) => of_gaps(gaps, share_of(bytes, limits::GAP_BYTES)),
    };
    let notes = as_many_as_fit(
        reply.notes.iter().map(|note| plain::line(note) + "\n"),
        share_of(bytes, limits::NOTE_BYTES),
        "note",
    );
    let kind = if matches!(reply.found, Found::Diagnostics { .. }) { Kind::Diagnostics } else { Kind::File };
    let fence = Fence::new(kind, subject);
    let room = bytes.saturating_sub(opening.len() + notes.len() + fence.bytes() + ENDING_BYTES);

    let mut items = lines::items(&reply.found);
    if let (Found::Hover(_), [hover]) = (&reply.found, &mut items[..]) {
        *hover = plain::clip(hover.trim_end(), room.saturating_sub(1)) + "\n";
    }
    let shown = fitting(&items, room).min(items.iter().take_while(|item| plain::is_inert(item)).count());
    match items.first() {
        Some(first) if shown == 0 && plain::is_inert(first) => Err(Unfit::TooLarge),
        Some(_) if shown == 0 => Err(Unfit::HasControls),
        _ => {
            let text = [opening, fence.around(&items[..shown].concat()), lines::ending(reply, shown), notes].concat();
            Ok(Text { text: text.trim_end().to_owned(), shown })
        }
    }
}

fn failure_within(failure: &Failure, subject: &str, bytes: usize) -> String {
    let message = plain::clip(&plain::text(&failure.message), share_of(bytes, 2 * limits::GAP_BYTES));
    let Some(detail) = &failure.detail else { return message };
    let is_places = matches!(failure.kind, Some(ErrorKind::AmbiguousSymbol | ErrorKind::SymbolNotFound));
    let fence = Fence::new(if is_places { Kind::File } else { Kind::Output }, subject);
    let room = bytes.saturating_sub(message.len() + fence.bytes() + ENDING_BYTES);
    let quoted = fence.around(&(plain::clip(&plain::text(detail), room) + "\n"));
    format!("{message}\n{}", quoted.trim_end())
}

fn of_gaps(gaps: &[Gap], room: usize) -> String {
    let messages = as_many_as_fit(gaps.iter().map(lines::gap), room, "gap");
    let causes: Vec<&str> = gaps.iter().filter_map(Gap::detail).collect();
    let share = (room / causes.len().max(1)).max(room / 5);
    let quote = |cause: &&str| format!("  {}\n", plain::clip(&plain::indented(cause), share - "  \n".len()));
    let causes = as_many_as_fit(causes.iter().map(quote), room, "cause");
    messages + &Fence::new(Kind::Output, "the cause").around(&causes)
}

fn as_many_as_fit(pieces: impl Iterator<Item = String>, room: usize, noun: &str) -> String {
    let pieces: Vec<String> = pieces.map(|piece| plain::clip(piece.trim_end(), room - 1) + "\n").collect();
    let (shown, rest) = pieces.split_at(fitting(&pieces, room));
    match rest.len() {
        0 => shown.concat(),
        more => format!("{}…and {}.\n", shown.concat(), plain::counted(more, &format!("more {noun}"))),
    }
}

fn fitting(pieces: &[String], room: usize) -> usize {
    let mut used = 0;
    let fits = |piece: &&String| {
        used += piece.len();
        used <= room
    };
    pieces.iter().take_while(fits).count()
}
