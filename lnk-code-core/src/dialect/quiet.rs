//! The quiet rule, for a server that gives no proof. Its answers are complete at best, and never confirmed.

use std::collections::HashSet;
use std::path::Path;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::{Duration, Instant};

use serde_json::json;

use super::check::WINDOW;
use super::{Check, Dialect, Known, Reaction, concerns, is_source, pull};
use crate::answer::Gap;
use crate::call::{Outcome, unless_refused};
use crate::files::{Change, ChangeKind};
use crate::language::known_language;
use crate::limits;
use crate::lsp::method;
use crate::lsp::types::{Problems, document};
use crate::position::Breaks;
use crate::server::{Handshake, Health, Hold, Link, Server, State, Wait};

const QUIET: Duration = Duration::from_millis(500);
/// Many servers publish nothing for a clean file, so silence about new text has to count in the end.
const QUIET_WITHOUT_PUBLISH: Duration = Duration::from_secs(3);

pub(super) const KNOWN: Known = Known {
    programs: &[],
    own_name: "",
    fits: |_| true,
    create: |_| (Box::<Quiet>::default(), Handshake::default()),
    arguments: &[],
    breaks: Breaks::Protocol,
    counts_bom: false,
    needs_open: true,
    indexes_on_open: false,
    misreads_files: false,
    has_fixes: true,
    symbol_cap: 100,
};

#[derive(Default)]
struct Quiet {
    /// Versions only rise, and every one up to this has been waited out.
    waited_out: AtomicI64,
}

/// Whether the server counts as finished. `awaited` are the files given new text, each with the tick at which it was.
fn rule(state: &State, awaited: &[(&Path, u64)], now: Instant) -> Wait<()> {
    if state.is_working() {
        return Wait::More;
    }
    let done_at = state.last_stirred + if are_answered(state, awaited) { QUIET } else { QUIET_WITHOUT_PUBLISH };
    if now >= done_at { Wait::Done(()) } else { Wait::Until(done_at) }
}

fn are_answered(state: &State, awaited: &[(&Path, u64)]) -> bool {
    awaited.iter().all(|(file, sent)| {
        state.published.get(*file).is_some_and(|it| it.tick > *sent && !it.is_late && !it.may_be_clearing)
    })
}

/// A server that hangs is quiet too. Any reply, a refusal included, shows that this one does not.
fn hear_from(link: Link<'_>, file: &Path) -> Outcome<()> {
    let requests = [
        ("/documentSymbolProvider", method::OUTLINE),
        ("/hoverProvider", method::HOVER),
        ("/definitionProvider", method::DEFINITION),
    ];
    let Some((_, method)) = requests.into_iter().find(|(offer, _)| link.server.offers(offer)) else { return Ok(()) };
    let params = json!({"textDocument": document(file), "position": {"line": 0, "character": 0}});
    unless_refused(link.request(method, params)).map(drop)
}

fn wait_for_quiet(link: Link<'_>, awaited: &[(&Path, u64)]) -> Outcome<Vec<Gap>> {
    link.wait(|state| match rule(state, awaited, Instant::now()) {
        // A server that has not read the question is not done with it, and nothing announces that it has.
        Wait::Done(()) if link.server.has_unread_input() => Wait::Until(Instant::now() + QUIET),
        Wait::Done(()) if !are_answered(state, awaited) && link.server.is_computing() => {
            Wait::Until(Instant::now() + QUIET)
        }
        verdict => verdict,
    })?;
    link.look(|state| {
        let unwell = state.status.iter().filter(|status| status.health != Health::Ok);
        let message = format!("{} says that the project did not load in full: mend the cause", link.server.name);
        unwell.map(|status| Gap::new(&message).quoting(&status.message)).collect()
    })
}

impl Dialect for Quiet {
    fn reaction(&self, server: &Server, change: &Change) -> Reaction {
        let is_foreign = known_language(&change.path).is_some();
        if is_source(server, change) || (concerns(server, change) && !is_foreign) {
            Reaction::Tell
        } else {
            Reaction::Ignore
        }
    }

    fn sync(&self, link: Link<'_>, changes: &[Change]) -> Outcome<()> {
        let unopened =
            changes.iter().filter(|change| change.kind != ChangeKind::Deleted && !link.server.is_open(&change.path));
        let unopened: Vec<_> = unopened.filter(|change| is_source(link.server, change)).collect();
        super::tell(link, changes);
        // Not every server heeds watched events, and some check only on a save.
        for change in unopened.iter().filter(|change| change.path.starts_with(&link.server.root)) {
            if let (Ok(_open), Ok(source)) = (link.open(&change.path), link.server.folder.read(&change.path)) {
                link.save(&change.path, source.text());
            }
        }
        Ok(())
    }

    fn check(&self, link: Link<'_>, check: &Check<'_>) -> Outcome<()> {
        for batch in check.files.chunks(limits::OPEN_DOCUMENTS / 2) {
            check.go_on()?;
            let mut open = Vec::new();
            for file in batch {
                open.extend(check.or_skip(file, link.open(file))?);
            }
            self.check_open(link, check, &open)?;
        }
        Ok(())
    }

    fn ready(&self, link: Link<'_>) -> Outcome<Vec<Gap>> {
        wait_for_quiet(link, &[])
    }
}

