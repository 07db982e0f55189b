//! The thread that owns one tool: it starts the tool, tells it of changes, runs its checks, and watches its health.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant};

use crossbeam_channel::Receiver;

use super::actor::{Actor, Finished, Task};
use super::health::Crashes;
use super::instance::{Instance, Update};
use crate::base::deadline::{Deadline, Interrupt, Outcome};
use crate::base::error::{Error, ErrorKind};
use crate::base::limits;
use crate::extension::{Check, Checker, Job, Start};
use crate::lsp::Encoding;

/// How often an idle actor looks at its tool's health. Callers' own requests can meet a hang too.
const WATCH_INTERVAL: Duration = Duration::from_millis(500);

pub(super) fn run(actor: &Arc<Actor>, wake_rx: &Receiver<()>) {
    while let Some(task) = next_job(actor, wake_rx) {
        // The job has no deadline, but its waits report progress, which gives the watchdog its turns.
        let watched = actor.clone();
        let deadline = Deadline::new(limits::LONGEST_DEADLINE, None, Some(Arc::new(move |_| watched.check_health())));
        let outcome = catch_unwind(AssertUnwindSafe(|| run_job(actor, &task, &deadline))).unwrap_or_else(|_| {
            stop_tool(actor);
            Err(Error::new(ErrorKind::Server, "this call met a bug in Link Code: please report it").into())
        });
        let finished = Finished { outcome, own_time: deadline.started().elapsed().saturating_sub(deadline.waited()) };
        let mut state = actor.state();
        let job = state.running.take();
        state.last_use = Instant::now();
        drop(state);
        for waiter in job.iter().flat_map(|job| job.waiters.values()) {
            let _ = waiter.send(finished.clone());
        }
        actor.wake_pool_waiters();
    }
}

/// `None` once the actor is closed, or has been idle for long enough.
fn next_job(actor: &Actor, wake_rx: &Receiver<()>) -> Option<Arc<Task>> {
    loop {
        let mut state = actor.state();
        if state.is_closed {
            state.queue.clear();
            return None;
        }
        if let Some(mut job) = state.queue.pop_front() {
            job.joinable_at = Some(actor.vfs.revision());
            return Some(state.running.insert(job).task.clone());
        }
        let idle = if state.callers.is_empty() { state.last_use.elapsed() } else { Duration::ZERO };
        let Some(left) = actor.options.idle_timeout.checked_sub(idle) else {
            // Under the lock, so that the next call's thread never meets this one's tool.
            if let Some(checker) = state.instance.take().and_then(|instance| instance.checker()) {
                checker.stop(None);
            }
            state.wake_tx = None;
            return None;
        };
        drop(state);
        if wake_rx.recv_timeout(left.min(WATCH_INTERVAL)).is_err() {
            actor.check_health();
        }
    }
}

fn run_job(actor: &Actor, task: &Task, deadline: &Deadline) -> Outcome<Arc<dyn Checker>> {
    let _work = actor.begin_work();
    // Taken first: whatever the tool reads from here on is at least as new.
    let files = actor.vfs.snapshot();
    let job = Job { files: &files, deadline };
    let checker = bring_up_to_date(actor, task.asked_at, job)?;
    if task.request.files.is_empty() {
        return Ok(checker);
    }
    if let Some(running) = &mut actor.state().running {
        running.is_checking = true;
    }
    let is_superseded = || {
        let mut state = actor.state();
        let has_next = !state.queue.is_empty();
        let Some(running) = state.running.as_mut().filter(|job| has_next && job.waiters.is_empty()) else {
            return false;
        };
        running.joinable_at = None;
        true
    };
    let began = Instant::now();
    let encoding = &|_: &_| Encoding::PROTOCOL;
    let mut request = task.request.clone();
    if !request.is_named {
        let ignored = checker.ignored_sources(&files);
        request.files.extend(ignored.into_iter().filter(|file| !task.request.files.contains(file)));
    }
    checker.check(job, &Check { request: &request, ledger: &task.ledger, is_superseded: &is_superseded, encoding })?;
    log::debug!("{}: checked {} files in {:.1?}", actor.project, task.request.files.len(), began.elapsed());
    actor.state().crashes = Crashes::default();
    Ok(checker)
}

fn bring_up_to_date(actor: &Actor, asked_at: Instant, job: Job<'_>) -> Outcome<Arc<dyn Checker>> {
    let instance = actor.instance().filter(|instance| instance.has_started());
    let Some((instance, checker)) = instance.and_then(|instance| Some((instance.clone(), instance.checker()?))) else {
        return start_tool(actor, job);
    };
    let Update::Sync { changes, reload } = instance.begin_update(asked_at, job.files.revision()) else {
        drop((instance, checker));
        return start_tool(actor, job);
    };
    let began = Instant::now();
    let mut outcome = Ok(());
    if !changes.is_empty() {
        outcome = checker.sync(job, &changes);
        log::debug!("{}: took in {} changes in {:.1?}", actor.project, changes.len(), began.elapsed());
    }
    if reload && outcome.is_ok() {
        outcome = checker.reload(job);
    }
    instance.finish_update(outcome.is_ok());
    outcome.map(|()| checker)
}

fn start_tool(actor: &Actor, job: Job<'_>) -> Outcome<Arc<dyn Checker>> {
    stop_tool(actor);
    actor.state().crashes.check_backoff(job.files.last_edit())?;
    let began = Instant::now();
    let instance = Instance::new(&actor.vfs, actor.project.root.clone(), actor.work.clone());
    let on_spawn = |checker| {
        instance.set_checker(checker);
        let mut state = actor.state();
        if state.is_closed {
            return Err(Interrupt::Stale);
        }
        state.instance = Some(instance.clone());
        Ok(())
    };
    let files = actor.vfs.snapshot();
    let job = Job { files: &files, ..job };
    let start = Start { root: &actor.project.root, job, read_set: &instance.read_set, on_spawn: &on_spawn };
    let checker = actor.project.tool.start(&start)?;
    instance.read_set.add_configuration(&files);
    instance.note_started();
    log::debug!("{}: started in {:.1?}", actor.project, began.elapsed());
    Ok(checker)
}

/// Stops the tool if it runs, and counts it as a crash if it had ended by its own fault.
fn stop_tool(actor: &Actor) {
    let instance = actor.state().instance.take();
    let Some((instance, checker)) = instance.and_then(|instance| Some((instance.clone(), instance.checker()?))) else {
        return;
    };
    checker.stop(None);
    if let Some(fault) = checker.fault() {
        log::info!("{}", fault.what);
        actor.state().crashes.add(fault, instance.revision());
    }
}
