//! Locking that outlives a panic, and a way to wake waiting threads.

use std::sync::{Mutex, MutexGuard, PoisonError};

use crossbeam_channel::{Receiver, Sender, bounded};

/// A panic is one call's error, so it must not poison what the other calls share.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Wakes threads that wait for something to change.
#[derive(Default)]
pub(crate) struct Wakers(Vec<Sender<()>>);

impl Wakers {
    /// Threads that left at their deadline pile up only while nothing changes. Waking the rest is harmless.
    const MOST: usize = 1024;

    /// A channel that closes at the next [`wake_all`](Self::wake_all).
    pub(crate) fn register(&mut self) -> Receiver<()> {
        if self.0.len() > Wakers::MOST {
            self.wake_all();
        }
        let (sender, receiver) = bounded(0);
        self.0.push(sender);
        receiver
    }

    pub(crate) fn wake_all(&mut self) {
        self.0.clear();
    }
}
