//! The quiet rule: the adapter for a server with no known completion signal. It counts as finished once it has gone
//! quiet, so its answers are complete at best, and never confirmed.

use std::collections::HashSet;
use std::path::Path;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::{Duration, Instant};

use serde_json::json;

use super::{Adapter, AdapterKind, Check, Navigator, Reaction, WINDOW, concerns, is_source};
use crate::base::deadline::{Outcome, unless_refused};
use crate::base::error::Result;
use crate::base::gap::{Gap, GapKind};
use crate::base::limits;
use crate::lsp::proto::document;
use crate::lsp::{
    Client, Connection, Encoding, Health, Initialization, OpenDocument, Problem, Problems, State, Wait, method,
};
use crate::vfs::{Change, ChangeKind};

const QUIET: Duration = Duration::from_millis(500);
/// Many servers publish nothing for a clean file, so silence about new text has to count in the end.
const QUIET_WITHOUT_PUBLISH: Duration = Duration::from_secs(3);

pub(crate) const KIND: AdapterKind = AdapterKind {
    programs: &[],
    server_name: None,
    fits: |_| true,
    arguments: &[],
    encoding: Encoding::PROTOCOL,
    create: |_| Ok((Box::<Quiet>::default(), Initialization::default())),
};

#[derive(Default)]
struct Quiet {
    /// Versions only rise, and every one up to this has been waited out.
    waited_out: AtomicI64,
    /// Another file has changed since every version up to this was sent.
    outdated: AtomicI64,
}

/// Whether the server counts as finished. `awaited` are the files given new text, each with the tick at which it was.
fn rule(state: &State, awaited: &[(&Path, u64)], now: Instant) -> Wait<()> {
    if state.is_working() {
        return Wait::More;
    }
    let done_at = state.last_activity + if are_answered(state, awaited) { QUIET } else { QUIET_WITHOUT_PUBLISH };
    if now >= done_at { Wait::Done(()) } else { Wait::Until(done_at) }
}

fn are_answered(state: &State, awaited: &[(&Path, u64)]) -> bool {
    awaited.iter().all(|(file, sent)| {
        state.published.get(*file).is_some_and(|it| it.tick > *sent && !it.is_late && !it.may_be_clearing)
    })
}

/// A server that hangs is quiet too. Any reply, a refusal included, shows that this one does not.
fn ping(server: Connection<'_>, file: &Path) -> Outcome<()> {
    let requests = [
        ("/documentSymbolProvider", method::OUTLINE),
        ("/hoverProvider", method::HOVER),
        ("/definitionProvider", method::DEFINITION),
    ];
    let Some((_, method)) = requests.into_iter().find(|(offer, _)| server.client.offers(offer)) else { return Ok(()) };
    let params = json!({"textDocument": document(file), "position": {"line": 0, "character": 0}});
    unless_refused(server.request(method, params)).map(drop)
}

fn wait_for_quiet(server: Connection<'_>, awaited: &[(&Path, u64)]) -> Outcome<Option<Gap>> {
    server.wait(|state| match rule(state, awaited, Instant::now()) {
        // A server that has not read the question is not done with it, and nothing announces that it has.
        Wait::Done(()) if server.client.has_unread_input() => Wait::Until(Instant::now() + QUIET),
        Wait::Done(()) if !are_answered(state, awaited) && is_computing(server.client) => {
            Wait::Until(Instant::now() + QUIET)
        }
        verdict => verdict,
    })?;
    server.read_state(|state| {
        let status = state.status.as_ref().filter(|status| status.health != Health::Ok)?;
        let reason = format!("{} says that the project did not load in full: fix the cause", server.client.name);
        Some(Gap::new(GapKind::Configuration, reason).quoting(&status.message))
    })
}

fn is_computing(client: &Client) -> bool {
    client.usage().is_some_and(|usage| usage.is_running)
}

impl Navigator for Quiet {
    fn has_completion_signal(&self) -> bool {
        false
    }

    fn ready(&self, server: Connection<'_>) -> Outcome<Option<Gap>> {
        wait_for_quiet(server, &[])
    }
}

impl Adapter for Quiet {
    fn reaction(&self, client: &Client, change: &Change) -> Reaction {
        let is_foreign = (client.read_set().rules().is_source)(&change.path);
        let is_watched = || client.state().watchers.matches(&client.root, &change.path);
        if is_source(client, change) || (concerns(client, change) && !is_foreign) || is_watched() {
            Reaction::Sync
        } else {
            Reaction::Ignore
        }
    }

    fn sync(&self, server: Connection<'_>, changes: &[Change]) -> Outcome<()> {
        let unopened =
            changes.iter().filter(|change| change.kind != ChangeKind::Deleted && !server.client.is_open(&change.path));
        let unopened: Vec<_> = unopened.filter(|change| is_source(server.client, change)).collect();
        let newest_before = server.client.state().newest_version;
        server.notify_changes(changes);
        // Not every server heeds watched events, and some check only on a save.
        for change in unopened.iter().filter(|change| change.path.starts_with(&server.client.root)) {
            if let (Ok(_open), Ok(source)) = (server.open(&change.path), server.files.read_latest(&change.path)) {
                server.save(&change.path, source.text());
            }
        }
        // Of several changed files, the first was sent before the server knew of the last.
        let outdated = if changes.len() == 1 { newest_before } else { server.client.state().newest_version };
        self.outdated.store(outdated, Ordering::Relaxed);
        Ok(())
    }

