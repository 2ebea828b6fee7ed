//! The one way to run an engine: on a pool of its own, watched by the calling thread.

use std::any::Any;
use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use rayon::{ThreadBuilder, ThreadPool, ThreadPoolBuilder};

use super::control::Control;
use super::error::{Error, Result};

const WATCH_INTERVAL: Duration = Duration::from_millis(50);

/// Runs `job` on `threads` new workers, and calls `watch` with its progress while it lasts.
///
/// `watch` runs on the calling thread, where signals arrive, and cancels the job by breaking.
/// The pool lives for this call alone. So a forked child never inherits one, no thread outlives
/// the call, and concurrent callers never queue behind each other.
pub fn run<T: Send>(
    threads: usize,
    control: &Control,
    mut watch: impl FnMut(f64) -> ControlFlow<()>,
    job: impl FnOnce(&Control) -> Result<T> + Send,
) -> Result<T> {
    let supervise = |pool: &ThreadPool| {
        let (sender, receiver) = mpsc::channel();
        pool.in_place_scope(|scope| {
            scope.spawn(move |_| {
                let outcome = catch_unwind(AssertUnwindSafe(|| job(control)));
                // The receiver is gone only if the watcher panicked.
                let _ = sender.send(outcome.unwrap_or_else(|panic| Err(describe(&*panic))));
            });
            loop {
                match receiver.recv_timeout(WATCH_INTERVAL) {
                    Ok(_) if control.is_cancelled() => return Err(Error::Cancelled),
                    Ok(outcome) => return outcome,
                    Err(RecvTimeoutError::Timeout) => {
                        if !control.is_cancelled() && watch(control.progress()).is_break() {
                            control.cancel();
                        }
                    }
                    Err(lost) => return Err(Error::Internal(lost.to_string())),
                }
            }
        })
    };
    ThreadPoolBuilder::new()
        .num_threads(threads.max(1))
        .thread_name(|index| format!("gingham-{index}"))
        .build_scoped(ThreadBuilder::run, supervise)
        .map_err(|error| Error::Threads(error.to_string()))?
}

/// The CPUs that this process's affinity and quota allow.
pub fn available_cpus() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

fn describe(panic: &(dyn Any + Send)) -> Error {
    let formatted = panic.downcast_ref::<String>().map(String::as_str);
    let message = formatted.or(panic.downcast_ref::<&str>().copied());
    Error::Internal(message.unwrap_or("unknown panic").to_owned())
}

#[cfg(test)]
mod tests {
    use std::time::Instant;

    use super::*;

    fn carry_on(_: f64) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }

    #[test]
    fn the_job_gets_the_threads_asked_for() {
        assert_eq!(
            run(3, &Control::default(), carry_on, |_| Ok(rayon::current_num_threads())),
            Ok(3)
        );
    }

    #[test]
    fn the_watcher_sees_progress_and_can_cancel() {
        let stop_at_half = |done| match done {
            0.5 => ControlFlow::Break(()),
            _ => ControlFlow::Continue(()),
        };
        let outcome: Result<()> = run(2, &Control::default(), stop_at_half, |control| {
            control.advance(0.25);
            control.advance(0.25);
            loop {
                control.check()?;
            }
        });
        assert_eq!(outcome, Err(Error::Cancelled));
    }

    #[test]
    fn a_stage_runs_out_of_its_own_time_only() {
        let control = Control::until(Some(Instant::now() + Duration::from_secs(3600)));
        assert!(!control.within(0.5, || control.is_late()) && !control.was_late());
        assert!(control.within(0.0, || control.is_late()));
        assert!(!control.is_late() && control.was_late());
    }

    #[test]
    fn a_strict_stage_is_abandoned_at_the_deadline_but_a_cancelled_one_fails() {
        let control = Control::until(Some(Instant::now()));
        assert_eq!(control.until_late(|| control.check()), Ok(None));
        assert_eq!(control.check(), Ok(()));
        control.cancel();
        assert_eq!(control.until_late(|| control.check()), Err(Error::Cancelled));
    }

    #[test]
    fn a_panic_becomes_an_error() {
        let outcome: Result<()> = run(2, &Control::default(), carry_on, |_| panic!("broken"));
        assert_eq!(outcome, Err(Error::Internal("broken".into())));
    }
}
