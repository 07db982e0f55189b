//! A server finds no uses in code that its configuration turns off, nor in the body of a macro, nor in a call of
//! one that it fails to expand. This finds the mentions there that may mean the target, so that they are a gap.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use memchr::memmem;

use super::mentions::Needle;
use super::names;
use super::outline::{Declared, Outline};
use super::sites::Site;
use super::target::Spot;
use super::visit::Visit;
use crate::answer::Gap;
use crate::call::Outcome;
use crate::language::known_language;
use crate::text::{inline, is_name_char, occurrences};

/// How many mentions are named. The search for them ends there.
const NAMED: usize = 5;
/// How many mentions are looked up for a note, which claims no completeness.
const PROBES: usize = 200;

impl Visit<'_> {
    /// `found` are all the references that the server knows.
    pub(super) fn report_unseen(&self, spot: &Spot, found: &[Site]) -> Outcome<()> {
        let Some(language @ ("rust" | "c" | "python")) = known_language(&spot.path) else { return Ok(()) };
        let suspects = self.unmatched(spot, found, |text| has_hidden_code(language, text))?;
        let mut target = None;
        let mut unseen = Vec::new();
        // The macros that the server was seen to look into, in each file.
        let mut expanded = HashSet::new();
        for (file, offset) in suspects {
            self.inquiry.call.go_on(|| "the files were still being searched".to_owned())?;
            let (source, outline) = (self.inquiry.source(&file)?, self.outline(&file)?);
            if names::is_prose(&file, source.text(), offset) {
                continue;
            }
            let is_hidden = may_be_hidden(language, source.text(), &outline, offset);
            let call = (!is_hidden && language == "rust").then(|| macro_around(source.text(), &outline, offset));
            let call = call.flatten().map(|name| (file.clone(), name.to_owned()));
            if !is_hidden && call.as_ref().is_none_or(|call| expanded.contains(call)) {
                continue;
            }
            let target = match &target {
                Some(target) => target,
                None => target.insert(self.declaration_among(found)?),
            };
            let may_mean = match target {
                Some(target) if !target.is_local => may_mean(target, source.text(), &outline, offset),
                // Nothing outside its own function can mean a local.
                _ if self.is_local(spot)? => {
                    let function = |offset| outline.within(offset).map(|function| function.at);
                    file == spot.path && function(offset) == function(spot.offset)
                }
                _ => true,
            };
            if may_mean && self.is_unlinked_to_another(&file, offset, found)? {
                unseen.push((file, offset));
            } else if may_mean {
                expanded.extend(call);
            }
            if unseen.len() > NAMED {
                break;
            }
        }
        if !unseen.is_empty() {
            self.inquiry.gap(Gap::new(format!(
                "`{}` is also spelled in a macro, or in code that the build's configuration turns off, where {} \
                 finds no uses: read {}",
                inline(&spot.name),
                self.link.server.name,
                self.listed(&unseen)?
            )));
        }
        Ok(())
    }

    /// Says where a rename leaves the old name with no symbol behind it.
    pub(super) fn note_leftovers(&self, spot: &Spot, found: &[Site]) -> Outcome<()> {
        if self.is_local(spot)? {
            return Ok(());
        }
        let mut unmatched = self.unmatched(spot, found, |_| true)?;
        // Code that is untyped matters more than prose.
        unmatched.sort_by_cached_key(|(file, offset)| {
            self.inquiry.source(file).is_ok_and(|it| names::is_prose(file, it.text(), *offset))
        });
        let mut left = Vec::new();
        for (file, offset) in unmatched.into_iter().take(PROBES) {
            if left.len() <= NAMED && self.is_unlinked_to_another(&file, offset, found)? {
                left.push((file, offset));
            }
        }
        if !left.is_empty() {
            let (name, places) = (inline(&spot.name), self.listed(&left)?);
            self.inquiry
                .note(format!("The diff leaves `{name}` in comments, strings, aliases or untyped code: see {places}."));
        }
        Ok(())
    }

    /// Where the name is spelled and no reference was found, in the files whose text is wanted.
    fn unmatched(
        &self,
        spot: &Spot,
        found: &[Site],
        is_wanted: impl Fn(&str) -> bool,
    ) -> Outcome<Vec<(PathBuf, usize)>> {
        if found.is_empty() || spot.name.is_empty() || !self.offers("definitionProvider") {
            return Ok(Vec::new());
        }
        let matched: HashSet<(&Path, usize)> =
            found.iter().filter_map(|site| Some((&*site.path, site.offset?))).collect();
        let mut unmatched = Vec::new();
        for file in self.inquiry.mentions(self.project, &Needle::Name(spot.name.clone()))?.iter() {
            let Some(source) = self.inquiry.source(file).ok().filter(|source| is_wanted(source.text())) else {
                continue;
            };
            let is_excluded = self.inquiry.options.excludes(self.inquiry.folder.relative(file));
            if is_excluded || matches!(self.cover_of(file)?, crate::dialect::Cover::No(_)) {
                continue;
            }
            // A reference may start at the `r#` of a raw name, or the `#` of a private one.
            let is_matched = |offset: usize| (0..3).any(|back| matched.contains(&(&**file, offset.wrapping_sub(back))));
            let offsets = occurrences(source.text(), &spot.name).filter(|&offset| !is_matched(offset));
            unmatched.extend(offsets.map(|offset| (file.clone(), offset)));
        }
        Ok(unmatched)
    }

    fn declaration_among(&self, found: &[Site]) -> Outcome<Option<Declared>> {
        for site in found {
            let Some(offset) = site.offset else { continue };
            let outline = self.outline(&site.path)?;
            if let Some(declared) = outline.declared_at(offset).filter(|declared| !declared.is_shorthand()) {
                return Ok(Some(declared.clone()));
            }
        }
        Ok(None)
    }

    /// Whether the server knows no other symbol that this mention means. From dead code, some guess by the name.
    fn is_unlinked_to_another(&self, file: &Path, offset: usize, found: &[Site]) -> Outcome<bool> {
        let is_found = |site: &Site| found.iter().any(|one| (&one.path, one.position) == (&site.path, site.position));
        let sites = self.definitions(file, offset)?;
        let implements = self.outline(file)?.declared_at(offset).is_some_and(|declared| declared.interface.is_some());
        Ok(sites.is_empty() || (!implements && sites.iter().any(is_found)))
    }

    fn listed(&self, mentions: &[(PathBuf, usize)]) -> Outcome<String> {
        let mut lines = Vec::new();
        for (file, offset) in mentions.iter().take(NAMED) {
            let line = self.inquiry.source(file)?.lines.position_at(*offset).line();
            lines.push(format!("{}:{line}", self.inquiry.folder.name(file)));
        }
        lines.dedup();
        Ok(lines.join(", ") + if mentions.len() > NAMED { " and more" } else { "" })
    }
}

