//! Compares the problems on disk with those of an earlier tree: a git revision, or the start of a baseline.
//!
//! The earlier tree is checked in a view, only when a problem on disk calls for it, and its results are kept.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::problems::{self, FileDiagnostics, Report};
use super::view::{Edited, View};
use super::{Context, changes, plan};
use crate::api::fingerprint::{Fingerprint, pair_off, pair_off_same_lines};
use crate::api::options::Since;
use crate::api::origin::KnownProblems;
use crate::api::{Baseline, Completeness};
use crate::base::deadline::{Interrupt, Outcome};
use crate::base::gap::{Gap, GapKind};
use crate::base::limits;
use crate::base::sync::lock;
use crate::base::text::inline;
use crate::vfs::{Overlay, Repository, Revision, Vfs};

/// The revisions that were last asked for, the latest last.
#[derive(Default)]
pub(super) struct Revisions {
    /// The whole repository's files, if the workspace is only a part of it.
    repository_files: Option<Arc<Vfs>>,
    cached: Vec<CachedRevision>,
}

struct CachedRevision {
    revision: Revision,
    /// Packages and generated files are the disk's, so the results hold only until one of those changes.
    last_shared_change: u64,
    problems: Arc<Mutex<KnownProblems>>,
    /// With the revision of the disk for which they hold.
    difference: Option<(u64, Arc<Overlay>, Baseline)>,
}

/// An earlier tree, and what is known of its problems.
struct Earlier<'a> {
    overlay: &'a Overlay,
    problems: &'a Mutex<KnownProblems>,
}

/// How many problems both trees have, and how many only the earlier one, if that is known.
#[derive(Clone, Copy, Default)]
pub(crate) struct Difference {
    pub(crate) existing: usize,
    pub(crate) fixed: Option<usize>,
}

/// Checks the scope, and takes out the problems that the earlier tree had.
pub(crate) fn check(cx: &Context<'_>, since: &Since, scope: &Path) -> Outcome<(Report, Difference)> {
    match since {
        Since::Revision(name) => {
            let (overlay, baseline, known) = read_revision(cx, name)?;
            // What differs from the revision counts as edited, whoever asks.
            let options = cx.nested_options().baseline(&baseline);
            let report = cx.adopt(cx.host.run(&options, "since", |cx| problems::check(cx, scope))?);
            let earlier = Earlier { overlay: &overlay, problems: &known };
            earlier.subtract_from(cx, report, scope, &format!("`{}`", inline(name)))
        }
        Since::Start(baseline) => {
            const START: &str = "the start of the session";
            let report = problems::check(cx, scope)?;
            let origin = baseline.origin(cx.files.revision());
            match changes::overlay(cx.files, origin) {
                Ok(overlay) => {
                    Earlier { overlay: &overlay, problems: &origin.problems }.subtract_from(cx, report, scope, START)
                }
                Err(error) => {
                    for file in report.files.iter().filter(|file| has_problems(cx, file)) {
                        cx.gap_about(&file.path, &format!("not compared with {START}"), &Gap::from_error(&error));
                    }
                    Ok((report, Difference::default()))
                }
            }
        }
    }
}

/// Lets the caller's baseline mark problems in files that no earlier answer has checked.
pub(crate) fn complete_baseline(cx: &Context<'_>, scope: &Path, report: &Report) -> Outcome<()> {
    let Some(baseline) = &cx.options.baseline else { return Ok(()) };
    let origin = baseline.origin(cx.files.revision());
    let is_untouched = cx.files.last_edit() <= origin.revision && origin.since.is_none();
    if is_untouched {
        return Earlier { overlay: &Overlay::new(), problems: &origin.problems }.learn(cx, scope, report).map(drop);
    }
    if origin.since.is_some() || !report.files.iter().any(|file| has_problems(cx, file) && !baseline.knows(&file.path))
    {
        return Ok(());
    }
    let failure = match changes::overlay(cx.files, origin) {
        Ok(overlay) => Earlier { overlay: &overlay, problems: &origin.problems }.learn(cx, scope, report)?,
        Err(error) => Some(Gap::from_error(&error)),
    };
    baseline.learn_origin();
    if let Some(cause) = failure {
        cx.note(format!(
            "Not every new problem may be marked, as the session's start was not checked: {}.",
            cause.message()
        ));
    }
    Ok(())
}

/// What turns the disk into this git revision.
pub(crate) fn overlay_of_revision(cx: &Context<'_>, name: &str) -> Outcome<Arc<Overlay>> {
    Ok(read_revision(cx, name)?.0)
}

