//! A call's deadline, its cancellation, and its reports of progress. Every wait of a call goes through [`Deadline`].

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender, at, bounded, never, select_biased};

use super::error::{Error, ErrorKind};
use super::gap::{Gap, GapKind};
use super::sync::lock;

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
    /// One line, such as `zls was still working (Indexing)`.
    pub message: String,
    /// How long the call has taken so far.
    pub elapsed: Duration,
}

pub(crate) type OnProgress = Arc<dyn Fn(&Progress) + Send + Sync>;

/// Why work on a request stopped short.
#[derive(Clone, Debug)]
pub(crate) enum Interrupt {
    /// The deadline passed. The gap says what was being waited for.
    Timeout(Gap),
    /// The tool died, or broke the protocol.
    Crashed(Gap),
    /// The files or the server changed under the work, so it must start over.
    Stale,
    /// The server answered a request with an error.
    Refused(Error),
    Failed(Error),
}

pub(crate) type Outcome<T> = Result<T, Interrupt>;

impl From<Error> for Interrupt {
    fn from(error: Error) -> Interrupt {
        Interrupt::Failed(error)
    }
}

impl Interrupt {
    /// What the caller could not have prevented is a gap; the rest is an error.
    pub(crate) fn into_gap(self) -> Result<Gap, Error> {
        match self {
            Interrupt::Timeout(gap) | Interrupt::Crashed(gap) => Ok(gap),
            Interrupt::Stale => Ok(Gap::files_kept_changing()),
            Interrupt::Refused(error) | Interrupt::Failed(error) => Err(error),
        }
    }

    /// For an answer that has other parts: only a cancellation ends the whole.
    pub(crate) fn into_partial_gap(self) -> Result<Gap, Error> {
        match self.into_gap() {
            Err(error) if error.kind() != ErrorKind::Cancelled => Ok(Gap::from_error(&error)),
            other => other,
        }
    }
}

/// Turns a server's refusal into `None`, for requests whose failure is itself the answer.
pub(crate) fn unless_refused<T>(outcome: Outcome<T>) -> Outcome<Option<T>> {
    match outcome {
        Err(Interrupt::Refused(_)) => Ok(None),
        other => other.map(Some),
    }
}

pub(crate) struct Deadline {
    started: Instant,
    ends: Instant,
    cancel: Option<Cancel>,
    on_progress: Option<OnProgress>,
    clock: Mutex<Clock>,
}

struct Clock {
    next_report: Instant,
    /// Time during which at least one of the call's threads was blocked on a tool.
    waited: Duration,
    waiters: usize,
    waiting_since: Instant,
}

impl Deadline {
    pub(crate) fn new(timeout: Duration, cancel: Option<Cancel>, on_progress: Option<OnProgress>) -> Deadline {
        let now = Instant::now();
        let clock =
            Clock { next_report: now + PROGRESS_INTERVAL, waited: Duration::ZERO, waiters: 0, waiting_since: now };
        Deadline { started: now, ends: now + timeout, cancel, on_progress, clock: Mutex::new(clock) }
    }

    #[cfg(test)]
    pub(crate) fn none() -> Deadline {
        Deadline::new(super::limits::LONGEST_DEADLINE, None, None)
    }

    pub(crate) fn started(&self) -> Instant {
        self.started
    }

    pub(crate) fn has_passed(&self) -> bool {
        Instant::now() >= self.ends
    }

    pub(crate) fn remaining(&self) -> Duration {
        self.ends.saturating_duration_since(Instant::now())
    }

    pub(crate) fn waited(&self) -> Duration {
        lock(&self.clock).waited
    }

    /// Takes back time that was spent waiting on a thread of our own, not on a tool.
    pub(crate) fn subtract_wait_time(&self, own_work: Duration) {
        let mut clock = lock(&self.clock);
        clock.waited = clock.waited.saturating_sub(own_work);
    }

    /// For long loops that do not wait. `activity` completes "the deadline passed while".
    pub(crate) fn check(&self, activity: &str) -> Outcome<()> {
        if self.cancel.as_ref().is_some_and(Cancel::is_cancelled) {
            return Err(cancelled());
        }
        if self.has_passed() { Err(self.timeout(activity)) } else { Ok(()) }
    }

    /// Waits for a message. `None` means that its sender is gone, or that the `alarm` came first.
    pub(crate) fn receive<T>(
        &self,
        from: &Receiver<T>,
        alarm: Option<Instant>,
        activity: impl Fn() -> String,
    ) -> Outcome<Option<T>> {
        let cancel = self.cancel.as_ref().map_or_else(never, |cancel| cancel.receiver.clone());
        let alarm = alarm.map_or_else(never, at);
        self.begin_wait();
        let outcome = loop {
            let report = self.on_progress.as_ref().map_or_else(never, |_| at(lock(&self.clock).next_report));
            select_biased! {
                recv(cancel) -> _ => break Err(cancelled()),
                recv(at(self.ends)) -> _ => break Err(self.timeout(&activity())),
                recv(report) -> _ => self.report(activity()),
                recv(from) -> message => break Ok(message.ok()),
                recv(alarm) -> _ => break Ok(None),
            }
        };
        self.end_wait();
        outcome
    }

    fn begin_wait(&self) {
        let mut clock = lock(&self.clock);
        if clock.waiters == 0 {
            clock.waiting_since = Instant::now();
        }
        clock.waiters += 1;
    }

    fn end_wait(&self) {
        let mut clock = lock(&self.clock);
        clock.waiters -= 1;
        if clock.waiters == 0 {
            let waited = clock.waiting_since.elapsed();
            clock.waited += waited;
        }
    }

    fn report(&self, message: String) {
        lock(&self.clock).next_report = Instant::now() + PROGRESS_INTERVAL;
        if let Some(on_progress) = &self.on_progress {
            on_progress(&Progress { message, elapsed: self.started.elapsed() });
        }
    }

    fn timeout(&self, activity: &str) -> Interrupt {
        let allowed = humantime::format_duration(self.ends - self.started);
        let reason = format!("the deadline of {allowed} passed while {activity}: ask again");
        Interrupt::Timeout(Gap::new(GapKind::Retry, reason))
    }
}

fn cancelled() -> Interrupt {
    Error::new(ErrorKind::Cancelled, "the call was cancelled").into()
}