const PYTHON_CONDITIONS: [&str; 4] = ["sys.platform", "sys.version_info", "os.name", "TYPE_CHECKING"];

fn has_hidden_code(language: &str, text: &str) -> bool {
    match language {
        "rust" => has_condition(text) || text.contains('!'),
        "c" => ["#if", "# if", "#define"].iter().any(|sign| holds(text, sign)),
        _ => PYTHON_CONDITIONS.iter().any(|condition| holds(text, condition)),
    }
}

/// rust-analyzer turns `test` on.
fn has_condition(rust: &str) -> bool {
    memmem::find_iter(rust.as_bytes(), "[cfg(").any(|at| !rust[at..].starts_with("[cfg(test)"))
}

/// Several times as fast as `contains`, on whole files.
fn holds(text: &str, part: &str) -> bool {
    memmem::find(text.as_bytes(), part.as_bytes()).is_some()
}

/// A cheap test that spares the server most questions. It errs toward yes.
fn may_be_hidden(language: &str, text: &str, outline: &Outline, offset: usize) -> bool {
    let before = &text[..offset];
    match language {
        "rust" => {
            // Each item is searched from the end of the one before it, so that its attributes count and no other's.
            let lead = |end: usize| {
                let earlier = outline.symbols.iter().filter(|other| other.extent.end <= end && !other.is_local);
                &text[earlier.map(|other| other.extent.end).max().unwrap_or(0)..end]
            };
            let around = outline.symbols.iter().filter(|item| item.extent.contains(&offset) && item.at < offset);
            let mut leads = around.map(|item| lead(item.at)).chain([lead(offset)]);
            holds(before, "#![cfg(") || leads.any(|lead| has_condition(lead) || holds(lead, "macro_rules!"))
        }
        "c" => {
            let directives =
                || before.lines().filter_map(|line| Some(line.trim_start().strip_prefix('#')?.trim_start()));
            let count = |word| directives().filter(|directive| directive.starts_with(word)).count();
            let is_continued = before.rsplit('\n').nth(1).is_some_and(|line| line.trim_end().ends_with('\\'));
            let line = before.rsplit('\n').next().unwrap_or_default();
            let mut first = directives();
            let guard = first.next().and_then(|directive| directive.strip_prefix("ifndef")).map(str::trim);
            let is_guarded =
                guard.is_some() && guard == first.next().and_then(|it| it.strip_prefix("define")).map(str::trim);
            count("if") > count("endif") + usize::from(is_guarded) || is_continued || line.trim_start().starts_with('#')
        }
        _ => {
            // The lines that open the blocks around it. An `else` leads on to its `if`.
            let (mut reach, lines) = (usize::MAX, before.rsplit('\n').enumerate());
            lines.filter(|(index, line)| *index == 0 || !line.trim().is_empty()).any(|(_, line)| {
                let (code, indent) = (line.trim_start(), line.len() - line.trim_start().len());
                let is_opener = indent < reach;
                if is_opener {
                    reach = indent + usize::from(code.starts_with("else") || code.starts_with("elif"));
                }
                is_opener && PYTHON_CONDITIONS.iter().any(|condition| code.contains(condition))
            })
        }
    }
}

