//! The problems in a file or a folder, with those that the caller's last edit brought marked as new.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::analysis::completeness::{self, Findings};
use crate::analysis::{AnalysisHost, Context};
use crate::api::baseline::{FileResult, Fingerprint};
use crate::api::{Answer, Baseline, Checked, Diagnostic, Diagnostics, Options, Scope, Severity};
use crate::base::deadline::Outcome;
use crate::base::error::Result;
use crate::base::limits;
use crate::base::line_index::Position;
use crate::base::text::{clip, fingerprint};
use crate::extension::{FileReport, Status};
use crate::languages::LANGUAGES;
use crate::lsp::{PositionMap, Problem};
use crate::vfs::Snapshot;

/// What one attempt found.
struct Attempt {
    snapshot: Snapshot,
    scope: PathBuf,
    files: Vec<FileDiagnostics>,
    checked: Vec<Checked>,
    files_by_language: BTreeMap<String, usize>,
}

struct FileDiagnostics {
    path: PathBuf,
    diagnostics: Vec<Diagnostic>,
    /// The least severe problems that were all looked for.
    checked_down_to: Option<Severity>,
}

pub(crate) fn diagnostics(host: &AnalysisHost, scope: &Scope, options: &Options) -> Result<Answer<Diagnostics>> {
    let Answer { found, completeness, notes } = host.run(options, "diagnostics", |cx| attempt(cx, scope).map(Some))?;
    let Some(mut attempt) = found else { return Ok(Answer { found: Diagnostics::default(), completeness, notes }) };
    // Only now, so that an attempt that was thrown away does not move the baseline.
    let fixed = options.baseline.as_ref().and_then(|baseline| mark_new(baseline, &mut attempt, options.severity));
    let mut all: Vec<Diagnostic> = attempt.files.into_iter().flat_map(|file| file.diagnostics).collect();
    all.retain(|found| found.severity <= options.severity);
    all.sort_by(|a, b| {
        (!a.new, a.severity, &a.path, a.position, &a.message)
            .cmp(&(!b.new, b.severity, &b.path, b.position, &b.message))
    });
    let errors = all.iter().filter(|found| found.severity == Severity::Error).count();
    let new = all.iter().filter(|found| found.new).count();
    let Attempt { checked, files_by_language, .. } = attempt;
    let found = Diagnostics { page: options.page(all), errors, new, fixed, checked, files_by_language };
    Ok(Answer { found, completeness, notes })
}

fn attempt(cx: &Context<'_>, scope: &Scope) -> Outcome<Attempt> {
    let scope = cx.files.resolve(&scope.path)?;
    let Findings { files, checked, files_by_language } = completeness::check_scope(cx, &scope)?;
    let files = files.into_iter().map(|(path, reports)| merge(cx, path, &reports)).collect();
    Ok(Attempt { snapshot: cx.files.fork(), scope, files, checked, files_by_language })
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
    FileDiagnostics { checked_down_to: depths.min().flatten(), path, diagnostics }
}

/// Whether two tools tell of one problem, each in its own words.
fn is_same_problem(file: &Path, a: &Diagnostic, b: &Diagnostic) -> bool {
    let (Some(a_code), Some(b_code)) = (&a.code, &b.code) else { return false };
    let are_synonyms = |codes: &Vec<String>| codes.contains(a_code) && codes.contains(b_code);
    let overlap = a.position == b.position || (a.position < b.end && b.position < a.end);
    overlap && (a_code == b_code || LANGUAGES.of(file).entry().same_problems.iter().any(are_synonyms))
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
    }
}

/// Returns how many problems are fixed.
fn mark_new(baseline: &Baseline, attempt: &mut Attempt, least: Severity) -> Option<usize> {
    let Attempt { snapshot, scope, files, .. } = attempt;
    // A problem that moved with a renamed file is paired off in this order.
    files.sort_by(|a, b| a.path.as_os_str().cmp(b.path.as_os_str()));
    let mut results = Vec::new();
    for file in files.iter() {
        results.push(FileResult {
            path: &file.path,
            problems: file.diagnostics.iter().map(fingerprint_of).collect(),
            checked_down_to: file.checked_down_to,
            created: snapshot.info(&file.path).map_or(0, |info| info.created),
        });
    }
    let mut deleted = baseline.files_with_problems(scope);
    deleted.retain(|file| file != scope && !snapshot.has_file(file));
    let comparison = baseline.compare(snapshot.last_edit(), &results, &deleted, least);
    if snapshot.has_folder(scope) {
        baseline.prune(scope, |file| snapshot.has_file(file));
    }
    for (file, marks) in files.iter_mut().zip(comparison.new) {
        for (diagnostic, is_new) in file.diagnostics.iter_mut().zip(marks) {
            diagnostic.new = is_new;
        }
    }
    comparison.fixed
}

fn fingerprint_of(found: &Diagnostic) -> Fingerprint {
    // A message may cite a position, as in "also declared at a.txt:3:6", which moves with the code.
    let without_positions: Vec<&str> =
        found.message.split(':').map(|part| part.trim_start_matches(|c: char| c.is_ascii_digit())).collect();
    Fingerprint {
        severity: found.severity,
        kind: fingerprint((found.severity, &found.code, without_positions)),
        line: fingerprint(found.text.as_deref().map(str::trim)),
    }
}
