//! Checks a scope, and turns the tools' ledgers into an answer's gaps and notes.

use std::cell::LazyCell;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::plan::{Plan, PlannedCheck};
use super::{Context, changes, check, plan};
use crate::api::Checked;
use crate::base::deadline::{Interrupt, Outcome};
use crate::base::error::ErrorKind;
use crate::base::gap::{Gap, GapKind};
use crate::base::limits;
use crate::base::text::counted;
use crate::extension::{FileReport, Ledger, Omission, Status};
use crate::languages::LANGUAGES;
use crate::pool::CheckResult;

const NOT_CHECKED: &str = "not checked";

#[derive(Default)]
pub(crate) struct Findings {
    /// For each file, what each of its tools reported.
    pub(crate) files: HashMap<PathBuf, Vec<FileReport>>,
    pub(crate) checked: Vec<Checked>,
    pub(crate) files_by_language: BTreeMap<String, usize>,
}

/// Checks a file that the caller named, or a folder.
pub(crate) fn check_scope(cx: &Context<'_>, scope: &Path) -> Outcome<Findings> {
    let is_named = !scope.is_dir();
    let Plan { checks, rest } = if is_named { plan::for_file(cx, scope)? } else { plan::for_folder(cx, scope) };
    if is_named {
        cx.files.read_latest(scope)?;
    }
    let results = check::run_all(cx, checks);
    // The failure of the only tool is the call's own. In a folder, a missing one is still a gap with files.
    if let [(_, only)] = &results[..]
        && let Err(Interrupt::Failed(error) | Interrupt::Refused(error)) = &only.outcome
        && (is_named || error.kind() != ErrorKind::NoServer)
    {
        return Err(error.clone().into());
    }
    account_for(cx, scope, results, rest)
}

/// Turns the results of a plan's checks, and the ledger of the files that they lack, into gaps and notes.
pub(crate) fn account_for(
    cx: &Context<'_>,
    scope: &Path,
    results: Vec<(PlannedCheck, CheckResult)>,
    rest: Ledger,
) -> Outcome<Findings> {
    let is_named = !scope.is_dir();
    let mut findings = Findings::default();
    for (check, result) in results {
        if matches!(result.outcome, Err(Interrupt::Stale)) {
            return Err(Interrupt::Stale);
        }
        add_result(cx, scope, &check, result, &mut findings)?;
    }
    // A tool may have read a file that was not given to it, such as a fragment that another file includes.
    for (file, report) in rest.into_files() {
        findings.files.entry(file).or_insert_with(|| vec![report]);
    }
    report(cx, &findings.files, is_named);
    if findings.checked.is_empty() && !cx.has_gaps() {
        cx.gap(nothing_checked(cx, scope, &findings));
    }
    Ok(findings)
}

fn add_result(
    cx: &Context<'_>,
    scope: &Path,
    check: &PlannedCheck,
    CheckResult { ledger, tool, outcome }: CheckResult,
    findings: &mut Findings,
) -> Outcome<()> {
    let interruption = outcome.err().map(Interrupt::into_partial_gap).transpose()?;
    let failure = ledger.failures().first().or(interruption.as_ref()).cloned();
    if let Some(cause) = failure.clone().filter(|cause| check.is_side_project && cause.kind() == GapKind::Install) {
        for file in &check.request.files {
            let status = Status::LeftOut(Omission::SideProject, cause.clone());
            findings.files.entry(file.clone()).or_default().push(FileReport { status, ..FileReport::default() });
        }
        return Ok(());
    }
    // It counts even if every file was reached: the tool's last word may have been about them.
    for cause in failure.into_iter().chain(interruption.clone()) {
        cx.gap(cause);
    }
    if ledger.is_assumed {
        cx.assume_finished();
    }
    for note in &ledger.notes {
        cx.note(note.clone());
    }

    let unexplained =
        interruption.unwrap_or_else(|| Gap::new(GapKind::Tool, format!("{} said nothing of them", tool.name)));
    let requested: HashSet<&PathBuf> = check.request.files.iter().collect();
    let mut checked = 0;
    for (file, mut report) in ledger.close(&check.request.files, &unexplained) {
        let is_requested = requested.contains(&file);
        if !is_requested && (!file.starts_with(scope) || cx.excludes(&file)) {
            continue;
        }
        if report.problems.dropped > 0 {
            let (more, most) = (counted(report.problems.dropped, "more problem"), limits::DIAGNOSTICS_PER_FILE);
            let reason = format!("it has {more} than the {most} that are kept for a file");
            report.status = Status::NotChecked(Gap::new(GapKind::Limit, reason));
        }
        let is_checked = is_requested && report.status.is_checked();
        let language = LANGUAGES.find(&file).filter(|language| !language.entry().not_source);
        let title = language.map_or(check.project.tool.language(), |language| &language.entry().title);
        let reports = findings.files.entry(file).or_default();
        if is_checked && !reports.iter().any(|other| other.status.is_checked()) {
            *findings.files_by_language.entry(title.to_owned()).or_default() += 1;
        }
        checked += usize::from(is_checked);
        reports.push(report);
    }
    if checked > 0 {
        let root = cx.files.relative(&check.project.root).to_owned();
        findings.checked.push(Checked { tool: tool.name, root, files: checked });
    }
    Ok(())
}

/// A file that any of its tools did not check is a gap. One that all of them left out is a note, unless it matters.
fn report(cx: &Context<'_>, files: &HashMap<PathBuf, Vec<FileReport>>, is_named: bool) {
    let unfinished = files.iter().filter(|(_, reports)| !reports.iter().all(|report| report.status.is_checked()));
    // A tool knows a file by the path through which it reached it.
    let behind_links = LazyCell::new(|| {
        let checked = files.iter().filter(|(_, reports)| reports.iter().any(|report| report.status.is_checked()));
        let links = checked.filter(|(file, _)| file.is_symlink());
        links.filter_map(|(link, _)| cx.files.resolve(link).ok()).collect::<HashSet<_>>()
    });
    for (file, reports) in unfinished.collect::<BTreeMap<_, _>>() {
        let is_left_out = reports.iter().all(|report| matches!(report.status, Status::LeftOut(..)));
        for (index, report) in reports.iter().enumerate() {
            match &report.status {
                Status::NotChecked(cause) if cause.kind() == GapKind::Configuration && behind_links.contains(file) => {}
                Status::NotChecked(cause) => cx.gap_about(file, NOT_CHECKED, cause),
                Status::LeftOut(..) if !is_left_out || index > 0 => {}
                Status::LeftOut(omission, cause) => {
                    if is_named || (!omission.holds_after_edit() && changes::is_changed(cx, file)) {
                        if !behind_links.contains(file) {
                            cx.gap_about(file, NOT_CHECKED, cause);
                        }
                    } else {
                        cx.left_out(file, *omission);
                    }
                }
                Status::Pending | Status::Checked(_) | Status::CheckedToFirstError => {}
            }
        }
    }
}

fn nothing_checked(cx: &Context<'_>, scope: &Path, findings: &Findings) -> Gap {
    let is_served = |file: &Path| cx.host.router.specs().any(|spec| spec.serves(file));
    let why = if !findings.files.is_empty() {
        "holds only files that were left out: ask about one by name"
    } else if !cx.files.files(scope, |file, info| info.is_ignored && is_served(file)).is_empty() {
        "holds only source files that git ignores: ask about one by name"
    } else if cx.files.has_folder(scope) {
        "holds no source file of a known language"
    } else {
        "is a folder of builds or dependencies"
    };
    Gap::new(GapKind::Configuration, format!("nothing was checked: {} {why}", cx.files.name(scope)))
}
