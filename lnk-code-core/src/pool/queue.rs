//! The callers' side of an actor: its queue of jobs, and who waits for each.
//!
//! A tool runs one check at a time, since a second would cancel the first and look like its end. A job belongs to the
//! tool, not to the call: it outlives the call's deadline, and a later call joins it if the disk has not changed.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender, bounded};

use super::health::{Crashes, Watchdog};
use super::instance::Instance;
use super::{PoolOptions, Project, actor};
use crate::base::deadline::{Deadline, Interrupt, Outcome};
use crate::base::error::{Error, ErrorKind};
use crate::base::limits;
use crate::base::sync::{Wakers, lock};
use crate::base::text::inline;
use crate::extension::{CheckRequest, Checker, Ledger, ToolInfo};
use crate::vfs::Vfs;

pub(super) struct Actor {
    pub(super) project: Project,
    pub(super) vfs: Arc<Vfs>,
    pub(super) options: PoolOptions,
    state: Mutex<QueueState>,
    watchdog: Mutex<Watchdog>,
    /// The callers that wait for a place in the pool.
    pool_waiters: Arc<Mutex<Wakers>>,
}

pub(super) struct QueueState {
    /// Set as soon as a start begins, so that the tool can be stopped while it loads.
    pub(super) instance: Option<Arc<Instance>>,
    pub(super) running: Option<QueuedJob>,
    pub(super) queue: VecDeque<QueuedJob>,
    /// When each caller that holds a lease arrived.
    pub(super) callers: HashMap<CallerId, Instant>,
    next_caller: CallerId,
    /// Wakes the actor's thread. `None` while there is no thread.
    pub(super) wake_tx: Option<Sender<()>>,
    pub(super) crashes: Crashes,
    pub(super) last_use: Instant,
    pub(super) is_closed: bool,
}

type CallerId = u64;

pub(super) struct QueuedJob {
    pub(super) work: Arc<Work>,
    pub(super) waiters: HashMap<CallerId, Sender<Finished>>,
    /// The revision at which it began to run, for as long as other callers may join it.
    pub(super) joinable_at: Option<u64>,
    /// Whether the tool is up to date and checking, so that what it reports belongs to this job.
    pub(super) is_checking: bool,
}

pub(super) struct Work {
    /// With no files, the job only brings the tool up to date.
    pub(super) request: CheckRequest,
    pub(super) asked_at: Instant,
    pub(super) ledger: Mutex<Ledger>,
}

#[derive(Clone)]
pub(super) struct Finished {
    pub(super) outcome: Outcome<Arc<dyn Checker>>,
    /// The part of the time that our own code took.
    pub(super) own_time: Duration,
}

/// What a check found, and whether that is all.
pub(crate) struct CheckResult {
    pub(crate) ledger: Ledger,
    pub(crate) tool: ToolInfo,
    pub(crate) outcome: Outcome<()>,
}

/// One caller's use of an actor. It keeps the tool from being evicted, or stopped as idle.
pub(crate) struct Lease {
    actor: Arc<Actor>,
    caller: CallerId,
}

impl Actor {
    pub(super) fn new(
        project: Project,
        vfs: Arc<Vfs>,
        options: PoolOptions,
        pool_waiters: Arc<Mutex<Wakers>>,
    ) -> Actor {
        let state = QueueState {
            instance: None,
            running: None,
            queue: VecDeque::new(),
            callers: HashMap::new(),
            next_caller: 0,
            wake_tx: None,
            crashes: Crashes::default(),
            last_use: Instant::now(),
            is_closed: false,
        };
        Actor { project, vfs, options, state: Mutex::new(state), watchdog: Mutex::default(), pool_waiters }
    }

    pub(super) fn state(&self) -> MutexGuard<'_, QueueState> {
        lock(&self.state)
    }

    pub(super) fn instance(&self) -> Option<Arc<Instance>> {
        self.state().instance.clone()
    }

    pub(super) fn checker(&self) -> Option<Arc<dyn Checker>> {
        self.instance()?.checker()
    }

    /// Whether it has a caller, or a job that outlived its callers.
    pub(super) fn is_busy(&self) -> bool {
        let state = self.state();
        !state.callers.is_empty() || state.running.is_some()
    }

    pub(super) fn takes_a_place(&self) -> bool {
        self.is_busy() || self.instance().is_some()
    }

    pub(super) fn has_crashed(&self) -> bool {
        self.state().crashes.has_any()
    }

    pub(super) fn last_use(&self) -> Instant {
        self.state().last_use
    }

    /// A tool that is at work may still grow.
    pub(super) fn memory(&self) -> u64 {
        match self.checker().and_then(|checker| checker.usage()) {
            Some(usage) if self.is_busy() => usage.memory_bytes.max(limits::ASSUMED_SERVER_BYTES),
            Some(usage) => usage.memory_bytes,
            None => limits::ASSUMED_SERVER_BYTES,
        }
    }

    pub(super) fn check_health(&self) {
        lock(&self.watchdog).tick(self);
    }

    /// Spares a new caller the wait for the watchdog's next turn, and the gap that would follow.
    pub(super) fn stop_if_hung(&self) {
        if lock(&self.watchdog).is_suspicious() {
            self.check_health();
        }
    }

    pub(super) fn wake_pool_waiters(&self) {
        lock(&self.pool_waiters).wake_all();
    }

    /// Stops the tool and the thread for good.
    pub(super) fn close(&self) {
        let mut state = self.state();
        state.is_closed = true;
        state.wake_tx = None;
        let instance = state.instance.take();
        drop(state);
        if let Some(checker) = instance.and_then(|instance| instance.checker()) {
            checker.stop(None);
        }
    }
}

