//! One tool in one root: its queue of jobs, and who waits for each. `worker.rs` runs the jobs, and `lease.rs` adds them.
//!
//! A tool runs one check at a time, since a second would cancel the first and look like its end. A job belongs to the
//! tool, not to the call: it outlives the call's deadline, and a later call joins it if the disk has not changed.

use std::collections::{HashMap, VecDeque};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use crossbeam_channel::Sender;

use super::health::{Crashes, Watchdog};
use super::instance::Instance;
use super::{PoolOptions, Project};
use crate::base::deadline::Outcome;
use crate::base::limits;
use crate::base::sync::{Wakers, lock};
use crate::extension::{CheckRequest, Checker, Ledger};
use crate::vfs::Vfs;

pub(super) struct Actor {
    pub(super) project: Project,
    pub(super) vfs: Arc<Vfs>,
    pub(super) options: PoolOptions,
    /// How many jobs and searches the tool is at.
    pub(super) work: Arc<AtomicUsize>,
    state: Mutex<QueueState>,
    watchdog: Mutex<Watchdog>,
    /// The callers that wait for a place in the pool.
    pool_waiters: Arc<Mutex<Wakers>>,
}

/// A time in which the tool may read the disk.
pub(super) struct Work<'a>(&'a Actor);

impl Drop for Work<'_> {
    fn drop(&mut self) {
        // What happened on disk meanwhile must arrive while the work still counts.
        self.0.vfs.deliver_events();
        self.0.work.fetch_sub(1, Ordering::SeqCst);
    }
}

pub(super) struct QueueState {
    /// Set as soon as a start begins, so that the tool can be stopped while it loads.
    pub(super) instance: Option<Arc<Instance>>,
    pub(super) running: Option<QueuedJob>,
    pub(super) queue: VecDeque<QueuedJob>,
    /// When each caller that holds a lease arrived.
    pub(super) callers: HashMap<CallerId, Instant>,
    pub(super) next_caller: CallerId,
    /// Wakes the actor's thread. `None` while there is no thread.
    pub(super) wake_tx: Option<Sender<()>>,
    pub(super) crashes: Crashes,
    pub(super) last_use: Instant,
    pub(super) is_closed: bool,
}

pub(super) type CallerId = u64;

pub(super) struct QueuedJob {
    pub(super) task: Arc<Task>,
    pub(super) waiters: HashMap<CallerId, Sender<Finished>>,
    /// The revision at which it began to run, for as long as other callers may join it.
    pub(super) joinable_at: Option<u64>,
    /// Whether the tool is up to date and checking, so that what it reports belongs to this job.
    pub(super) is_checking: bool,
}

pub(super) struct Task {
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
        Actor {
            project,
            vfs,
            options,
            work: Arc::default(),
            state: Mutex::new(state),
            watchdog: Mutex::default(),
            pool_waiters,
        }
    }

    pub(super) fn begin_work(&self) -> Work<'_> {
        self.work.fetch_add(1, Ordering::SeqCst);
        Work(self)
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
    pub(super) fn wake(&self) {
        if let Some(wake_tx) = &self.wake_tx {
            let _ = wake_tx.try_send(());
        }
    }
}
