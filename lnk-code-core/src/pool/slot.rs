//! The callers' side of one project's server: a queue of turns, which its worker takes one at a time.
//!
//! A second proof would cancel the first and look like its end. A turn belongs to the server, not to the call: it
//! outlives the call's deadline, and a later call joins it if the disk has not changed since it began.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender, bounded};

use super::session::{Need, Profile, Session};
use super::worker::{self, Crashes};
use crate::call::{Call, Outcome, Stop};
use crate::dialect::Report;
use crate::error::{Error, ErrorKind};
use crate::files::{Folder, Tree};
use crate::sandbox::Launcher;
use crate::server::Ending;
use crate::spec::ServerSpec;
use crate::sync::lock;
use crate::text::inline;

pub(crate) struct Slot {
    pub(super) spec: ServerSpec,
    pub(super) root: Arc<Path>,
    pub(super) folder: Folder,
    pub(super) tree: Arc<Mutex<Tree>>,
    pub(super) launcher: Arc<Launcher>,
    pub(super) idle: Duration,
    pub(super) desk: Mutex<Desk>,
}

#[derive(Default)]
pub(super) struct Desk {
    /// Set as soon as the process runs, so that it can be stopped while it loads.
    pub(super) session: Option<Arc<Session>>,
    /// Whether the session has finished starting.
    pub(super) is_up: bool,
    /// The turn that has begun, if it may still be joined, is first.
    pub(super) turns: VecDeque<Arc<Turn>>,
    /// Wakes the worker. `None` while there is no worker.
    pub(super) bell: Option<Sender<()>>,
    pub(super) crashes: Crashes,
    pub(super) last_use: Option<Instant>,
    pub(super) is_closed: bool,
}

/// The files to check. With none, the turn only brings the server up to date.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Request {
    pub(crate) files: Vec<PathBuf>,
    pub(crate) is_one_file: bool,
    pub(crate) has_ignored: bool,
}

pub(super) struct Turn {
    pub(super) request: Request,
    pub(super) arrived: Instant,
    pub(super) patience: Duration,
    /// The generation of the disk when it began.
    pub(super) began: OnceLock<u64>,
    /// The server's tick when its check began.
    pub(super) since: OnceLock<u64>,
    pub(super) report: Mutex<Report>,
    /// How it ended, and how long our own code took.
    pub(super) outcome: OnceLock<(Outcome<Arc<Session>>, Duration)>,
    /// Dropping the sender wakes all who wait.
    pub(super) open: Mutex<Option<Sender<()>>>,
    done: Receiver<()>,
}

impl Slot {
    pub(super) fn new(
        spec: ServerSpec,
        root: Arc<Path>,
        folder: Folder,
        tree: Arc<Mutex<Tree>>,
        launcher: Arc<Launcher>,
        idle: Duration,
    ) -> Slot {
        Slot { spec, root, folder, tree, launcher, idle, desk: Mutex::default() }
    }

    /// A server that has taken in the disk. If it already has, this does not wait behind a proof.
    pub(crate) fn session(self: &Arc<Self>, call: &Call) -> Outcome<Arc<Session>> {
        let running = {
            let mut desk = lock(&self.desk);
            desk.last_use = Some(Instant::now());
            desk.session.clone().filter(|_| desk.is_up)
        };
        match running.filter(|session| matches!(session.need(&self.tree, call.started()), Need::Nothing)) {
            Some(session) => Ok(session),
            None => self.wait(&*self.enqueue(Request::default(), call)?, call),
        }
    }

    /// What was found, and whether that is all.
    pub(crate) fn check(self: &Arc<Self>, request: Request, call: &Call) -> (Report, Option<Profile>, Outcome<()>) {
        let turn = match self.enqueue(request, call) {
            Ok(turn) => turn,
            Err(stop) => return (Report::default(), None, Err(stop)),
        };
        let outcome = self.wait(&turn, call);
        let mut report = lock(&turn.report).clone();
        let session = outcome.clone().ok().or_else(|| lock(&self.desk).session.clone());
        if let (Err(Stop::Deadline(_)), Some(session), Some(&since)) = (&outcome, &session, turn.since.get()) {
            report.add_published(&session.server.state(), &turn.request.files, since);
        }
        (report, session.map(|session| session.profile()), outcome.map(drop))
    }

    /// An answer ends a run of crashes.
    pub(crate) fn note_answer(&self) {
        lock(&self.desk).crashes = Crashes::default();
    }

    fn enqueue(self: &Arc<Self>, request: Request, call: &Call) -> Outcome<Arc<Turn>> {
        let generation = lock(&self.tree).generation();
        // A turn that began on a server that has since ended will fail, though its worker may not have woken yet.
        let session = lock(&self.desk).session.clone();
        let is_doomed = session.is_some_and(|session| session.server.state().ending.is_some());
        let mut desk = lock(&self.desk);
        desk.turns.retain(|turn| turn.began.get().is_some() || Arc::strong_count(turn) > 1);
        let is_joinable = |turn: &&Arc<Turn>| {
            turn.began.get().is_none_or(|&began| began == generation && !is_doomed) && turn.request == request
        };
        if let Some(turn) = desk.turns.iter().find(is_joinable) {
            return Ok(turn.clone());
        }
        if desk.bell.is_none() {
            let (bell, rings) = bounded(1);
            let slot = self.clone();
            // A server dies with the thread that spawned it, so this thread lives as long as its server.
            let spawned =
                std::thread::Builder::new().name("lsp-worker".to_owned()).spawn(move || worker::run(&slot, &rings));
            spawned.map_err(|error| Error::new(ErrorKind::Server, format!("cannot start a thread: {error}")))?;
            desk.bell = Some(bell);
        }
        let (open, done) = bounded(0);
        let (began, since, report, outcome) = Default::default();
        let (arrived, patience, open) = (call.started(), call.remaining(), Mutex::new(Some(open)));
        let turn = Arc::new(Turn { request, arrived, patience, began, since, report, outcome, open, done });
        desk.turns.push_back(turn.clone());
        let _ = desk.bell.as_ref().map(|bell| bell.try_send(()));
        Ok(turn)
    }

    fn wait(&self, turn: &Turn, call: &Call) -> Outcome<Arc<Session>> {
        let session = || lock(&self.desk).session.clone();
        let starting = || format!("{} was still loading", inline(self.spec.program_name()));
        let doing = || session().map_or_else(starting, |session| session.server.doing());
        if let Err(stop) = call.receive(&turn.done, None, doing) {
            return Err(match session() {
                Some(session) => session.server.diagnose(stop, call),
                None => stop,
            });
        }
        let (outcome, own_time) = turn.outcome.get().ok_or(Stop::Overtaken)?;
        call.own_up_to(*own_time);
        outcome.clone()
    }

    /// Stops the server and its worker for good.
    pub(super) fn close(&self) {
        let session = {
            let mut desk = lock(&self.desk);
            desk.is_closed = true;
            desk.bell = None;
            desk.session.take()
        };
        session.into_iter().for_each(|session| session.server.end(Ending::Retired));
    }
}
