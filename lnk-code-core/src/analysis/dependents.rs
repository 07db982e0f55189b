//! Says, in an answer about one file, when the caller's edits to it broke other files.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Context, changes, navigation, plan, problems, since};
use crate::api::{Baseline, Severity};
use crate::base::deadline::{Interrupt, Outcome};
use crate::base::gap::{GapKind, name_some};
use crate::base::limits;
use crate::base::text::{counted, is_name_char};
use crate::extension::Language;
use crate::languages::LANGUAGES;
use crate::vfs::Pattern;

/// The answer is about `file` alone, so whatever is found or missed here is a note.
pub(crate) fn note_breakage(cx: &Context<'_>, file: &Path) -> Outcome<()> {
    let Some(baseline) = &cx.options.baseline else { return Ok(()) };
    if cx.has_gaps() || !changes::is_changed(cx, file) {
        return Ok(());
    }
    let mut options = cx.nested_options().baseline(baseline);
    options.deadline = options.deadline.min(limits::DEPENDENTS_WAIT);
    match users_of_edited_names(cx, baseline, file)? {
        Some(users) if users.is_empty() => return Ok(()),
        Some(users) => options.chosen = Some(users.into_iter().collect()),
        None => {
            let edited = LANGUAGES.of(file);
            let may_use_it = move |other: &dyn Language| other.name() == edited.name() || other.can_refer_to(edited);
            options.only = Some(Arc::new(move |other| may_use_it(LANGUAGES.of(other))));
        }
    }
    let answer = match cx.host.run(&options, "dependents", |cx| problems::check(cx, cx.files.root())) {
        Ok(answer) => answer,
        Err(error) => return Interrupt::Failed(error).into_partial_gap().map(drop).map_err(Interrupt::from),
    };
    if answer.completeness.gaps().iter().any(|gap| gap.kind() == GapKind::Retry) {
        cx.note("The files that use it are still being checked: ask about the whole project.".to_owned());
    }
    let mut report = answer.found;
    report
        .files
        .retain(|other| other.path != file && other.diagnostics.iter().any(|it| it.severity == Severity::Error));
    since::complete_baseline(cx, file, &report)?;

    let began = baseline.origin(cx.files.revision()).revision;
    let (mut broken, mut errors) = (Vec::new(), 0);
    for other in &report.files {
        let is_created = cx.files.info(&other.path).is_some_and(|info| info.created > began);
        let marks = baseline.peek(cx.files.last_edit(), &other.path, &other.fingerprints());
        let marks = marks.unwrap_or_else(|| vec![is_created; other.diagnostics.len()]);
        let new = other
            .diagnostics
            .iter()
            .zip(marks)
            .filter(|(it, is_new)| *is_new && it.severity == Severity::Error)
            .count();
        if new > 0 {
            broken.push(cx.files.relative(&other.path).to_owned());
            errors += new;
        }
    }
    if errors > 0 {
        let (errors, files) = (counted(errors, "new error"), name_some(&broken));
        cx.note(format!(
            "Your edits broke other files too: {errors} in {files}. Ask about the whole project to see them."
        ));
    }
    Ok(())
}

/// The other files that mention a declaration that was edited, or a word that is gone. `None` if that is not known,
/// or if a command checks the file, since a command costs the same for one file as for all.
fn users_of_edited_names(cx: &Context<'_>, baseline: &Baseline, file: &Path) -> Outcome<Option<BTreeSet<PathBuf>>> {
    let tools = plan::tools_of(cx, file)?;
    let Some(server) = tools.navigator.as_ref().filter(|server| tools.checkers.contains(server)) else {
        return Ok(None);
    };
    let outline = match navigation::outline_after_check(cx, server, file) {
        Ok(outline) => outline,
        Err(Interrupt::Stale) => return Err(Interrupt::Stale),
        Err(interrupt) => return Ok(interrupt.into_partial_gap().map(|_| None)?),
    };
    let source = cx.files.read(file)?;
    let original = baseline.origin(cx.files.revision()).original(file).unwrap_or_default();
    let original = String::from_utf8_lossy(&original);
    let words = |text| str::split(text, |c| !is_name_char(c)).collect::<BTreeSet<&str>>();
    let mut names: BTreeSet<&str> = words(&original).difference(&words(source.text())).copied().collect();

    let edited = changes::edits(cx, &[file.to_owned()]).lines(cx.files, file);
    let line_at = |offset| source.lines.position_at(offset).line();
    for declaration in outline.declarations.iter().filter(|it| !it.is_local && !it.is_group) {
        let (first, last) = (line_at(declaration.extent.start), line_at(declaration.extent.end));
        if edited.iter().any(|lines| lines.start <= last && first < lines.end) {
            names.insert(&declaration.name);
        }
    }
    names.retain(|name| name.starts_with(|c: char| !c.is_numeric()));
    if names.len() > limits::EDITED_NAMES {
        return Ok(None);
    }
    let mut users = BTreeSet::new();
    for name in names {
        users.extend(cx.files.grep(&Pattern::Word(name.to_owned()), cx.deadline)?.iter().cloned());
    }
    users.retain(|other| other != file && (cx.files.rules().is_source)(other));
    Ok(Some(users))
}