    fn check(&self, server: Connection<'_>, check: &Check<'_>) -> Outcome<()> {
        for batch in check.files().chunks(limits::OPEN_DOCUMENTS / 2) {
            check.yield_if_superseded()?;
            let mut open = Vec::new();
            for file in batch {
                open.extend(check.or_not_checked(file, self.open(server, file))?);
            }
            self.check_open(server, check, &open)?;
        }
        Ok(())
    }
}

impl Quiet {
    /// Nothing in the protocol makes a server publish again on a file when another one changes, but opening it does.
    fn open<'a>(&self, server: Connection<'a>, file: &Path) -> Result<OpenDocument<'a>> {
        let document = server.open(file)?;
        let is_only_pulled =
            server.client.offers("/diagnosticProvider") && !server.client.state().published.contains_key(file);
        if is_only_pulled || document.sent.version > self.outdated.load(Ordering::Relaxed) {
            return Ok(document);
        }
        server.reopen(file)
    }

    fn check_open(&self, server: Connection<'_>, check: &Check<'_>, open: &[OpenDocument<'_>]) -> Outcome<()> {
        let mut pulled = vec![None; open.len()];
        let offers_pulls = server.client.offers("/diagnosticProvider");
        if offers_pulls {
            // A server that is still loading may answer a pull with an empty report.
            wait_for_quiet(server, &[])?;
            for (documents, reports) in open.chunks(WINDOW).zip(pulled.chunks_mut(WINDOW)) {
                let pending: Vec<_> =
                    documents.iter().map(|document| server.pull_diagnostics(&document.path)).collect();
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
        let mut failure = wait_for_quiet(server, &awaited)?;
        let rests_on_silence = server.read_state(|state| state.has_been_silent() || !are_answered(state, &awaited))?;
        if let Some(document) = open.first().filter(|_| rests_on_silence) {
            ping(server, &document.path)?;
            failure = wait_for_quiet(server, &awaited)?;
        }
        let (newest, silence) = server.read_state(|state| {
            (open.iter().map(|document| document.sent.version).max(), state.last_activity.elapsed())
        })?;
        if silence >= QUIET_WITHOUT_PUBLISH {
            self.waited_out.fetch_max(newest.unwrap_or_default(), Ordering::Relaxed);
        }

        for (document, pulled) in open.iter().zip(pulled) {
            let file = &document.path;
            let (pushed, is_late, has_spoken) = server.read_state(|state| {
                let published = state.published.get(file);
                let has_spoken = published.is_some_and(|it| it.tick > document.sent.tick && !it.may_be_clearing);
                (state.problems(file), published.is_some_and(|published| published.is_late), has_spoken)
            })?;
            match pulled {
                Some(pulled) if is_late => check.checked(file, pulled),
                Some(pulled) => check.checked(file, union(pulled, &pushed)),
                None if is_late && (has_spoken || !pushed.items.is_empty()) => {
                    let reason = format!("{} reported only on an older text: ask again", server.client.name);
                    check.not_checked(file, Gap::new(GapKind::Retry, reason));
                }
                None if offers_pulls && !has_spoken => {
                    let reason = format!("{} gave no report when it was asked: ask again", server.client.name);
                    check.not_checked(file, Gap::new(GapKind::Retry, reason));
                }
                None => check.checked(file, pushed),
            }
        }
        if let Some(failure) = failure {
            check.fail(failure);
        }
        Ok(())
    }
}

/// A server may push some problems and keep others for a pull, or tell one both ways in different words.
fn union(pulled: Problems, pushed: &Problems) -> Problems {
    let key = |problem: &Problem| {
        let kind = problem.code().unwrap_or_else(|| problem.message.clone());
        (problem.span.start, problem.severity, kind)
    };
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
        for (method, params) in messages {
            state.take_notification(method, params);
        }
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
        assert_eq!(rule(&state, &[], state.last_activity + Duration::from_secs(3600)), Wait::More);
    }

    #[test]
    fn half_a_second_of_quiet_is_enough_once_new_text_was_answered() {
        let state = after(&[progress("begin"), publish("/a"), progress("end")]);
        let (awaited, stirred) = ([(Path::new("/a"), 0)], state.last_activity);
        assert_eq!(rule(&state, &awaited, stirred), Wait::Until(stirred + QUIET));
        assert_eq!(rule(&state, &awaited, stirred + QUIET), Wait::Done(()));
    }

    #[test]
    fn new_text_with_no_newer_publish_takes_three_seconds() {
        let state = after(&[publish("/a"), publish("/b")]);
        let (awaited, stirred) = ([(Path::new("/a"), 1)], state.last_activity);
        assert_eq!(rule(&state, &awaited, stirred + QUIET), Wait::Until(stirred + QUIET_WITHOUT_PUBLISH));
        assert_eq!(rule(&state, &awaited, stirred + QUIET_WITHOUT_PUBLISH), Wait::Done(()));
    }
}