/// The path of the innermost macro whose call holds the offset.
fn macro_around<'t>(text: &'t str, outline: &Outline, offset: usize) -> Option<&'t str> {
    let start = outline.within(offset).map_or(0, |item| item.extent.start);
    let mut closed = 0_usize;
    for (at, bracket) in text[start..offset].rmatch_indices(['(', '[', '{', ')', ']', '}']) {
        if matches!(bracket, ")" | "]" | "}") {
            closed += 1;
        } else if closed > 0 {
            closed -= 1;
        } else if let Some(lead) =
            text[..start + at].trim_end().strip_suffix('!').filter(|it| it.ends_with(is_name_char))
        {
            return Some(&lead[lead.trim_end_matches(|c| is_name_char(c) || c == ':').len()..]);
        }
    }
    None
}

/// Whether the way that the name is written at `offset` allows that it means the target.
fn may_mean(target: &Declared, text: &str, outline: &Outline, offset: usize) -> bool {
    if let Some(twin) = outline.declared_at(offset) {
        return twin.scope == target.scope
            || twin.interface.as_ref().is_some_and(|it| names::split(it).last() == target.scope.last());
    }
    let before = &text[..offset];
    let owner = before.strip_suffix("::").map(|path| &path[path.trim_end_matches(is_name_char).len()..]);
    let is_foreign_type = |owner: &str| {
        owner.starts_with(char::is_uppercase)
            && owner.len() > 1
            && owner != "Self"
            && target.scope.last().is_none_or(|own| own != owner)
    };
    !owner.is_some_and(is_foreign_type)
}
