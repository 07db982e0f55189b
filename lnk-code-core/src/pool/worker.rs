//! The thread that owns one project's server: it starts it, keeps it up to date, and runs its proofs.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant};

use crossbeam_channel::Receiver;

use super::session::{Need, Session};
use super::slot::{Slot, Turn};
use crate::call::{Call, Outcome, Stop};
use crate::dialect::{Check, Known, Start};
use crate::error::{Error, ErrorKind};
use crate::limits;
use crate::lsp::types::merge;
use crate::server::{Ending, Link, Server};
use crate::spec::ServerSpec;
use crate::sync::lock;

/// The crashes since a server last gave an answer.
#[derive(Default)]
pub(super) struct Crashes {
    count: u32,
    last: Option<Crash>,
}

struct Crash {
    at: Instant,
    /// An edit may have mended the cause, so the backoff holds only while the disk is as it was.
    generation: u64,
    what: String,
    stderr: String,
}

pub(super) fn run(slot: &Slot, rings: &Receiver<()>) {
    while let Some(turn) = next_turn(slot, rings) {
        let call = Call::lasting(turn.patience.max(limits::ORPHANED_WORK));
        let outcome = catch_unwind(AssertUnwindSafe(|| take_turn(slot, &turn, &call))).unwrap_or_else(|_| {
            stop_server(slot);
            Err(Error::new(ErrorKind::Server, "this call met a bug in Link Code: please report it").into())
        });
        if matches!(outcome, Err(Stop::Deadline(_))) {
            stop_server(slot);
        }
        let mut desk = lock(&slot.desk);
        desk.turns.retain(|other| !Arc::ptr_eq(other, &turn));
        desk.last_use = Some(Instant::now());
        drop(desk);
        let _ = turn.outcome.set((outcome, call.started().elapsed().saturating_sub(call.waited())));
        lock(&turn.open).take();
    }
}

/// `None` once the slot is closed, or has been idle for long enough.
fn next_turn(slot: &Slot, rings: &Receiver<()>) -> Option<Arc<Turn>> {
    loop {
        let generation = lock(&slot.tree).generation();
        let mut desk = lock(&slot.desk);
        desk.turns.retain(|turn| Arc::strong_count(turn) > 1);
        if desk.is_closed {
            return None;
        }
        if let Some(turn) = desk.turns.front() {
            let _ = turn.began.set(generation);
            return Some(turn.clone());
        }
        if desk.session.as_ref().is_some_and(|session| Arc::strong_count(session) > 1) {
            desk.last_use = Some(Instant::now());
        }
        let left = slot.idle.saturating_sub(desk.last_use.map_or(slot.idle, |last| last.elapsed()));
        if left.is_zero() {
            // Under the lock, so that the next call's worker never meets this one's server.
            desk.session.take().into_iter().for_each(|session| session.server.end(Ending::Retired));
            desk.bell = None;
            return None;
        }
        drop(desk);
        let _ = rings.recv_timeout(left);
    }
}

fn take_turn(slot: &Slot, turn: &Arc<Turn>, call: &Call) -> Outcome<Arc<Session>> {
    let session = bring_up_to_date(slot, turn.arrived, call)?;
    let request = &turn.request;
    if request.files.is_empty() {
        return Ok(session);
    }
    let (server, began) = (&session.server, Instant::now());
    let _ = turn.since.set(server.state().tick);
    let should_yield = || {
        let mut desk = lock(&slot.desk);
        // The queue and this thread hold one reference each.
        let is_in_the_way =
            Arc::strong_count(turn) == 2 && desk.turns.iter().skip(1).any(|next| Arc::strong_count(next) > 1);
        if is_in_the_way {
            desk.turns.retain(|other| !Arc::ptr_eq(other, turn));
        }
        is_in_the_way
    };
    let check = Check {
        files: &request.files,
        is_one_file: request.is_one_file,
        has_ignored: request.has_ignored,
        server,
        tree: &slot.tree,
        counts_bom: session.known.counts_bom,
        report: &turn.report,
        should_yield: &should_yield,
    };
    session.dialect.check(Link { server, call }, &check)?;
    log::debug!("{}: checked {} files in {:.1?}", server.name, request.files.len(), began.elapsed());
    slot.note_answer();
    Ok(session)
}