impl Quiet {
    fn check_open(&self, link: Link<'_>, check: &Check<'_>, open: &[Hold<'_>]) -> Outcome<()> {
        let mut pulled = vec![None; open.len()];
        let offers_pulls = link.server.offers("/diagnosticProvider");
        if offers_pulls {
            // A server that is still loading may answer a pull with an empty report.
            wait_for_quiet(link, &[])?;
            for (documents, reports) in open.chunks(WINDOW).zip(pulled.chunks_mut(WINDOW)) {
                let pending: Vec<_> = documents.iter().map(|document| pull(link, &document.path)).collect();
                for (pending, report) in pending.into_iter().zip(reports) {
                    *report = unless_refused(pending.wait())?.as_ref().and_then(Problems::read_report);
                }
            }
        }
        let waited_out = self.waited_out.load(Ordering::Relaxed);
        let unanswered = open
            .iter()
            .zip(&pulled)
            .filter(|(document, pulled)| pulled.is_none() && document.sent.version > waited_out);
        let awaited: Vec<_> = unanswered.map(|(document, _)| (&*document.path, document.sent.tick)).collect();
        let mut gaps = wait_for_quiet(link, &awaited)?;
        let rests_on_silence = link.look(|state| state.is_unheeding() || !are_answered(state, &awaited))?;
        if let Some(document) = open.first().filter(|_| rests_on_silence) {
            hear_from(link, &document.path)?;
            gaps = wait_for_quiet(link, &awaited)?;
        }
        let (newest, silence) =
            link.look(|state| (open.iter().map(|document| document.sent.version).max(), state.last_stirred.elapsed()))?;
        if silence >= QUIET_WITHOUT_PUBLISH {
            self.waited_out.fetch_max(newest.unwrap_or_default(), Ordering::Relaxed);
        }

        for (document, pulled) in open.iter().zip(pulled) {
            let file = &document.path;
            let (pushed, is_late, has_spoken) = link.look(|state| {
                let published = state.published.get(file);
                let has_spoken = published.is_some_and(|it| it.tick > document.sent.tick && !it.may_be_clearing);
                (state.problems(file), published.is_some_and(|published| published.is_late), has_spoken)
            })?;
            match pulled {
                Some(pulled) if is_late => check.checked(file, pulled),
                Some(pulled) => check.checked(file, union(pulled, &pushed)),
                None if is_late && (has_spoken || !pushed.items.is_empty()) => {
                    check.skip(file, format!("{} reported only on an older text: ask again", link.server.name));
                }
                None if offers_pulls && !has_spoken => {
                    check.skip(file, format!("{} gave no report when it was asked: ask again", link.server.name));
                }
                None => check.checked(file, pushed),
            }
        }
        gaps.into_iter().for_each(|gap| check.fail(gap));
        Ok(())
    }
}

/// A server may push some problems and keep others for a pull, or tell one both ways in different words.
fn union(pulled: Problems, pushed: &Problems) -> Problems {
    let key = |problem: &crate::lsp::types::Problem| (problem.span.start.line(), problem.severity, problem.code());
    let known: HashSet<_> = pushed.items.iter().map(key).collect();
    let dropped = pulled.dropped.max(pushed.dropped);
    let others = pulled.items.into_iter().filter(|problem| !known.contains(&key(problem)));
    Problems { dropped, ..pushed.items.iter().cloned().chain(others).collect() }
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;

    fn after(messages: &[(&str, Value)]) -> State {
        let mut state = State::new(Path::new("/").into(), Value::Null);
        messages.iter().for_each(|(method, params)| state.take_notification(method, params));
        state
    }

    fn progress(kind: &str) -> (&'static str, Value) {
        (method::PROGRESS, json!({"token": 1, "value": {"kind": kind}}))
    }

    fn publish(file: &str) -> (&'static str, Value) {
        (method::PUBLISH, json!({"uri": format!("file://{file}"), "diagnostics": []}))
    }

    #[test]
    fn work_in_progress_is_never_quiet() {
        let state = after(&[progress("begin")]);
        assert_eq!(rule(&state, &[], state.last_stirred + Duration::from_secs(3600)), Wait::More);
    }

    #[test]
    fn half_a_second_of_quiet_is_enough_once_new_text_was_answered() {
        let state = after(&[progress("begin"), publish("/a"), progress("end")]);
        let (awaited, stirred) = ([(Path::new("/a"), 0)], state.last_stirred);
        assert_eq!(rule(&state, &awaited, stirred), Wait::Until(stirred + QUIET));
        assert_eq!(rule(&state, &awaited, stirred + QUIET), Wait::Done(()));
    }

    #[test]
    fn new_text_with_no_newer_publish_takes_three_seconds() {
        let state = after(&[publish("/a"), publish("/b")]);
        let (awaited, stirred) = ([(Path::new("/a"), 1)], state.last_stirred);
        assert_eq!(rule(&state, &awaited, stirred + QUIET), Wait::Until(stirred + QUIET_WITHOUT_PUBLISH));
        assert_eq!(rule(&state, &awaited, stirred + QUIET_WITHOUT_PUBLISH), Wait::Done(()));
    }
}
