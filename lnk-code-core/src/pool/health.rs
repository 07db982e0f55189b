//! Tells a hung tool from a slow one, and keeps one that crashes from being started again and again.

use std::time::{Duration, Instant};

use super::actor::Actor;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::limits;
use crate::extension::{Checker, Fault};

/// A runtime's timers and its garbage collector use about this much of a processor while the tool only waits.
const IDLE_PERCENT: u128 = 2;

/// Judges a hang on the actor's own clock, so that no caller's deadline can stop a tool that others share.
///
/// A tool is hung if, for the whole hang timeout, it has owed an answer, said nothing and used no processor. Even then
/// it is left alone while a caller who came before that time still waits: it may be waiting for a lock.
#[derive(Default)]
pub(super) struct Watchdog {
    /// Since when the tool has been silent and idle, and its processor time then.
    idle: Option<(Instant, u64)>,
}

impl Watchdog {
    pub(super) fn tick(&mut self, actor: &Actor) {
        let Some(checker) = actor.checker() else { return };
        let state = actor.state();
        let is_orphaned = state.running.as_ref().is_some_and(|job| job.waiters.is_empty());
        let is_unwanted = state.callers.is_empty() && state.last_use.elapsed() > limits::ORPHANED_WORK;
        let first_caller = state.callers.values().min().copied();
        drop(state);
        if is_orphaned && is_unwanted {
            return checker.stop(None);
        }
        let Some(hung_at) = self.hung_at(&*checker, actor.options.hang_timeout) else { return };
        if hung_at <= Instant::now() && first_caller.is_none_or(|arrived| arrived > hung_at) {
            checker.stop(Some("did not answer within the deadline and was stopped"));
        }
    }

    /// Whether the tool was last seen idle, with an answer owed.
    pub(super) fn is_suspicious(&self) -> bool {
        self.idle.is_some()
    }

    /// When the tool counts as hung, if it goes on as it is.
    fn hung_at(&mut self, checker: &dyn Checker, hang_timeout: Duration) -> Option<Instant> {
        let Some(silent_since) = checker.silent_since() else {
            self.idle = None;
            return None;
        };
        // One that computes, or whose use cannot be seen, is given far longer.
        let at_the_latest = silent_since + limits::ORPHANED_WORK;
        let Some(usage) = checker.usage() else { return Some(at_the_latest) };
        let has_stayed_idle = |&(since, ticks): &(Instant, u64)| {
            let used_millis = u128::from(usage.processor_ticks.saturating_sub(ticks)) * 10;
            since >= silent_since && used_millis <= 10 + since.elapsed().as_millis() * IDLE_PERCENT / 100
        };
        let idle = self.idle.filter(has_stayed_idle).unwrap_or((Instant::now(), usage.processor_ticks));
        self.idle = Some(idle);
        Some(at_the_latest.min(idle.0 + hang_timeout))
    }
}

/// The crashes since a tool last gave an answer.
#[derive(Default)]
pub(super) struct Crashes {
    count: u32,
    /// The last, with the revision of the disk that the tool had.
    last: Option<(Fault, u64)>,
}

impl Crashes {
    pub(super) fn add(&mut self, fault: Fault, revision: u64) {
        self.count += 1;
        self.last = Some((fault, revision));
    }

    pub(super) fn has_any(&self) -> bool {
        self.count > 0
    }

    /// Refuses a start that comes too soon. An edit may have removed the cause, so it ends the pause.
    pub(super) fn check_backoff(&self, last_edit: u64) -> Result<()> {
        let (Some(excess), Some((fault, revision))) =
            (self.count.checked_sub(limits::CRASHES_BEFORE_BACKOFF), &self.last)
        else {
            return Ok(());
        };
        let pause = Duration::from_secs(2 << excess.min(8)).min(limits::LONGEST_BACKOFF);
        let left = pause.saturating_sub(fault.at.elapsed());
        if left.is_zero() || last_edit > *revision {
            return Ok(());
        }
        let (what, count, seconds) = (&fault.what, self.count, left.as_secs() + 1);
        let message =
            format!("{what}, {count} times in a row: it is started again in {seconds} s, or once a file changes");
        Err(Error::new(ErrorKind::Server, message).quoting(&fault.stderr))
    }
}
