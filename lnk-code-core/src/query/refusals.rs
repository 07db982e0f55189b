//! What to tell a caller whose target means no symbol, or several: the places and names that it can send instead.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::inquiry::Inquiry;
use super::outline::Declared;
use super::spelling::Spelling;
use super::target::Spot;
use super::visit::Visit;
use crate::call::{Outcome, Stop};
use crate::error::{Error, ErrorKind, Result};
use crate::files::Project;
use crate::language::known_language;
use crate::limits::{self, NAMESAKES};
use crate::text::{clip, inline, is_name_char, occurrences};

/// How many files are outlined in search of near names.
const NEAR_FILES: usize = 40;
/// The least likeness, from 0 to 1, of a name that is worth offering.
const NEAR: f64 = 0.65;

impl Inquiry<'_> {
    pub(super) fn ambiguous(&self, spots: &[Spot]) -> Result<Error> {
        let label = |spot: &Spot| spot.declared.as_ref().map(|declared| declared.full_label(&spot.path));
        let lines = spots.iter().take(NAMESAKES).map(|spot| {
            // Its module tells it from the others, where nothing else in its name does.
            let is_shared = spots.iter().take(NAMESAKES).filter(|other| label(other) == label(spot)).count() > 1;
            let declared = spot.declared.clone().map(|mut declared| {
                if (is_shared || declared.scope.is_empty()) && known_language(&spot.path) != Some("c") {
                    declared.scope.splice(..0, self.modules(&spot.path).pop());
                }
                declared
            });
            self.entry(&spot.path, spot.offset, declared.as_ref())
        });
        let lines = lines.collect::<Result<Vec<_>>>()?;
        let message = format!(
            "{} symbols are named `{}`{}: ask again with the file, line and character of one, or its qualified name",
            spots.len(),
            inline(spots.first().map_or("", |spot| &spot.name)),
            if spots.len() > NAMESAKES { format!(", and these are the first {NAMESAKES}") } else { String::new() },
        );
        Ok(Error::new(ErrorKind::AmbiguousSymbol, message).quoting(lines.join("\n")))
    }

    pub(super) fn not_on_line(&self, spelling: &Spelling, file: &Path, line: u32) -> Result<Error> {
        let source = self.source(file)?;
        let line_of = |offset: &usize| source.lines.position_at(*offset).line();
        let mut offsets: Vec<usize> = occurrences(source.text(), &spelling.name).collect();
        offsets.dedup_by_key(|offset| line_of(offset));
        offsets.sort_by_key(|offset| line_of(offset).abs_diff(line));
        offsets.truncate(limits::NEAR_NAMES);
        let way_out = match offsets.first().map(line_of) {
            None => "the file never spells that name, so leave out the file and the line",
            Some(nearest) if nearest == line => {
                "the name there is in a comment or a string, is undefined, or is another's. Choose among these lines"
            }
            Some(_) => "leave out the line, or choose among these that spell the name",
        };
        if offsets.is_empty() {
            offsets.push(source.lines.line_range(line)?.start);
        }
        let lines = offsets.iter().map(|&offset| self.entry(file, offset, None)).collect::<Result<Vec<_>>>()?;
        let (name, file) = (&spelling.shown, self.folder.name(file));
        let message = format!("no symbol `{name}` is known on line {line} of {file}: {way_out}");
        Ok(Error::new(ErrorKind::SymbolNotFound, message).quoting(lines.join("\n")))
    }

    /// `namesakes` have the right name and the wrong qualifier.
    pub(super) fn not_found(
        &self,
        spelling: &Spelling,
        namesakes: Vec<(PathBuf, Declared)>,
        is_wanted: impl Fn(&Project) -> bool,
    ) -> Outcome<Error> {
        let mut near = namesakes;
        near.extend(self.declared_like(&spelling.name, is_wanted)?);
        let spelled = [spelling.qualifiers.last().cloned().unwrap_or_default(), spelling.name.clone()].concat();
        near.sort_by_cached_key(|(_, declared)| {
            let owner = declared.scope.last().filter(|_| !spelling.qualifiers.is_empty()).map_or("", String::as_str);
            std::cmp::Reverse((likeness(&spelled, &[owner, &declared.name].concat()) * 1000.0) as u32)
        });
        let lines = near.iter().take(limits::NEAR_NAMES).map(|(file, one)| self.entry(file, one.at, Some(one)));
        let lines = lines.collect::<Result<Vec<_>>>()?;
        let way_out = if lines.is_empty() {
            "search with symbols, or give the file and line of a use"
        } else {
            "send one of these near names, or the file and line of a use"
        };
        let message = format!("no symbol is named `{}`: {way_out}", spelling.shown);
        Ok(Error::new(ErrorKind::SymbolNotFound, message).quoting(lines.join("\n")))
    }

    /// Declarations whose names are like `name`. The text says which files are worth outlining.
    fn declared_like(&self, name: &str, is_wanted: impl Fn(&Project) -> bool) -> Outcome<Vec<(PathBuf, Declared)>> {
        let survey = self.workspace.survey(self.folder.root());
        let mut scores = HashMap::<String, f64>::new();
        let mut files = Vec::new();
        for (project, file) in survey.projects.iter().flat_map(|(key, files)| files.iter().map(move |file| (key, file)))
        {
            self.call.go_on(|| "the files were still being searched".to_owned())?;
            if !is_wanted(project) || self.options.excludes(self.folder.relative(file)) {
                continue;
            }
            let text = self.folder.read_text(file).unwrap_or_default();
            let words = text.split(|c| !is_name_char(c)).filter(|word| !word.is_empty() && *word != name);
            let score = |word: &str| match scores.get(word) {
                Some(score) => *score,
                None => *scores.entry(word.to_owned()).or_insert(likeness(name, word)),
            };
            let best = words.map(score).fold(0.0, f64::max);
            files.extend((best >= NEAR).then_some((best, project, file)));
        }
        files.sort_by(|a, b| b.0.total_cmp(&a.0));
        // A suggestion is not worth the start of many servers.
        let likeliest: Vec<&Project> = files.iter().take(3).map(|(_, project, _)| *project).collect();
        files.retain(|(_, project, _)| likeliest.contains(project));
        let is_near = |other: &str| scores.get(other).is_some_and(|score| *score >= NEAR);
        let mut near = Vec::new();
        for (_, project, file) in files.into_iter().take(NEAR_FILES) {
            match self.visit(project, file, |visit| visit.declared_in(file, &[], is_near)) {
                Ok(declared) => near.extend(declared.into_iter().map(|declared| (file.clone(), declared))),
                Err(Stop::Failed(error)) if error.kind() == ErrorKind::Cancelled => return Err(error.into()),
                // That no symbol has the name is known already, with or without suggestions.
                Err(_) => {}
            }
        }
        Ok(near)
    }

    /// `path:line:column: ` and then the qualified name, or else the source line.
    fn entry(&self, file: &Path, offset: usize, declared: Option<&Declared>) -> Result<String> {
        let source = self.source(file)?;
        let position = source.lines.position_at(offset);
        let what = match declared {
            Some(declared) => format!("{} {}", declared.kind, declared.full_label(file)),
            None => source.lines.line(position.line()).unwrap_or_default().trim().to_owned(),
        };
        Ok(format!("{}:{position}: {}", self.folder.name(file), clip(&what, limits::LINE_CHARS)))
    }
}