fn read_revision(cx: &Context<'_>, name: &str) -> Outcome<(Arc<Overlay>, Baseline, Arc<Mutex<KnownProblems>>)> {
    let repository = Repository::open(cx.files)?;
    let tree = repository.find(name)?;
    let mut revisions = cx.host.revisions.lock(cx.deadline, "a revision was being read")?;
    let disk = if cx.files.reach().path() == cx.files.root() {
        cx.files.fork()
    } else {
        let whole = revisions.repository_files.get_or_insert_with(|| Vfs::new(cx.files.reach(), cx.files.rules()));
        whole.refresh(cx.deadline)?
    };
    let last_shared_change = disk.last_shared_change();
    let cached = &mut revisions.cached;
    cached.retain(|it| it.last_shared_change == last_shared_change);
    let mut own = match cached.iter().position(|it| it.revision.tree == tree) {
        Some(index) => cached.remove(index),
        None => CachedRevision {
            revision: repository.revision(tree)?,
            last_shared_change,
            problems: Arc::default(),
            difference: None,
        },
    };
    let difference = match own.difference.take().filter(|(revision, ..)| *revision == disk.revision()) {
        Some((_, overlay, baseline)) => Ok((overlay, baseline)),
        None => repository.overlay(&mut own.revision, &disk, cx.deadline).map(|overlay| {
            let baseline = changes::baseline_from(&overlay);
            (Arc::new(overlay), baseline)
        }),
    };
    own.difference = difference.clone().ok().map(|(overlay, baseline)| (disk.revision(), overlay, baseline));
    let problems = own.problems.clone();
    cached.drain(..(cached.len() + 1).saturating_sub(limits::CACHED_REVISIONS));
    cached.push(own);
    difference.map(|(overlay, baseline)| (overlay, baseline, problems))
}

fn has_problems(cx: &Context<'_>, file: &FileDiagnostics) -> bool {
    file.diagnostics.iter().any(|found| found.severity <= cx.options.severity)
}

