//! What is broken, and what did the last edit break?

use std::path::{Path, PathBuf};

use super::inquiry::{Inquiry, run};
use super::survey::Finding;
use super::view::View;
use crate::answer::Answer;
use crate::baseline::{Mark, Sighting};
use crate::call::Outcome;
use crate::error::Result;
use crate::findings::{Diagnostic, Diagnostics, Severity};
use crate::limits;
use crate::lsp::types::Problem;
use crate::position::Position;
use crate::question::{Options, Scope};
use crate::sync::lock;
use crate::text::{clip, fingerprint};
use crate::workspace::Workspace;

#[derive(Default)]
struct Gathered {
    scope: PathBuf,
    epoch: u64,
    files: Vec<FileReport>,
}

struct FileReport {
    path: PathBuf,
    diagnostics: Vec<Diagnostic>,
    checked_down_to: Option<Severity>,
}

pub(crate) fn answer(workspace: &Workspace, scope: &Scope, options: &Options) -> Result<Answer<Diagnostics>> {
    let Answer { found: mut gathered, completeness, notes } =
        run(workspace, options, "diagnostics", |inquiry| gather(inquiry, scope))?;
    // Only now, so that an attempt that was thrown away does not move the baseline.
    let fixed = mark_new(workspace, &mut gathered, options);
    let shown =
        gathered.files.into_iter().flat_map(|file| file.diagnostics).filter(|found| found.severity <= options.severity);
    let mut all: Vec<Diagnostic> = shown.collect();
    all.sort_by(|a, b| {
        (!a.new, a.severity, &a.path, a.position, &a.message)
            .cmp(&(!b.new, b.severity, &b.path, b.position, &b.message))
    });
    let errors = all.iter().filter(|found| found.severity == Severity::Error).count();
    let new = all.iter().filter(|found| found.new).count();
    Ok(Answer { found: Diagnostics { page: options.page(all), errors, new, fixed }, completeness, notes })
}

fn gather(inquiry: &Inquiry<'_>, scope: &Scope) -> Outcome<Gathered> {
    let top = inquiry.folder.resolve(&scope.path)?;
    let findings = if top.is_dir() {
        inquiry.check_folder(&top)?
    } else {
        let project = inquiry.workspace.project_of(&top)?;
        inquiry.folder.read_text(&top)?;
        inquiry.check_file(&project, &top)?
    };
    let is_wanted = |path: &Path| {
        path.starts_with(&top) && (path == top || !inquiry.options.excludes(inquiry.folder.relative(path)))
    };
    let files =
        findings.into_iter().filter(|finding| is_wanted(&finding.path)).map(|finding| read(inquiry, finding)).collect();
    Ok(Gathered { epoch: inquiry.epoch, files, scope: top })
}

fn read(inquiry: &Inquiry<'_>, Finding { path, checked, breaks }: Finding) -> FileReport {
    let problems = &checked.problems.items;
    let source = (!problems.is_empty()).then(|| inquiry.source(&path).ok()).flatten();
    let view = source.map(|source| View::new(source, breaks, checked.counts_bom));
    let convert = |problem: &Problem| {
        let at = |position| {
            view.as_ref()
                .map_or(Position::unconverted(position), |view| view.source.lines.position_at(view.offset(position)))
        };
        let position = at(problem.span.start);
        Diagnostic {
            path: inquiry.folder.relative(&path).to_owned(),
            position,
            end: at(problem.span.end).max(position),
            severity: problem.severity,
            message: problem.message.clone(),
            source: problem.source.clone(),
            code: problem.code(),
            text: view
                .as_ref()
                .and_then(|view| Some(clip(view.source.lines.line(position.line())?, limits::LINE_CHARS))),
            new: false,
        }
    };
    let mut diagnostics: Vec<_> = problems.iter().map(convert).collect();
    let key = |found: &Diagnostic| (found.position, found.severity, found.message.clone());
    diagnostics.sort_by_cached_key(key);
    diagnostics.dedup_by(|a, b| key(a) == key(b));
    FileReport { path, diagnostics, checked_down_to: checked.down_to }
}

/// Returns how many problems are fixed.
fn mark_new(workspace: &Workspace, gathered: &mut Gathered, options: &Options) -> Option<usize> {
    let baseline = options.baseline.as_ref().filter(|_| gathered.scope.is_absolute())?;
    let tree = lock(&workspace.tree);
    let sightings = gathered.files.iter().map(|file| Sighting {
        path: &file.path,
        marks: file.diagnostics.iter().map(mark).collect(),
        checked_down_to: file.checked_down_to,
        created: tree.entry(&file.path).map_or(0, |entry| entry.created),
    });
    let sightings: Vec<_> = sightings.collect();
    let mut deleted = baseline.troubled(&gathered.scope);
    deleted.retain(|file| *file != gathered.scope && !tree.has_file(file));
    let verdict = baseline.judge(gathered.epoch, &sightings, &deleted, options.severity);
    if tree.has_folder(&gathered.scope) {
        baseline.prune(&gathered.scope, |file| tree.has_file(file));
    }
    for (file, marks) in gathered.files.iter_mut().zip(verdict.new) {
        file.diagnostics.iter_mut().zip(marks).for_each(|(diagnostic, is_new)| diagnostic.new = is_new);
    }
    verdict.fixed
}

fn mark(found: &Diagnostic) -> Mark {
    // A message may cite a position, as in "also declared at a.go:3:6", which moves with the code.
    let without_positions: Vec<&str> =
        found.message.split(':').map(|part| part.trim_start_matches(|c: char| c.is_ascii_digit())).collect();
    Mark {
        severity: found.severity,
        kind: fingerprint((found.severity, &found.code, without_positions)),
        line: fingerprint(found.text.as_deref().map(str::trim)),
    }
}