fn bring_up_to_date(slot: &Slot, arrived: Instant, call: &Call) -> Outcome<Arc<Session>> {
    let running = {
        let desk = lock(&slot.desk);
        desk.session.clone().filter(|_| desk.is_up)
    };
    let Some(session) = running else { return start(slot, call) };
    match session.need(&slot.tree, arrived) {
        Need::Nothing => {}
        Need::Restart => return start(slot, call),
        Need::Sync { changes, generation, reload } => {
            let (link, began) = (Link { server: &session.server, call }, Instant::now());
            if !changes.is_empty() {
                session.dialect.sync(link, &changes)?;
            }
            if reload {
                session.server.state().forget_load_failure();
                session.dialect.reload(link)?;
            }
            session.note_synced(generation);
            log::debug!("{}: took in {} changes in {:.1?}", session.server.name, changes.len(), began.elapsed());
        }
    }
    Ok(session)
}

fn start(slot: &Slot, call: &Call) -> Outcome<Arc<Session>> {
    stop_server(slot);
    back_off(slot)?;
    let began = Instant::now();
    let spec = slot.launcher.choose(&slot.spec, &slot.root, slot.folder.root())?;
    let mut session = launch(slot, &spec, Known::by_command(&spec), call)?;
    let actual = session.server.identity().map_or(session.known, |identity| Known::by_identity(&spec, identity));
    if !actual.is(session.known) {
        // It was started with another dialect's options.
        stop_server(slot);
        session = launch(slot, &spec, actual, call)?;
    }
    lock(&slot.desk).is_up = true;
    log::debug!("{}: started in {:?} in {:.1?}", session.server.name, slot.root, began.elapsed());
    Ok(session)
}

fn launch(slot: &Slot, spec: &ServerSpec, known: &'static Known, call: &Call) -> Outcome<Arc<Session>> {
    let (generation, strays) = {
        let tree = lock(&slot.tree);
        (tree.generation(), tree.strays())
    };
    let process = slot.launcher.launch(spec, known.arguments, &slot.root, slot.folder.root())?;
    let start = Start { spec, root: &slot.root, folder: &slot.folder, tree: &slot.tree, options: process.options() };
    let (dialect, handshake) = (known.create)(&start);
    let mut settings = spec.settings.clone();
    merge(&mut settings, &handshake.settings);
    let server = Server::attach(process, spec.clone(), slot.root.clone(), slot.folder.clone(), strays, settings)?;
    let session = Arc::new(Session::new(server, dialect, known, generation));
    {
        let mut desk = lock(&slot.desk);
        if desk.is_closed {
            return Err(Stop::Overtaken);
        }
        desk.session = Some(session.clone());
    }
    let server = &session.server;
    let failure = |what: &str, detail: &str| {
        let message =
            format!("{} {what} as it started, so there is no language server for {}", server.name, spec.language);
        Stop::Failed(Error::new(ErrorKind::Server, message).quoting(detail))
    };
    match (Link { server, call }).initialize(&handshake) {
        Ok(_) => Ok(session.clone()),
        Err(Stop::Refused(error)) => {
            server.end(Ending::Faulty("refused to initialize".to_owned()));
            Err(failure("gave an error", error.detail().unwrap_or_default()))
        }
        Err(stop) => Err(server.fault().map_or(stop, |(what, stderr)| failure(&what, &stderr))),
    }
}

/// Stops the server if it runs, and counts it as a crash if it had ended by its own fault.
fn stop_server(slot: &Slot) {
    let session = {
        let mut desk = lock(&slot.desk);
        desk.is_up = false;
        desk.session.take()
    };
    let Some(session) = session else { return };
    session.server.end(Ending::Retired);
    if let Some((what, stderr)) = session.server.fault() {
        log::info!("{} {what}", session.server.name);
        let (at, generation) = (session.server.state().ended_at.unwrap_or_else(Instant::now), session.synced());
        let crashes = &mut lock(&slot.desk).crashes;
        crashes.count += 1;
        crashes.last = Some(Crash { at, generation, what: format!("{} {what}", session.server.name), stderr });
    }
}

fn back_off(slot: &Slot) -> Outcome<()> {
    let epoch = lock(&slot.tree).epoch();
    let crashes = &lock(&slot.desk).crashes;
    let (Some(excess), Some(last)) = (crashes.count.checked_sub(limits::CRASHES_BEFORE_BACKOFF), &crashes.last) else {
        return Ok(());
    };
    let pause = Duration::from_secs(2 << excess.min(8)).min(limits::LONGEST_BACKOFF);
    let left = pause.saturating_sub(last.at.elapsed());
    if left.is_zero() || epoch > last.generation {
        return Ok(());
    }
    let (what, count, seconds) = (&last.what, crashes.count, left.as_secs() + 1);
    let message = format!("{what}, {count} times in a row: it is started again in {seconds} s, or once a file changes");
    Err(Error::new(ErrorKind::Server, message).quoting(&last.stderr).into())
}
