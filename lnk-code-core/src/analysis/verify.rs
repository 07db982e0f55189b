//! Checks a change before it is offered, and says whether it adds an error.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use super::diff::FileChange;
use super::problems::{self, Report};
use super::view::{Edited, View};
use super::{Context, changes, edit};
use crate::api::fingerprint::Fingerprint;
use crate::api::{Answer, Completeness, Diagnostic, Options, Patch, Severity};
use crate::base::deadline::{Interrupt, Outcome};
use crate::base::error::{Error, ErrorKind};
use crate::base::gap::{Gap, GapKind};
use crate::base::text::{counted, inline_path};
use crate::languages::LANGUAGES;
use crate::vfs::{Content, Overlay};

/// The changes as a patch. Errors that it would add are a gap, and whatever kept it from being checked is a note.
///
/// The caller must hold no tool, since the check may need its place in the pool.
pub(crate) fn patch(cx: &Context<'_>, changes: &[FileChange]) -> Outcome<Patch> {
    let mut patch = edit::to_patch(cx.files, changes);
    match added_errors(cx, changes) {
        Ok(errors) if errors.is_empty() => patch.verified = !cx.has_gaps(),
        Ok(errors) => cx.gap(adds_errors(&errors)),
        Err(Interrupt::Stale) => return Err(Interrupt::Stale),
        Err(interrupt) => cx.note(format!("The diff is not verified: {}.", interrupt.into_partial_gap()?.message())),
    }
    Ok(patch)
}

fn added_errors(cx: &Context<'_>, changes: &[FileChange]) -> Outcome<Vec<Diagnostic>> {
    let overlay = overlay_of(cx.files.root(), changes);
    let mut options = cx.nested_options();
    let languages = affected_languages(&overlay);
    options.only = Some(Arc::new(move |file| languages.contains(&LANGUAGES.of(file).name())));

    let after = View::open(cx, &overlay)?.check(cx.files.root(), options.clone(), Edited::Overlay(changes))?;
    let mut added = errors_of(&after.found);
    if !added.is_empty() {
        let on_disk = options.clone().deadline(cx.deadline.remaining()).baseline(&changes::baseline_from(&overlay));
        let before = cx.host.run(&on_disk, "before", |cx| problems::check(cx, cx.files.root()))?;
        added = without_old(added, &require_complete(cx, before)?, changes);
    }
    if added.is_empty() {
        require_complete(cx, after)?;
    } else {
        require_faithful_view(cx, &added, changes, options)?;
    }
    Ok(added)
}

/// An error that the view has with no change at all comes from the view, and is not the diff's.
fn require_faithful_view(
    cx: &Context<'_>,
    added: &[Diagnostic],
    changes: &[FileChange],
    options: Options,
) -> Outcome<()> {
    let unchanged = View::open(cx, &Overlay::new())?.check(cx.files.root(), options, Edited::Nothing)?;
    if without_old(added.to_vec(), &unchanged.found, changes).len() < added.len() {
        let message = "the project does not pass its checks from a copy, as when it names its own folder in a way that cannot be followed";
        return Err(Error::new(ErrorKind::Unsupported, message).into());
    }
    Ok(())
}

fn require_complete(cx: &Context<'_>, answer: Answer<Report>) -> Outcome<Report> {
    match answer.completeness {
        Completeness::Confirmed => {}
        Completeness::Assumed => cx.assume_finished(),
        Completeness::Incomplete(gaps) => {
            let reasons: Vec<&str> = gaps.iter().map(Gap::message).collect();
            return Err(Error::new(ErrorKind::Server, reasons.join("; ")).into());
        }
    }
    let is_unfinished =
        |file: &&problems::FileDiagnostics| file.checked_down_to.is_none() && !file.diagnostics.is_empty();
    if let Some(file) = answer.found.files.iter().find(is_unfinished) {
        let message = format!("the errors that {} already has may hide others", cx.files.name(&file.path));
        return Err(Error::new(ErrorKind::Server, message).into());
    }
    Ok(answer.found)
}

fn overlay_of(root: &Path, changes: &[FileChange]) -> Overlay {
    let removed = changes.iter().filter_map(|change| change.before.as_ref());
    let mut overlay: Overlay = removed.map(|(path, _)| (root.join(path), None)).collect();
    for FileChange { before, after } in changes {
        let Some((path, text)) = after else { continue };
        let content = match before {
            Some((origin, old)) if old == text => Content::MovedFrom(root.join(origin)),
            _ => Content::Bytes(text.clone().into_bytes()),
        };
        overlay.insert(root.join(path), Some(content));
    }
    overlay
}

/// The languages of the changed files, and those that can use their symbols. Any language may embed a file of data.
fn affected_languages(overlay: &Overlay) -> Vec<&'static str> {
    let changed: Vec<_> = overlay.keys().map(|path| LANGUAGES.find(path).filter(|it| !it.entry().not_source)).collect();
    let names: BTreeSet<&str> = changed.iter().flatten().map(|language| language.name()).collect();
    let has_data = changed.iter().any(Option::is_none);
    let mut affected: Vec<_> = overlay.keys().map(|path| LANGUAGES.of(path).name()).collect();
    for language in LANGUAGES.all() {
        if has_data || language.entry().refers_to.iter().any(|other| names.contains(other.as_str())) {
            affected.push(language.name());
        }
    }
    affected
}

fn errors_of(report: &Report) -> Vec<Diagnostic> {
    let all = report.files.iter().flat_map(|file| &file.diagnostics);
    all.filter(|found| found.severity == Severity::Error).cloned().collect()
}

/// Takes out the errors that were there before the changes.
fn without_old(mut errors: Vec<Diagnostic>, before: &Report, changes: &[FileChange]) -> Vec<Diagnostic> {
    let mut old = errors_of(before);
    for error in &mut old {
        let change = changes.iter().find(|change| change.before.as_ref().is_some_and(|(path, _)| *path == error.path));
        if let Some((path, _)) = change.and_then(|change| change.after.as_ref()) {
            error.path.clone_from(path);
        }
    }
    // An old error may name what was renamed, and is then known by its code and its line.
    let tests: [fn(&Diagnostic, &Diagnostic) -> bool; 2] = [
        |a, b| Fingerprint::of(a).kind == Fingerprint::of(b).kind,
        |a, b| a.code == b.code && a.position.line() == b.position.line(),
    ];
    for is_same in tests {
        errors.retain(|error| {
            let found = old.iter().position(|old| old.path == error.path && is_same(old, error));
            found.map(|index| old.swap_remove(index)).is_none()
        });
    }
    errors
}

fn adds_errors(errors: &[Diagnostic]) -> Gap {
    let line = |error: &Diagnostic| {
        let (path, position) = (inline_path(&error.path), error.position);
        format!("{path}:{}:{}: {}", position.line(), position.character(), error.message)
    };
    let files: BTreeSet<_> = errors.iter().map(|error| error.path.clone()).collect();
    let reason = format!("the diff would add {}, which you must fix if you apply it", counted(errors.len(), "error"));
    let list: Vec<String> = errors.iter().map(line).collect();
    Gap::new(GapKind::Blocked, reason).quoting(list.join("\n")).with_files(files.into_iter().collect())
}
