//! Runs navigation requests on one server. Waits until the project has loaded, and afterwards checks that no reload
//! made the replies stale.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Context, mentions, plan};
use crate::base::deadline::{Interrupt, Outcome};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::gap::{Gap, GapKind};
use crate::extension::{Lookup, Outline};
use crate::languages::LANGUAGES;
use crate::lsp::Feature;
use crate::pool::Project;

/// `file` is the one that the work is about. What is wrong with the project is a gap.
pub(crate) fn with_lookup<T>(
    cx: &Context<'_>,
    project: &Project,
    file: &Path,
    work: impl FnOnce(&Lookup<'_>) -> Outcome<T>,
) -> Outcome<T> {
    with_lookup_and_fault(cx, project, file, |lookup, fault| {
        if let Some(gap) = fault {
            cx.gap(gap);
        }
        work(lookup)
    })
}

/// Like [`with_lookup`], but `work` decides what becomes of the project's fault.
pub(crate) fn with_lookup_and_fault<T>(
    cx: &Context<'_>,
    project: &Project,
    file: &Path,
    work: impl FnOnce(&Lookup<'_>, Option<Gap>) -> Outcome<T>,
) -> Outcome<T> {
    let lease = cx.host.pool.lease(&cx.host.vfs, project, cx.deadline)?;
    let _work = lease.begin_work();
    let checker = lease.checker(cx.deadline)?;
    let navigation = checker.navigation().ok_or_else(|| cannot_navigate(cx, file))?;
    let mentions = |name: &str| mentions::in_project(cx, project, name);
    let lookup = Lookup::new(&navigation, cx.job(), &LANGUAGES, &mentions);
    // Some servers load no project until a file is open.
    if !lookup.navigator.reads_closed_files() {
        lookup.keep_open(file)?;
    }
    let fault = lookup.navigator.ready(lookup.server)?;
    lookup.open_subject(file)?;
    if !lookup.navigator.has_completion_signal() {
        cx.assume_finished();
    }
    let tick = lookup.server.read_state(|state| state.tick)?;
    let outcome = work(&lookup, fault);
    if !matches!(outcome, Err(Interrupt::Timeout(_) | Interrupt::Crashed(_))) {
        lookup.navigator.validate_since(lookup.server, tick)?;
        lease.note_answer();
    }
    outcome
}

/// For a hint, from a server that has just checked the file. It waits for no load and proves nothing afterwards.
pub(crate) fn outline_after_check(cx: &Context<'_>, project: &Project, file: &Path) -> Outcome<Arc<Outline>> {
    let lease = cx.host.pool.lease(&cx.host.vfs, project, cx.deadline)?;
    let _work = lease.begin_work();
    let checker = lease.checker(cx.deadline)?;
    let navigation = checker.navigation().ok_or_else(|| cannot_navigate(cx, file))?;
    let mentions = |name: &str| mentions::in_project(cx, project, name);
    Lookup::new(&navigation, cx.job(), &LANGUAGES, &mentions).try_outline(file)
}

/// Runs `work` in each project, with its files. One of several that cannot be searched leaves a gap.
pub(crate) fn with_each_lookup(
    cx: &Context<'_>,
    projects: &[(Project, Vec<PathBuf>)],
    mut work: impl FnMut(&Lookup<'_>, &Project, &[PathBuf]) -> Outcome<()>,
) -> Outcome<()> {
    for (project, files) in projects {
        let cause = match files.iter().find(|file| cx.files.read(file).is_ok()) {
            None => Gap::new(GapKind::File, "not UTF-8, or too large"),
            Some(readable) => match with_lookup(cx, project, readable, |lookup| work(lookup, project, files)) {
                Ok(()) => continue,
                Err(interrupt @ (Interrupt::Failed(_) | Interrupt::Refused(_) | Interrupt::Crashed(_)))
                    if projects.len() > 1 =>
                {
                    interrupt.into_partial_gap()?
                }
                Err(interrupt) => return Err(interrupt),
            },
        };
        for file in files {
            cx.gap_about(file, "not searched", &cause);
        }
    }
    Ok(())
}

/// Checks a file that the caller named, and finds the project that navigates in it.
pub(crate) fn named_file(cx: &Context<'_>, path: &Path) -> Result<(PathBuf, Project)> {
    let file = cx.files.resolve(path)?;
    if file.is_dir() {
        return Err(Error::new(ErrorKind::File, format!("{} is a folder: give a source file", cx.files.name(&file))));
    }
    let project = plan::tools_of(cx, &file)?.navigator.clone().ok_or_else(|| cannot_navigate(cx, &file))?;
    cx.files.read(&file)?;
    Ok((file, project))
}

/// A server that lacks a feature must not seem to have found nothing.
pub(crate) fn require(lookup: &Lookup<'_>, feature: Feature) -> Result<()> {
    if lookup.supports(feature) {
        return Ok(());
    }
    let (what, way_out) = match feature {
        Feature::Definition => ("definitions", "search the text"),
        Feature::References => ("references", "search the text"),
        Feature::Implementations => ("implementations", "use references"),
        Feature::Callers => ("callers", "use references"),
        Feature::Outline => ("outlines", "search the text"),
        Feature::SymbolSearch => ("a search for symbols", "search the text"),
        Feature::Hover => ("hover", "use definition, with context"),
        Feature::Rename => ("renaming", "use references"),
        Feature::MoveFiles => ("moving files", "move it yourself, and ask for diagnostics"),
        Feature::QuickFixes => ("quick fixes", "make the edit yourself"),
    };
    Err(Error::new(ErrorKind::Unsupported, format!("{} does not offer {what}: {way_out}", lookup.server_name())))
}

/// Says which file an error about a line or a character is about.
pub(crate) fn in_file(cx: &Context<'_>, file: &Path, error: &Error) -> Error {
    Error::new(error.kind(), format!("{}: {}", cx.files.name(file), error.message()))
}

fn cannot_navigate(cx: &Context<'_>, file: &Path) -> Error {
    Error::new(ErrorKind::Unsupported, format!("no tool navigates in {}: search the text", cx.files.name(file)))
}
