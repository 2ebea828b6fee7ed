//! The one way in which Python calls an engine.

use std::ops::ControlFlow;

use gingham::runtime::{self, Control};
use gingham::{Result, Simd};
use pyo3::prelude::*;

use crate::errors::to_python;

/// Where and how engines run: their threads, their instruction set and their progress hook.
#[pyclass(frozen, module = "gingham._core")]
pub struct Runner {
    threads: usize,
    pub simd: Simd,
    on_progress: Option<Py<PyAny>>,
}

#[pymethods]
impl Runner {
    #[new]
    fn new(threads: usize, simd: Option<&str>, on_progress: Option<Py<PyAny>>) -> PyResult<Self> {
        let simd = simd.map_or(Ok(Simd::best()), Simd::named).map_err(to_python)?;
        Ok(Self { threads, simd, on_progress })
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
        let mut raised = None;
        let watch = |done| {
            raised = Python::attach(|py| self.report(py, done)).err();
            if raised.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        let outcome = py.detach(|| runtime::run(self.threads, watch, job));
        raised.map_or(outcome.map_err(to_python), Err)
    }

    pub fn report(&self, py: Python<'_>, done: f64) -> PyResult<()> {
        py.check_signals()?;
        if let Some(hook) = &self.on_progress {
            hook.call1(py, (done,))?;
        }
        Ok(())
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
