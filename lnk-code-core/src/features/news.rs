//! The errors that an agent's edits have brought, and the gaps, as far as it has not been told of them.

use std::path::Path;

use crate::analysis::problems::Report;
use crate::analysis::told::{Need, Told};
use crate::analysis::{AnalysisHost, Context, changes, since, stored_origin};
use crate::api::options::Since;
use crate::api::origin::EditsDigest;
use crate::api::{Answer, Baseline, Completeness, Diagnostic, Diagnostics, Occasion, Options, Severity, StoredSession};
use crate::base::deadline::{Interrupt, Outcome};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::gap::{Gap, GapKind};
use crate::base::limits;

pub(crate) fn news(host: &AnalysisHost, occasion: Occasion, options: &Options) -> Result<Answer<Diagnostics>> {
    let Some((baseline, session)) = options.baseline.as_ref().and_then(|it| Some((it, it.session()?))) else {
        return Err(Error::new(ErrorKind::InvalidArgument, "news needs a session: give it `Baseline::stored`"));
    };
    let root = host.vfs.root().path();
    let record = session.path(root, "told.json")?;
    let missed_start = make_up_for_missed_start(host, root, session, options)?;

    let edits = match host.run(options, "edits", |cx| Ok(changes::digest(cx.files, baseline)))?.found {
        EditsDigest::NoEdits => {
            session.update(&record, Told::all_undone)?;
            return Ok(answer(Vec::new(), missed_start.into_iter().collect(), options));
        }
        EditsDigest::Of(digest) => Some(digest),
        EditsDigest::Unknown => None,
    };
    let deadline = match session.update(&record, |told: &mut Told| told.need(occasion, edits))? {
        Need::None => return Ok(answer(Vec::new(), Vec::new(), options)),
        // The agent has waited for this check once already.
        Need::LateResult => options.deadline / limits::LATE_RESULT_SHARE,
        Need::Check => options.deadline,
    };
    let (mut errors, mut gaps) = check(host, baseline, &options.clone().deadline(deadline))?;
    session.update(&record, |told: &mut Told| told.sift(occasion, edits, &mut errors, &mut gaps))?;
    gaps.extend(missed_start);
    Ok(answer(errors, gaps, options))
}

/// A hook that was added in mid-session may first run after an edit. The last commit then stands for the start.
fn make_up_for_missed_start(
    host: &AnalysisHost,
    root: &Path,
    session: &StoredSession,
    options: &Options,
) -> Result<Option<Gap>> {
    if stored_origin::exists(session, root)? {
        return Ok(None);
    }
    let mut options = options.clone();
    options.baseline = None;
    let is_made_up = host.run(&options, "missed start", |cx| {
        let last_commit = since::overlay_of_revision(cx, "HEAD").ok();
        changes::store_start(session, cx.files, &last_commit.clone().unwrap_or_default())?;
        Ok(last_commit.is_some())
    })?;
    let reason = "the edits made so far were not checked, as the session's start was missed. Later ones will be";
    Ok((!is_made_up.found).then(|| Gap::new(GapKind::Configuration, reason)))
}

/// All the errors that the session's start did not have. A failure is a gap, so that it too is told only once.
fn check(host: &AnalysisHost, baseline: &Baseline, options: &Options) -> Result<(Vec<Diagnostic>, Vec<Gap>)> {
    let start = Since::Start(baseline.clone());
    let attempt = |cx: &Context<'_>| -> Outcome<Report> { Ok(since::check(cx, &start, cx.files.root())?.0) };
    let Answer { found, completeness, .. } = match host.run(&options.clone().severity(Severity::Error), "news", attempt)
    {
        Ok(answer) => answer,
        Err(error) => return Ok((Vec::new(), vec![Interrupt::Failed(error).into_partial_gap()?])),
    };
    let mut errors: Vec<Diagnostic> = found.files.into_iter().flat_map(|file| file.diagnostics).collect();
    errors.retain(|found| found.new && found.severity == Severity::Error);
    Ok((errors, completeness.gaps().to_vec()))
}

/// It is never confirmed: what was told before is left out, so it proves nothing about the project.
fn answer(errors: Vec<Diagnostic>, gaps: Vec<Gap>, options: &Options) -> Answer<Diagnostics> {
    let count = errors.len();
    let found = Diagnostics { page: options.page(errors), errors: count, new: count, ..Diagnostics::default() };
    Answer { found, completeness: Completeness::new(gaps, true), notes: Vec::new() }
}
