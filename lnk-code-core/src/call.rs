//! One call's patience: its deadline, its cancellation, and its reports of progress. Every wait goes through here.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender, at, bounded, never, select_biased};

use crate::answer::Gap;
use crate::error::{Error, ErrorKind};
use crate::question::{OnProgress, Options};
use crate::sync::lock;

const PROGRESS_INTERVAL: Duration = Duration::from_millis(500);

/// Ends calls from another thread. Clones share one state.
#[derive(Clone, Debug)]
pub struct Cancel {
    /// Dropping the sender wakes every receiver.
    sender: Arc<Mutex<Option<Sender<()>>>>,
    receiver: Receiver<()>,
}

impl Cancel {
    /// Not yet cancelled.
    pub fn new() -> Cancel {
        let (sender, receiver) = bounded(0);
        Cancel { sender: Arc::new(Mutex::new(Some(sender))), receiver }
    }

    /// Ends the calls that were given this, with [`ErrorKind::Cancelled`].
    pub fn cancel(&self) {
        lock(&self.sender).take();
    }

    /// Whether [`cancel`](Self::cancel) was called.
    pub fn is_cancelled(&self) -> bool {
        lock(&self.sender).is_none()
    }
}

impl Default for Cancel {
    fn default() -> Cancel {
        Cancel::new()
    }
}

/// What a call is waiting for.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Progress {
    /// One line, such as `rust-analyzer was still working (cargo check)`.
    pub message: String,
    /// How long the call has taken so far.
    pub elapsed: Duration,
}

/// Why work on a question stopped short.
#[derive(Clone, Debug)]
pub(crate) enum Stop {
    /// The call's time ran out. The gap says what the server was doing.
    Deadline(Gap),
    /// The server died, or broke the protocol.
    Crashed(Gap),
    /// What the work rested on changed under it, so it must start over.
    Overtaken,
    /// The server answered a request with an error.
    Refused(Error),
    Failed(Error),
}

pub(crate) type Outcome<T> = Result<T, Stop>;

impl From<Error> for Stop {
    fn from(error: Error) -> Stop {
        Stop::Failed(error)
    }
}

impl Stop {
    /// What the caller could not have mended is a gap; the rest is an error.
    pub(crate) fn into_gap(self) -> Result<Gap, Error> {
        match self {
            Stop::Deadline(gap) | Stop::Crashed(gap) => Ok(gap),
            Stop::Overtaken => Ok(Gap::new("the files kept changing during the call: ask again when they are still")),
            Stop::Refused(error) | Stop::Failed(error) => Err(error),
        }
    }

    /// For an answer that has other parts: only a cancellation ends the whole.
    pub(crate) fn into_partial_gap(self) -> Result<Gap, Error> {
        self.into_gap().or_else(|error| match error.kind() {
            ErrorKind::Cancelled => Err(error),
            _ => Ok(Gap::new(error.message()).quoting(error.detail().unwrap_or_default())),
        })
    }
}

/// Turns a server's refusal into `None`, for requests whose failure is itself the answer.
pub(crate) fn unless_refused<T>(outcome: Outcome<T>) -> Outcome<Option<T>> {
    match outcome {
        Err(Stop::Refused(_)) => Ok(None),
        other => other.map(Some),
    }
}

pub(crate) struct Call {
    started: Instant,
    deadline: Instant,
    cancel: Option<Cancel>,
    on_progress: Option<OnProgress>,
    clock: Mutex<Clock>,
}

struct Clock {
    next_report: Instant,
    /// Time during which at least one of the call's threads was blocked on a server.
    waited: Duration,
    waiters: usize,
    waiting_since: Instant,
}

impl Call {
    pub(crate) fn new(options: &Options) -> Call {
        Call {
            cancel: options.cancel.clone(),
            on_progress: options.on_progress.clone(),
            ..Call::lasting(options.deadline)
        }
    }

    /// For work that belongs to a server, not to a caller.
    pub(crate) fn lasting(duration: Duration) -> Call {
        let now = Instant::now();
        let clock =
            Clock { next_report: now + PROGRESS_INTERVAL, waited: Duration::ZERO, waiters: 0, waiting_since: now };
        Call { started: now, deadline: now + duration, cancel: None, on_progress: None, clock: Mutex::new(clock) }
    }

    pub(crate) fn started(&self) -> Instant {
        self.started
    }

    pub(crate) fn midpoint(&self) -> Instant {
        self.started + (self.deadline - self.started) / 2
    }

    pub(crate) fn remaining(&self) -> Duration {
        self.deadline.saturating_duration_since(Instant::now())
    }

    pub(crate) fn waited(&self) -> Duration {
        lock(&self.clock).waited
    }

    /// Takes back time that was spent waiting on a thread of our own, not on a server.
    pub(crate) fn own_up_to(&self, work: Duration) {
        let mut clock = lock(&self.clock);
        clock.waited = clock.waited.saturating_sub(work);
    }

    /// For long loops that do not wait.
    pub(crate) fn go_on(&self, doing: impl Fn() -> String) -> Outcome<()> {
        if self.cancel.as_ref().is_some_and(Cancel::is_cancelled) {
            return Err(cancelled());
        }
        if self.remaining().is_zero() { Err(self.too_late(&doing())) } else { Ok(()) }
    }

    /// Waits for a message. `None` means that its sender is gone, or that the `alarm` rang first.
    pub(crate) fn receive<T>(
        &self,
        from: &Receiver<T>,
        alarm: Option<Instant>,
        doing: impl Fn() -> String,
    ) -> Outcome<Option<T>> {
        let cancel = self.cancel.as_ref().map_or_else(never, |cancel| cancel.receiver.clone());
        let alarm = alarm.map_or_else(never, at);
        self.count_waiter(true);
        let outcome = loop {
            let report = self.on_progress.as_ref().map_or_else(never, |_| at(lock(&self.clock).next_report));
            select_biased! {
                recv(cancel) -> _ => break Err(cancelled()),
                recv(at(self.deadline)) -> _ => break Err(self.too_late(&doing())),
                recv(report) -> _ => self.report(&doing),
                recv(from) -> message => break Ok(message.ok()),
                recv(alarm) -> _ => break Ok(None),
            }
        };
        self.count_waiter(false);
        outcome
    }

    fn count_waiter(&self, arrives: bool) {
        let mut clock = lock(&self.clock);
        let since = std::mem::replace(&mut clock.waiting_since, Instant::now());
        if clock.waiters > 0 {
            clock.waited += since.elapsed();
        }
        clock.waiters = if arrives { clock.waiters + 1 } else { clock.waiters - 1 };
    }

    fn report(&self, doing: impl Fn() -> String) {
        lock(&self.clock).next_report = Instant::now() + PROGRESS_INTERVAL;
        if let Some(on_progress) = &self.on_progress {
            on_progress(&Progress { message: doing(), elapsed: self.started.elapsed() });
        }
    }

    fn too_late(&self, doing: &str) -> Stop {
        let allowed = humantime::format_duration(self.deadline - self.started);
        Stop::Deadline(Gap::new(format!("the deadline of {allowed} passed while {doing}: ask again")))
    }
}

fn cancelled() -> Stop {
    Error::new(ErrorKind::Cancelled, "the call was cancelled").into()
}