impl QueueState {
    fn wake(&self) {
        if let Some(wake_tx) = &self.wake_tx {
            let _ = wake_tx.try_send(());
        }
    }
}

impl Lease {
    pub(super) fn new(actor: Arc<Actor>) -> Lease {
        let mut state = actor.state();
        state.next_caller += 1;
        let caller = state.next_caller;
        state.callers.insert(caller, Instant::now());
        drop(state);
        Lease { actor, caller }
    }

    /// A checker that has taken in the disk. If it already has, this does not wait behind a check.
    pub(crate) fn checker(&self, deadline: &Deadline) -> Outcome<Arc<dyn Checker>> {
        let instance = self.actor.instance().filter(|instance| instance.is_up_to_date(deadline.started()));
        if let Some(checker) = instance.and_then(|instance| instance.checker()) {
            return Ok(checker);
        }
        let (_, finished_rx) = self.submit(CheckRequest::default(), deadline)?;
        self.wait(&finished_rx, deadline)
    }

    pub(crate) fn check(&self, request: CheckRequest, deadline: &Deadline) -> CheckResult {
        let (work, finished_rx) = match self.submit(request, deadline) {
            Ok(submitted) => submitted,
            Err(interrupt) => return CheckResult::not_run(interrupt),
        };
        let outcome = self.wait(&finished_rx, deadline);
        let mut ledger = lock(&work.ledger).clone();
        let checker = outcome.clone().ok().or_else(|| self.actor.checker());
        let is_checking = |job: &QueuedJob| job.is_checking && Arc::ptr_eq(&job.work, &work);
        let is_unfinished = outcome.is_err() && self.actor.state().running.as_ref().is_some_and(is_checking);
        if let Some(checker) = checker.as_ref().filter(|_| is_unfinished) {
            checker.add_partial_results(&work.request.files, &mut ledger);
        }
        CheckResult {
            ledger,
            tool: checker.map(|checker| checker.info()).unwrap_or_default(),
            outcome: outcome.map(drop),
        }
    }

    /// An answer ends a run of crashes.
    pub(crate) fn note_answer(&self) {
        self.actor.state().crashes = Crashes::default();
    }

    /// Joins a job with the same request, or queues a new one.
    fn submit(&self, request: CheckRequest, deadline: &Deadline) -> Outcome<(Arc<Work>, Receiver<Finished>)> {
        let revision = self.actor.vfs.revision();
        let has_running_job = self.actor.state().running.is_some();
        let is_current = has_running_job && self.actor.instance().is_none_or(|instance| instance.is_work_current());
        let (finished_tx, finished_rx) = bounded(1);
        let mut state = self.actor.state();
        let QueueState { running, queue, .. } = &mut *state;
        let running = running.iter_mut().filter(|job| is_current && job.joinable_at == Some(revision));
        if let Some(job) = running.chain(queue.iter_mut()).find(|job| job.work.request == request) {
            job.waiters.insert(self.caller, finished_tx);
            return Ok((job.work.clone(), finished_rx));
        }
        if state.wake_tx.is_none() {
            state.wake_tx = Some(self.spawn_thread()?);
        }
        let work = Arc::new(Work { request, asked_at: deadline.started(), ledger: Mutex::default() });
        let waiters = HashMap::from([(self.caller, finished_tx)]);
        state.queue.push_back(QueuedJob { work: work.clone(), waiters, joinable_at: None, is_checking: false });
        state.wake();
        Ok((work, finished_rx))
    }

    fn spawn_thread(&self) -> Outcome<Sender<()>> {
        let (wake_tx, wake_rx) = bounded(1);
        let actor = self.actor.clone();
        let spawned =
            std::thread::Builder::new().name("tool-actor".to_owned()).spawn(move || actor::run(&actor, &wake_rx));
        spawned.map_err(|error| Error::new(ErrorKind::Server, format!("cannot start a thread: {error}")))?;
        Ok(wake_tx)
    }

    fn wait(&self, finished_rx: &Receiver<Finished>, deadline: &Deadline) -> Outcome<Arc<dyn Checker>> {
        let activity = || match self.actor.checker() {
            Some(checker) => checker.activity(),
            None => format!("{} was still loading", inline(self.actor.project.tool.program_name())),
        };
        let finished = deadline.receive(finished_rx, None, activity)?.ok_or(Interrupt::Stale)?;
        deadline.subtract_wait_time(finished.own_time);
        finished.outcome
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let mut state = self.actor.state();
        state.callers.remove(&self.caller);
        let QueueState { running, queue, .. } = &mut *state;
        for job in running.iter_mut().chain(queue.iter_mut()) {
            job.waiters.remove(&self.caller);
        }
        queue.retain(|job| !job.waiters.is_empty());
        state.last_use = Instant::now();
        drop(state);
        self.actor.wake_pool_waiters();
    }
}

impl CheckResult {
    pub(crate) fn not_run(interrupt: Interrupt) -> CheckResult {
        CheckResult { ledger: Ledger::default(), tool: ToolInfo::default(), outcome: Err(interrupt) }
    }
}
