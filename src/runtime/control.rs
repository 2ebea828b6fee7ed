//! A running job's progress, deadline and cancellation.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use super::error::{Error, Result};

/// Locks even after a panic elsewhere, which ends the whole job anyway.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Progress is kept in fixed point, so that workers can add to it atomically.
const WHOLE_JOB: f64 = (1u64 << 52) as f64;

/// What a running job shares with its watcher.
#[derive(Debug, Default)]
pub struct Control {
    cancelled: AtomicBool,
    done: AtomicU64,
    deadline: Option<Mutex<Instant>>,
    was_late: AtomicBool,
    is_strict: AtomicBool,
}

impl Control {
    /// For a job that should hand in its best so far at the `deadline`.
    pub fn until(deadline: Option<Instant>) -> Self {
        Self { deadline: deadline.map(Mutex::new), ..Self::default() }
    }

    /// Whether the time is up. Ask only where work would then be skipped, since a yes is
    /// remembered.
    pub fn is_late(&self) -> bool {
        let is_late = self.deadline.as_ref().is_some_and(|end| Instant::now() >= *lock(end));
        if is_late {
            self.was_late.store(true, Relaxed);
        }
        is_late
    }

    /// Whether work was skipped for lack of time.
    pub fn was_late(&self) -> bool {
        self.was_late.load(Relaxed)
    }

    /// Gives a `stage` only a `share` of the time that is left. Stages must not run side by side.
    pub fn within<T>(&self, share: f64, stage: impl FnOnce() -> T) -> T {
        let Some(deadline) = &self.deadline else { return stage() };
        let (now, end) = (Instant::now(), *lock(deadline));
        *lock(deadline) = now + end.saturating_duration_since(now).mul_f64(share);
        let outcome = stage();
        *lock(deadline) = end;
        outcome
    }

    /// Runs a `stage` in which [`Self::check`] fails at the deadline too, so that even one long step
    /// ends on time. Stages must not run side by side.
    pub fn strictly<T>(&self, stage: impl FnOnce() -> T) -> T {
        let before = self.is_strict.swap(self.deadline.is_some(), Relaxed);
        let outcome = stage();
        self.is_strict.store(before, Relaxed);
        outcome
    }

    /// None in place of the failure of a step that the deadline ended.
    pub fn unless_late<T>(&self, outcome: Result<T>) -> Result<Option<T>> {
        match outcome {
            Err(Error::Cancelled) if !self.is_cancelled() && self.was_late() => Ok(None),
            outcome => outcome.map(Some),
        }
    }

    /// What a `stage` gives, or None if it was abandoned at the deadline.
    pub fn until_late<T>(&self, stage: impl FnOnce() -> Result<T>) -> Result<Option<T>> {
        self.unless_late(self.strictly(stage))
    }

    /// Fails once the job has been cancelled. Cheap enough for inner loops.
    #[inline(always)]
    pub fn check(&self) -> Result<()> {
        if self.is_cancelled() || self.is_strict.load(Relaxed) && self.is_late() {
            return Err(Error::Cancelled);
        }
        Ok(())
    }

    #[inline(always)]
    pub(super) fn is_cancelled(&self) -> bool {
        self.cancelled.load(Relaxed)
    }

    pub(super) fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    /// Records that another `share` of the job, between 0 and 1, is done.
    pub fn advance(&self, share: f64) {
        self.done.fetch_add((share * WHOLE_JOB) as u64, Relaxed);
    }

    /// The share of the job that is done.
    pub fn progress(&self) -> f64 {
        (self.done.load(Relaxed) as f64 / WHOLE_JOB).min(1.0)
    }
}
