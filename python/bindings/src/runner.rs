//! The one way in which Python calls an engine.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use gingham::kernels::Simd;
use gingham::runtime::{self, Control};
use gingham::runtime::{Error, Result};
use pyo3::prelude::*;

use crate::errors::to_python;

/// Where and how engines run: their threads, their instruction set, and what can stop them.
#[pyclass(frozen, module = "gingham._core")]
pub struct Runner {
    threads: usize,
    pub simd: Simd,
    on_progress: Option<Py<PyAny>>,
    cancel: Option<Py<PyAny>>,
    deadline: Option<Instant>,
    was_late: AtomicBool,
}

#[pymethods]
impl Runner {
    #[new]
    #[pyo3(signature = (threads, simd=None, *, on_progress=None, cancel=None, seconds=None))]
    fn new(
        threads: usize,
        simd: Option<&str>,
        on_progress: Option<Py<PyAny>>,
        cancel: Option<Py<PyAny>>,
        seconds: Option<f64>,
    ) -> PyResult<Self> {
        let simd = simd.map_or(Ok(Simd::best()), Simd::named).map_err(to_python)?;
        // A time too long for the clock is no limit.
        let allowed = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        let deadline = allowed.and_then(|allowed| Instant::now().checked_add(allowed));
        Ok(Self { threads, simd, on_progress, cancel, deadline, was_late: false.into() })
    }

    #[getter]
    fn was_late(&self) -> bool {
        self.was_late.load(Relaxed)
    }

    fn check(&self, py: Python<'_>) -> PyResult<()> {
        py.check_signals()?;
        match &self.cancel {
            Some(flag) if flag.call_method0(py, "is_set")?.is_truthy(py)? => {
                Err(to_python(Error::Cancelled))
            }
            _ => Ok(()),
        }
    }

    pub fn report(&self, py: Python<'_>, done: f64) -> PyResult<()> {
        self.check(py)?;
        if let Some(hook) = &self.on_progress {
            hook.call1(py, (done,))?;
        }
        Ok(())
    }
}

impl Runner {
    /// Runs `job` without the GIL. An exception from a signal handler or from the progress hook
    /// stops the job, and is raised once the workers have gone.
    pub fn run<T: Send>(
        &self,
        py: Python<'_>,
        job: impl FnOnce(&Control) -> Result<T> + Send,
    ) -> PyResult<T> {
        self.check(py)?;
        let (control, mut raised) = (Control::until(self.deadline), None);
        let watch = |done| match Python::try_attach(|py| self.report(py, done)) {
            Some(Ok(())) => ControlFlow::Continue(()),
            // With no answer, the interpreter is shutting down under a daemon thread.
            stopped => {
                raised = stopped.and_then(PyResult::err);
                ControlFlow::Break(())
            }
        };
        let outcome = py.detach(|| runtime::run(self.threads, &control, watch, job));
        self.was_late.fetch_or(control.was_late(), Relaxed);
        raised.map_or(outcome.map_err(to_python), Err)
    }
}

#[pyfunction]
pub fn available_cpus() -> usize {
    runtime::available_cpus()
}

#[pyfunction]
pub fn instruction_sets() -> Vec<&'static str> {
    Simd::available().map(Simd::name).collect()
}