impl Visit<'_> {
    /// Some servers refuse a position that holds no name, where others find nothing.
    pub(super) fn unless_nameless<T: Default>(&self, outcome: Outcome<T>) -> Outcome<T> {
        match outcome {
            Err(Stop::Refused(error)) if error.detail().is_some_and(|why| why.contains("no identifier found")) => {
                Ok(T::default())
            }
            outcome => outcome,
        }
    }

    /// Called when nothing was found. A position that misses every symbol must not seem to be a symbol with no uses.
    pub(super) fn require_symbol(&self, spot: &Spot) -> Outcome<()> {
        self.doubt_emptiness(spot)?;
        let can_tell = self.offers("definitionProvider") && !self.inquiry.has_gaps() && !self.inquiry.is_assumed.get();
        if spot.declared.is_some() || !can_tell || !self.definitions(&spot.path, spot.offset)?.is_empty() {
            return Ok(());
        }
        let line = self.inquiry.entry(&spot.path, spot.offset, None)?;
        Err(Error::new(ErrorKind::SymbolNotFound, self.no_symbol(spot)?).quoting(line).into())
    }

    pub(super) fn no_symbol(&self, spot: &Spot) -> Result<String> {
        let position = self.inquiry.source(&spot.path)?.lines.position_at(spot.offset);
        Ok(format!(
            "{} knows no symbol at {}:{position}: if the character was a guess, send the symbol's name in its place",
            self.link.server.name,
            self.inquiry.folder.name(&spot.path)
        ))
    }
}

/// From 0 to 1, whatever the case and the underscores. A name that holds the other is near it.
fn likeness(wanted: &str, other: &str) -> f64 {
    if other.len() > limits::NAME_CHARS {
        return 0.0;
    }
    let [wanted, other] = [wanted, other].map(|name| name.replace('_', "").to_lowercase());
    let score = strsim::normalized_damerau_levenshtein(&wanted, &other);
    if wanted.len() > 2 && other.contains(&wanted) { NEAR + (1.0 - NEAR) * score } else { score }
}
