//! Checks a scope, and gives each file's problems in the form that callers see.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::Context;
use super::completeness::{self, Findings};
use crate::api::fingerprint::Fingerprint;
use crate::api::{Checked, Diagnostic, Severity};
use crate::base::deadline::Outcome;
use crate::base::gap::GapKind;
use crate::base::limits;
use crate::base::line_index::Position;
use crate::base::text::{clip, fingerprint, tail};
use crate::extension::{FileReport, Status};
use crate::languages::LANGUAGES;
use crate::lsp::{PositionMap, Problem};
use crate::vfs::Source;

#[derive(Default)]
pub(crate) struct Report {
    /// In the order of their paths.
    pub(crate) files: Vec<FileDiagnostics>,
    pub(crate) checked: Vec<Checked>,
    pub(crate) files_by_language: BTreeMap<String, usize>,
}

pub(crate) struct FileDiagnostics {
    pub(crate) path: PathBuf,
    pub(crate) diagnostics: Vec<Diagnostic>,
    /// The least severe problems that were all looked for.
    pub(crate) checked_down_to: Option<Severity>,
    /// Whether these are all that the project's own command prints for it, if only because that stopped at an error.
    pub(crate) is_settled: bool,
}

impl FileDiagnostics {
    pub(crate) fn fingerprints(&self) -> Vec<Fingerprint> {
        self.diagnostics.iter().map(Fingerprint::of).collect()
    }

    pub(crate) fn mark(&mut self, is_new: Vec<bool>) {
        for (diagnostic, is_new) in self.diagnostics.iter_mut().zip(is_new) {
            diagnostic.new = is_new;
        }
    }
}

pub(crate) fn check(cx: &Context<'_>, scope: &Path) -> Outcome<Report> {
    let Findings { files, checked, files_by_language } = completeness::check_scope(cx, scope)?;
    let mut files: Vec<_> = files.into_iter().map(|(path, reports)| merge(cx, path, &reports)).collect();
    files.sort_by(|a, b| a.path.as_os_str().cmp(b.path.as_os_str()));
    Ok(Report { files, checked, files_by_language })
}

/// Joins what a file's tools reported.
fn merge(cx: &Context<'_>, path: PathBuf, reports: &[FileReport]) -> FileDiagnostics {
    let mut diagnostics: Vec<Diagnostic> = Vec::new();
    for report in reports.iter().filter(|report| !report.problems.items.is_empty()) {
        let map = cx.files.read(&path).ok().map(|source| PositionMap::new(source, report.encoding));
        let relative = cx.files.relative(&path);
        let of_other_tools = diagnostics.len();
        for found in report.problems.items.iter().map(|problem| convert(relative, problem, map.as_ref())) {
            match diagnostics[..of_other_tools].iter_mut().find(|other| is_same_problem(&path, other, &found)) {
                Some(other) if found.severity < other.severity => *other = found,
                Some(_) => {}
                None => diagnostics.push(found),
            }
        }
    }
    let key = |found: &Diagnostic| (found.position, found.severity, found.message.clone());
    diagnostics.sort_by_cached_key(key);
    diagnostics.dedup_by(|a, b| key(a) == key(b));
    let depths = reports.iter().filter_map(|report| match report.status {
        Status::Checked(down_to) => Some(Some(down_to)),
        Status::LeftOut(..) => None,
        Status::Pending | Status::CheckedToFirstError | Status::NotChecked(_) => Some(None),
    });
    let checked_down_to = depths.min().flatten();
    let has_ended = |report: &FileReport| match &report.status {
        Status::NotChecked(cause) => cause.kind() == GapKind::Blocked,
        status => !matches!(status, Status::Pending),
    };
    let is_left_out = reports.iter().all(|report| matches!(report.status, Status::LeftOut(..)));
    FileDiagnostics { checked_down_to, is_settled: !is_left_out && reports.iter().all(has_ended), path, diagnostics }
}

/// Whether two tools tell of one problem, each in its own words.
fn is_same_problem(file: &Path, a: &Diagnostic, b: &Diagnostic) -> bool {
    let [a_code, b_code] = [a, b].map(|found| found.code.clone().unwrap_or_default());
    let are_synonyms = |codes: &Vec<String>| codes.contains(&a_code) && codes.contains(&b_code);
    let overlap = a.position == b.position || (a.position < b.end && b.position < a.end);
    // A notebook or a component is checked by the tools of the language in it.
    let own = LANGUAGES.of(file);
    let languages = own.entry().refers_to.iter().filter_map(|name| LANGUAGES.named(name)).chain([own]);
    let mut synonyms = languages.flat_map(|language| &language.entry().same_problems);
    overlap && ((a.code.is_some() && a_code == b_code) || synonyms.any(are_synonyms))
}

/// `map` is `None` if the file cannot be read.
fn convert(path: &Path, problem: &Problem, map: Option<&PositionMap>) -> Diagnostic {
    let at = |position| match map {
        Some(map) => map.source.lines.position_at(map.offset(position)),
        None => Position::unconverted(position),
    };
    let position = at(problem.span.start);
    Diagnostic {
        path: path.to_owned(),
        position,
        end: at(problem.span.end).max(position),
        severity: problem.severity,
        message: problem.message.clone(),
        source: problem.source.clone(),
        code: problem.code(),
        text: map.and_then(|map| Some(clip(map.source.lines.line(position.line())?, limits::LINE_CHARS))),
        new: false,
        neighbours: map.map(|map| neighbours(&map.source, position.line())).unwrap_or_default(),
    }
}

fn neighbours(source: &Source, line: u32) -> [u64; 2] {
    let nearest = |numbers: &mut dyn Iterator<Item = u32>| {
        let mut lines = numbers.take(limits::NEIGHBOUR_LINES).map_while(|number| source.lines.line(number));
        fingerprint(lines.find(|text| !text.trim().is_empty()).map(|text| tail(text.trim(), limits::LINE_CHARS)))
    };
    [nearest(&mut (1..line).rev()), nearest(&mut (line.saturating_add(1)..))]
}
