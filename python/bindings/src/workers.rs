//! Shards of rows that lie elsewhere. Python carries the messages.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use gingham::runtime::{Control, Error, Held, Messages, Result, Workers};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

/// `ask(held, common, own)` starts a round. Its `wait()` gives the replies, or None to be asked
/// again.
pub struct PythonWorkers {
    ask: Py<PyAny>,
    raised: Mutex<Option<PyErr>>,
}

impl PythonWorkers {
    pub fn new(ask: Py<PyAny>) -> Self {
        Self { ask, raised: Mutex::new(None) }
    }

    /// The `outcome` of a job that used the workers, unless an exception of theirs ended it.
    pub fn explain<T>(&self, outcome: PyResult<T>) -> PyResult<T> {
        self.raised().take().map_or(outcome, Err)
    }

    fn raised(&self) -> MutexGuard<'_, Option<PyErr>> {
        self.raised.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Runs Python from one of the engine's threads. An exception stops the job, and is kept.
    fn call<T>(&self, job: impl FnOnce(Python) -> PyResult<T>) -> Result<T> {
        if self.raised().is_some() {
            return Err(Error::Cancelled);
        }
        Python::try_attach(job).ok_or(Error::Cancelled)?.map_err(|error| {
            self.raised().get_or_insert(error);
            Error::Cancelled
        })
    }
}

impl Workers for PythonWorkers {
    fn ask(
        &self,
        held: Option<&Held>,
        Messages { common, own }: Messages,
        control: &Control,
    ) -> Result<(Held, Vec<Vec<u8>>)> {
        let earlier = held.and_then(|held| held.downcast_ref::<Py<PyAny>>());
        let round = self.call(|py| self.ask.call1(py, (earlier, common, own)))?;
        let replies = loop {
            control.check()?;
            let wait = |py: Python| round.call_method0(py, "wait")?.extract(py);
            if let Some(replies) = self.call::<Option<Vec<PyBackedBytes>>>(wait)? {
                break replies.iter().map(|reply| reply.to_vec()).collect();
            }
        };
        Ok((Arc::new(round), replies))
    }
}