impl Earlier<'_> {
    /// `name` is how messages call this tree. Problems that cannot be compared stay, and are a gap.
    fn subtract_from(
        &self,
        cx: &Context<'_>,
        mut report: Report,
        scope: &Path,
        name: &str,
    ) -> Outcome<(Report, Difference)> {
        let failure = self.learn(cx, scope, &report)?;
        let cause = failure.unwrap_or_else(|| Gap::new(GapKind::Tool, "it could not be checked there"));
        let known = lock(self.problems);
        let is_compared = |file: &FileDiagnostics| {
            self.overlay.is_empty() || self.is_created(&file.path) || known.files.contains_key(&file.path)
        };
        for file in report.files.iter_mut().filter(|file| has_problems(cx, file) && !is_compared(file)) {
            cx.gap_about(&file.path, &format!("not compared with {name}"), &cause);
            // If no later call will know better, the problems of an edited file must not pass for old ones.
            if cause.kind() != GapKind::Retry && self.overlay.contains_key(&file.path) {
                file.mark(vec![true; file.diagnostics.len()]);
            }
        }
        let mut files: Vec<&mut FileDiagnostics> = report.files.iter_mut().filter(|file| is_compared(file)).collect();
        let gone = if self.overlay.is_empty() { Vec::new() } else { self.mark_new(cx, &known, &mut files) };

        let mut existing = 0;
        for file in files {
            existing += file.diagnostics.iter().filter(|it| !it.new && it.severity <= cx.options.severity).count();
            file.diagnostics.retain(|found| found.new);
        }
        let is_all_known = known.folders.iter().any(|folder| scope.starts_with(folder));
        let fixed = is_all_known.then(|| gone.iter().filter(|it| it.severity <= cx.options.severity).count());
        Ok((report, Difference { existing, fixed }))
    }

    /// Returns the earlier problems that are gone.
    fn mark_new(
        &self,
        cx: &Context<'_>,
        known: &KnownProblems,
        files: &mut [&mut FileDiagnostics],
    ) -> Vec<Fingerprint> {
        let deleted = self.overlay.keys().filter(|path| !cx.files.has_file(path));
        let mut of_deleted: Vec<Fingerprint> =
            deleted.filter_map(|path| known.files.get(path)).flatten().copied().collect();
        let mut gone = Vec::new();
        let mut marks = Vec::new();
        for file in files.iter() {
            let (present, old) = (file.fingerprints(), known.files.get(&file.path).cloned().unwrap_or_default());
            let mut is_new = vec![true; present.len()];
            let left_over = pair_off(old, &present, &mut is_new);
            gone.extend(
                left_over.into_iter().filter(|it| file.checked_down_to.is_some_and(|least| it.severity <= least)),
            );
            marks.push((present, is_new));
        }
        // A problem may have moved to another file with its line, or with the whole file.
        for (present, is_new) in &mut marks {
            of_deleted = pair_off_same_lines(of_deleted, present, is_new);
            gone = pair_off_same_lines(gone, present, is_new);
        }
        for (file, (_, is_new)) in files.iter_mut().zip(marks) {
            file.mark(is_new);
        }
        [gone, of_deleted].concat()
    }

    fn is_created(&self, file: &Path) -> bool {
        self.overlay.get(file).is_some_and(Option::is_none)
    }

    /// Checks as much of this tree as the report's problems need. Gives the cause if that did not end.
    fn learn(&self, cx: &Context<'_>, scope: &Path, report: &Report) -> Outcome<Option<Gap>> {
        if self.overlay.is_empty() {
            // A tool may have seen an edit that came during the check, whose errors would then pass for old ones.
            if cx.host.vfs.refresh(cx.deadline).is_ok_and(|now| now.last_edit() == cx.files.last_edit()) {
                self.record(scope, report, !cx.has_gaps() && scope.is_dir());
            }
            return Ok(None);
        }
        match self.check_in_view(cx, scope, report) {
            Ok(failure) => Ok(failure),
            Err(Interrupt::Stale) => Err(Interrupt::Stale),
            Err(interrupt) => Ok(Some(interrupt.into_partial_gap()?)),
        }
    }

    /// The files with problems of which it is not known what they had in this tree.
    fn unknown_files(&self, cx: &Context<'_>, report: &Report) -> Vec<PathBuf> {
        let known = lock(self.problems);
        let files = report.files.iter().filter(|file| has_problems(cx, file)).map(|file| &file.path);
        files.filter(|file| !self.is_created(file) && !known.files.contains_key(*file)).cloned().collect()
    }

    fn check_in_view(&self, cx: &Context<'_>, scope: &Path, report: &Report) -> Outcome<Option<Gap>> {
        // A problem can come from any file that has changed.
        let holds_all_changes = scope.is_dir() && self.overlay.keys().all(|path| path.starts_with(scope));
        let folder = if holds_all_changes { scope } else { cx.files.root() };
        let unknown = self.unknown_files(cx, report);
        // Configuration and build output cannot be named. The check of a project mentions them only if they have problems.
        let can_be_named = |file: &PathBuf| cx.files.has_file(file) && plan::tools_of(cx, file).is_ok();
        let unnamed: Vec<&PathBuf> = unknown.iter().filter(|file| !can_be_named(file)).collect();
        let is_folder_known = lock(self.problems).folders.iter().any(|known| folder.starts_with(known));
        let may_have_moved =
            self.overlay.values().any(Option::is_some) && report.files.iter().any(|it| has_problems(cx, it));
        if unknown.is_empty() && (is_folder_known || !may_have_moved) {
            return Ok(None);
        }

        let mut view = View::open(cx, self.overlay)?;
        let mut gaps = Vec::new();
        if (!is_folder_known || !unnamed.is_empty()) && view.has(folder)? {
            gaps = self.check_and_record(cx, &mut view, folder)?;
            if gaps.iter().all(|gap| gap.kind() == GapKind::Blocked) {
                for file in unnamed {
                    lock(self.problems).files.entry(file.clone()).or_default();
                }
            }
        }
        // A check of a folder leaves out some files that are checked when they are named or edited.
        for file in self.unknown_files(cx, report).iter().take(limits::EARLIER_NAMED_FILES) {
            let rules_it_out =
                |gap: &Gap| gap.kind() == GapKind::Retry || gap.files().iter().any(|it| file.ends_with(it));
            if !gaps.iter().any(rules_it_out) {
                gaps.extend(self.check_and_record(cx, &mut view, file)?);
            }
        }
        let is_unfinished = gaps.iter().any(|gap| gap.kind() == GapKind::Retry);
        if !is_unfinished {
            // Asking again would give the same gaps.
            lock(self.problems).folders.push(folder.to_owned());
            view.close();
        }
        // What a tool printed is not passed on: the text that it quotes is no file of the workspace.
        let cause = gaps.iter().find(|gap| !is_unfinished || gap.kind() == GapKind::Retry);
        Ok(cause
            .filter(|_| is_unfinished || !self.unknown_files(cx, report).is_empty())
            .map(|gap| gap.clone().quoting("")))
    }

    /// Gives the answer's gaps.
    fn check_and_record(&self, cx: &Context<'_>, view: &mut View<'_>, scope: &Path) -> Outcome<Vec<Gap>> {
        let answer = view.check(scope, cx.nested_options(), Edited::Nothing)?;
        if answer.completeness == Completeness::Assumed {
            cx.assume_finished();
        }
        self.record(scope, &answer.found, false);
        Ok(answer.completeness.gaps().to_vec())
    }

    fn record(&self, scope: &Path, report: &Report, is_whole_folder: bool) {
        let mut known = lock(self.problems);
        for file in report.files.iter().filter(|file| file.is_settled) {
            known.files.insert(file.path.clone(), file.fingerprints());
        }
        if is_whole_folder && !known.folders.iter().any(|folder| scope.starts_with(folder)) {
            known.folders.push(scope.to_owned());
        }
    }
}
