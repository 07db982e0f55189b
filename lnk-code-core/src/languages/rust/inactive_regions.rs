//! Code in a checked file that a `cfg` turns off. It matters once the caller has edited it.

use std::path::Path;

use super::cfg::{Cfg, Switches};
use super::syntax::{Region, Syntax};
use crate::base::gap::{Gap, GapKind};
use crate::base::limits;
use crate::base::text::{contains, inline};
use crate::extension::Check;
use crate::vfs::Snapshot;

/// The conditional code that an answer must account for: all in a file that was named, and else what was edited.
pub(super) struct Regions {
    pub(super) edited: Vec<Region>,
    pub(super) others: Vec<Region>,
}

impl Regions {
    pub(super) fn of(files: &Snapshot, check: &Check<'_>, file: &Path) -> Regions {
        let edits = check.edits().lines(files, file);
        let source = (check.is_named() || !edits.is_empty()).then(|| files.read_latest(file).ok()).flatten();
        let source = source.filter(|source| contains(source.text(), "cfg"));
        let all = source.map(|source| Syntax::of(source.text()).regions).unwrap_or_default();
        let is_edited =
            |it: &Region| edits.iter().any(|edit| edit.start <= *it.lines.end() && *it.lines.start() < edit.end);
        let (edited, others) = all.into_iter().partition(is_edited);
        Regions { edited, others: if check.is_named() { others } else { Vec::new() } }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.edited.is_empty() && self.others.is_empty()
    }

    /// Drops those that were compiled.
    pub(super) fn remove_active(&mut self, is_active: impl Fn(&Cfg) -> bool) {
        self.edited.retain(|region| !is_active(&region.condition));
        self.others.retain(|region| !is_active(&region.condition));
    }

    /// Tells the reader of those that were not edited.
    pub(super) fn note_others(&self, files: &Snapshot, check: &Check<'_>, file: &Path) {
        if !self.others.is_empty() {
            let (lines, name) = (listed(&self.others), files.name(file));
            check.note(format!("A `cfg` turns off {lines} of {name}, so that code was not checked."));
        }
    }
}

/// The gap for edits that no build compiled. `switches` are the features that would bring them in, if any would.
pub(super) fn edit_gap(regions: &[Region], switches: Option<Switches>) -> Gap {
    with_switches(format!("it was edited in {}, which a `cfg` turns off", listed(regions)), switches)
}

/// The gap for a file that no build compiled.
pub(super) fn file_gap(switches: Option<Switches>) -> Gap {
    with_switches("a `cfg` leaves it out of this build".to_owned(), switches)
}

fn with_switches(reason: String, switches: Option<Switches>) -> Gap {
    match switches.filter(|switches| switches.off.is_empty() && !switches.on.is_empty()) {
        Some(Switches { on, .. }) => {
            let reason = format!("{reason} without the feature `{}`", inline(&on.join("`, `")));
            Gap::new(GapKind::Configuration, reason).set(format!("languages.rust.features = {}", toml::Value::from(on)))
        }
        None => Gap::new(GapKind::Unsupported, format!("{reason}: check it with cargo, in a build that has it on")),
    }
}

/// "lines 3-9, 12", without the regions that lie in others.
fn listed(regions: &[Region]) -> String {
    let mut ranges: Vec<(u32, u32)> = regions.iter().map(|it| (*it.lines.start(), *it.lines.end())).collect();
    ranges.sort_unstable();
    ranges.dedup_by(|next, kept| {
        let overlaps = next.0 <= kept.1 + 1;
        if overlaps {
            kept.1 = kept.1.max(next.1);
        }
        overlaps
    });
    let show = |&(first, last): &(u32, u32)| if first == last { first.to_string() } else { format!("{first}-{last}") };
    let shown: Vec<String> = ranges.iter().take(limits::NAMED_LINES).map(show).collect();
    let noun = if matches!(ranges[..], [(first, last)] if first == last) { "line" } else { "lines" };
    format!("{noun} {}{}", shown.join(", "), if ranges.len() > shown.len() { ", …" } else { "" })
}
