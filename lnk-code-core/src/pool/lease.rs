//! One caller's use of an actor: it queues a job or joins one, and waits for it until its own deadline.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use crossbeam_channel::{Receiver, Sender, bounded};

use super::actor::{Actor, CallerId, Finished, QueueState, QueuedJob, Task};
use super::health::Crashes;
use super::worker;
use crate::base::deadline::{Deadline, Interrupt, Outcome};
use crate::base::error::{Error, ErrorKind};
use crate::base::sync::lock;
use crate::base::text::inline;
use crate::extension::{CheckRequest, Checker, Ledger, ToolInfo};

/// What a check found, and whether that is all.
pub(crate) struct CheckResult {
    pub(crate) ledger: Ledger,
    pub(crate) tool: ToolInfo,
    pub(crate) outcome: Outcome<()>,
}

/// It keeps the tool from being evicted, or stopped as idle.
pub(crate) struct Lease {
    actor: Arc<Actor>,
    caller: CallerId,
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
        let (task, finished_rx) = match self.submit(request, deadline) {
            Ok(submitted) => submitted,
            Err(interrupt) => return CheckResult::not_run(interrupt),
        };
        let outcome = self.wait(&finished_rx, deadline);
        let mut ledger = lock(&task.ledger).clone();
        let checker = outcome.clone().ok().or_else(|| self.actor.checker());
        let is_checking = |job: &QueuedJob| job.is_checking && Arc::ptr_eq(&job.task, &task);
        let is_unfinished = outcome.is_err() && self.actor.state().running.as_ref().is_some_and(is_checking);
        if let Some(checker) = checker.as_ref().filter(|_| is_unfinished) {
            checker.add_partial_results(&task.request.files, &mut ledger);
        }
        CheckResult {
            ledger,
            tool: checker.map(|checker| checker.info()).unwrap_or_default(),
            outcome: outcome.map(drop),
        }
    }

    /// For a caller that sends the tool requests of its own, for as long as it does.
    pub(crate) fn begin_work(&self) -> impl Drop {
        self.actor.begin_work()
    }

    /// An answer ends a run of crashes.
    pub(crate) fn note_answer(&self) {
        self.actor.state().crashes = Crashes::default();
    }

    /// Joins a job with the same request, or queues a new one.
    fn submit(&self, request: CheckRequest, deadline: &Deadline) -> Outcome<(Arc<Task>, Receiver<Finished>)> {
        let revision = self.actor.vfs.revision();
        let has_running_job = self.actor.state().running.is_some();
        let is_current = has_running_job && self.actor.instance().is_none_or(|instance| instance.is_work_current());
        let (finished_tx, finished_rx) = bounded(1);
        let mut state = self.actor.state();
        let QueueState { running, queue, .. } = &mut *state;
        let running = running.iter_mut().filter(|job| is_current && job.joinable_at == Some(revision));
        if let Some(job) = running.chain(queue.iter_mut()).find(|job| job.task.request == request) {
            job.waiters.insert(self.caller, finished_tx);
            return Ok((job.task.clone(), finished_rx));
        }
        if state.wake_tx.is_none() {
            state.wake_tx = Some(self.spawn_thread()?);
        }
        let task = Arc::new(Task { request, asked_at: deadline.started(), ledger: Mutex::default() });
        let waiters = HashMap::from([(self.caller, finished_tx)]);
        state.queue.push_back(QueuedJob { task: task.clone(), waiters, joinable_at: None, is_checking: false });
        state.wake();
        Ok((task, finished_rx))
    }

    fn spawn_thread(&self) -> Outcome<Sender<()>> {
        let (wake_tx, wake_rx) = bounded(1);
        let actor = self.actor.clone();
        let spawned =
            std::thread::Builder::new().name("tool-actor".to_owned()).spawn(move || worker::run(&actor, &wake_rx));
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
