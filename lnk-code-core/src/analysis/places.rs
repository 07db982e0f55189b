//! Turns positions into the places of an answer. A line is quoted only from a file inside the workspace root.

use std::path::PathBuf;

use super::Context;
use crate::api::{Page, Place};
use crate::base::deadline::Outcome;
use crate::base::limits;
use crate::base::text::clip;
use crate::extension::{FilePosition, Lookup};
use crate::languages::LANGUAGES;

/// The page that was asked for.
pub(crate) fn page(cx: &Context<'_>, mut found: Vec<FilePosition>) -> Outcome<Page<Place>> {
    FilePosition::sort_and_dedup(&mut found);
    cx.options.page(found).try_map(|position| Ok(place(cx, position)))
}

/// One server's part of a list. Each place that can be on the page is given the symbol that it is within.
pub(crate) fn with_containers(
    cx: &Context<'_>,
    lookup: &Lookup<'_>,
    mut found: Vec<FilePosition>,
) -> Outcome<Vec<FilePosition>> {
    FilePosition::sort_and_dedup(&mut found);
    for position in found.iter_mut().take(cx.options.page_end()) {
        *position = with_container(lookup, position.clone())?;
    }
    Ok(found)
}

pub(crate) fn with_container(lookup: &Lookup<'_>, mut found: FilePosition) -> Outcome<FilePosition> {
    if found.container.is_none()
        && let Some(offset) = found.offset
        && lookup.server.client.spec.serves(&found.path)
    {
        let outline = lookup.outline(&found.path)?;
        found.container = outline.within(offset).map(|around| around.label(LANGUAGES.of(&found.path)));
    }
    Ok(found)
}

pub(crate) fn place(cx: &Context<'_>, found: FilePosition) -> Place {
    let source = found.offset.and_then(|_| cx.files.read(&found.path).ok());
    let (line, reach) = (found.position.line(), cx.options.context as u32);
    let mut context = Vec::new();
    if let Some(source) = source.as_ref().filter(|_| reach > 0) {
        for number in line.saturating_sub(reach).max(1)..=line.saturating_add(reach) {
            if let Some(text) = source.lines.line(number).filter(|_| number as usize <= source.lines.line_count()) {
                context.push((number, clip(text.trim_end(), limits::LINE_CHARS)));
            }
        }
    }
    Place {
        path: cx.files.relative(&found.path).to_owned(),
        position: found.position,
        text: source.and_then(|source| Some(clip(source.lines.line(line)?.trim(), limits::LINE_CHARS))),
        within: found.container.map(|container| clip(&container, limits::LINE_CHARS)),
        depth: None,
        context,
    }
}

/// "a.txt:3, b.txt:7 and 2 more", for offsets in files.
pub(crate) fn list_lines(cx: &Context<'_>, mentions: &[(PathBuf, usize)]) -> Outcome<String> {
    let mut lines = Vec::new();
    for (file, offset) in mentions.iter().take(limits::NAMED_LINES) {
        let line = cx.files.read(file)?.lines.position_at(*offset).line();
        lines.push(format!("{}:{line}", cx.files.name(file)));
    }
    lines.dedup();
    Ok(match mentions.len().saturating_sub(limits::NAMED_LINES) {
        0 => lines.join(", "),
        more => format!("{} and {more} more", lines.join(", ")),
    })
}
