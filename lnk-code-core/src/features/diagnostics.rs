//! The problems in a file or a folder, with those that the caller's edits brought marked as new.

use std::path::PathBuf;

use crate::analysis::problems::{self, Report};
use crate::analysis::since::{self, Difference};
use crate::analysis::{AnalysisHost, Context, dependents};
use crate::api::baseline::FileResult;
use crate::api::options::Since;
use crate::api::{Answer, Baseline, Diagnostic, Diagnostics, Options, Scope, Severity};
use crate::base::deadline::Outcome;
use crate::base::error::Result;
use crate::vfs::Snapshot;

/// What one attempt found.
struct Attempt {
    snapshot: Snapshot,
    scope: PathBuf,
    report: Report,
    /// From the tree of `since`, if that was asked for.
    difference: Option<Difference>,
}

pub(crate) fn diagnostics(host: &AnalysisHost, scope: &Scope, options: &Options) -> Result<Answer<Diagnostics>> {
    let options = &match &options.since {
        Some(Since::Start(baseline)) => options.clone().baseline(baseline),
        _ => options.clone(),
    };
    let Answer { found, completeness, notes } = host.run(options, "diagnostics", |cx| attempt(cx, scope).map(Some))?;
    let Some(mut attempt) = found else { return Ok(Answer { found: Diagnostics::default(), completeness, notes }) };
    let (fixed, existing) = match (attempt.difference, &options.baseline) {
        (Some(Difference { fixed, existing }), _) => (fixed, Some(existing)),
        // Only now, so that an attempt that was thrown away does not move the baseline.
        (None, Some(baseline)) => (mark_new(baseline, &mut attempt, options.severity), None),
        (None, None) => (None, None),
    };
    let Report { files, checked, files_by_language } = attempt.report;
    let mut all: Vec<Diagnostic> = files.into_iter().flat_map(|file| file.diagnostics).collect();
    all.retain(|found| found.severity <= options.severity);
    all.sort_by(|a, b| {
        (!a.new, a.severity, &a.path, a.position, &a.message)
            .cmp(&(!b.new, b.severity, &b.path, b.position, &b.message))
    });
    let errors = all.iter().filter(|found| found.severity == Severity::Error).count();
    let new = all.iter().filter(|found| found.new).count();
    let found = Diagnostics { page: options.page(all), errors, new, fixed, existing, checked, files_by_language };
    Ok(Answer { found, completeness, notes })
}

fn attempt(cx: &Context<'_>, scope: &Scope) -> Outcome<Attempt> {
    let scope = cx.files.resolve(&scope.path)?;
    let (report, difference) = match &cx.options.since {
        Some(earlier) => {
            let (report, difference) = since::check(cx, earlier, &scope)?;
            (report, Some(difference))
        }
        None => {
            let report = problems::check(cx, &scope)?;
            since::complete_baseline(cx, &scope, &report)?;
            if cx.files.has_file(&scope) {
                dependents::note_breakage(cx, &scope)?;
            }
            (report, None)
        }
    };
    Ok(Attempt { snapshot: cx.files.fork(), scope, report, difference })
}

/// Returns how many problems are fixed.
fn mark_new(baseline: &Baseline, attempt: &mut Attempt, least: Severity) -> Option<usize> {
    let Attempt { snapshot, scope, report, .. } = attempt;
    let mut results = Vec::new();
    for file in &report.files {
        results.push(FileResult {
            path: &file.path,
            problems: file.fingerprints(),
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
    for (file, is_new) in report.files.iter_mut().zip(comparison.new) {
        file.mark(is_new);
    }
    comparison.fixed
}
