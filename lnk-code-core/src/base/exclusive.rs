//! A lock that can be waited for with a deadline.

use std::ops::{Deref, DerefMut};
use std::sync::{Mutex, MutexGuard};

use crossbeam_channel::{Receiver, Sender, bounded};

use super::deadline::{Deadline, Outcome};
use super::sync::lock;

pub(crate) struct Exclusive<T> {
    value: Mutex<T>,
    /// Holds one permit while the value is free.
    permit: (Sender<()>, Receiver<()>),
}

pub(crate) struct ExclusiveGuard<'a, T> {
    value: MutexGuard<'a, T>,
    permit_tx: &'a Sender<()>,
}

impl<T: Default> Default for Exclusive<T> {
    fn default() -> Exclusive<T> {
        let permit = bounded(1);
        let _ = permit.0.send(());
        Exclusive { value: Mutex::default(), permit }
    }
}

impl<T> Exclusive<T> {
    /// `activity` completes "the deadline passed while".
    pub(crate) fn lock(&self, deadline: &Deadline, activity: &str) -> Outcome<ExclusiveGuard<'_, T>> {
        if self.permit.1.try_recv().is_err() {
            deadline.receive(&self.permit.1, None, || activity.to_owned())?;
        }
        Ok(ExclusiveGuard { value: lock(&self.value), permit_tx: &self.permit.0 })
    }
}

impl<T> Drop for ExclusiveGuard<'_, T> {
    fn drop(&mut self) {
        let _ = self.permit_tx.send(());
    }
}

impl<T> Deref for ExclusiveGuard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T> DerefMut for ExclusiveGuard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.value
    }
}
