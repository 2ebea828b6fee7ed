//! A Bregman fit on shards of rows that lie elsewhere. Python carries the messages.

use std::sync::{Arc, OnceLock};

use gingham::bregman::distributed::{self, Held, Outline, Workers};
use gingham::matrix::Summary;
use gingham::runtime::Control;
use gingham::runtime::{Error, Result};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::{PyBytes, PyDict};

use crate::bregman::{SettingsIn, into_fields};
use crate::cells::{Cells, Description};
use crate::errors::to_python;
use crate::runner::Runner;

/// The attributes of `gingham._methods.bregman.distributed.BlockLayout`.
#[derive(FromPyObject)]
pub struct OutlineIn {
    starts: Vec<usize>,
    n_columns: usize,
    descriptions: Vec<Description>,
    is_sparse: bool,
}

/// `ask(held, messages)` starts a round. Its `wait()` gives the replies, or None to be asked again.
struct PythonWorkers {
    ask: Py<PyAny>,
    raised: OnceLock<PyErr>,
}

impl PythonWorkers {
    /// Runs Python from one of the engine's threads. An exception stops the fit, and is kept.
    fn call<T>(&self, job: impl FnOnce(Python) -> PyResult<T>) -> Result<T> {
        if self.raised.get().is_some() {
            return Err(Error::Cancelled);
        }
        Python::try_attach(job).ok_or(Error::Cancelled)?.map_err(|error| {
            self.raised.get_or_init(|| error);
            Error::Cancelled
        })
    }
}

impl Workers for PythonWorkers {
    fn ask(
        &self,
        held: Option<&Held>,
        messages: Vec<Vec<u8>>,
        control: &Control,
    ) -> Result<(Held, Vec<Vec<u8>>)> {
        let earlier = held.and_then(|held| held.downcast_ref::<Py<PyAny>>());
        let round = self.call(|py| self.ask.call1(py, (earlier, messages)))?;
        loop {
            control.check()?;
            let wait = |py: Python| round.call_method0(py, "wait")?.extract(py);
            if let Some(replies) = self.call::<Option<Vec<PyBackedBytes>>>(wait)? {
                return Ok((Arc::new(round), replies.iter().map(|reply| reply.to_vec()).collect()));
            }
        }
    }
}

#[pyfunction]
pub fn lead_bregman<'py>(
    py: Python<'py>,
    outline: OutlineIn,
    ask: Py<PyAny>,
    settings: SettingsIn<'py>,
    runner: &Runner,
) -> PyResult<(Bound<'py, PyDict>, u64)> {
    let OutlineIn { starts, n_columns, descriptions, is_sparse } = outline;
    let to_summary = |&(count, min, max, sum, squares, _): &Description| Summary {
        count,
        min,
        max,
        sum,
        squares,
    };
    let summary = descriptions.iter().map(to_summary).fold(Summary::NOTHING, Summary::join);
    let digests = Vec::from_iter(descriptions.iter().map(|description| description.5));
    let digest =
        gingham::matrix::join_digests(&digests, [starts.last().copied().unwrap_or(0), n_columns]);
    let spans = starts.windows(2).map(|pair| pair[0]..pair[1]).collect();
    let outline = Outline { spans, n_columns, summary, is_sparse };

    let (divergence, settings) = (&settings.divergence, settings.to_settings()?);
    let workers = PythonWorkers { ask, raised: OnceLock::new() };
    let fit = runner.run(py, |control| {
        distributed::fit(divergence, &outline, &workers, &settings, runner.simd, control)
    });
    Ok((into_fields(py, workers.raised.into_inner().map_or(fit, Err)?)?, digest))
}

#[pyclass(frozen, module = "gingham._core")]
pub struct BlockState(distributed::ShardState);

#[pymethods]
impl BlockState {
    #[new]
    fn new(py: Python<'_>, encoded: &[u8]) -> PyResult<Self> {
        py.detach(|| distributed::ShardState::decode(encoded)).map(Self).map_err(to_python)
    }

    fn __getnewargs__(&self, py: Python<'_>) -> PyResult<(Vec<u8>,)> {
        Ok((py.detach(|| self.0.encode()).map_err(to_python)?,))
    }

    fn __sizeof__(&self) -> usize {
        self.0.n_bytes()
    }
}

#[pyfunction]
pub fn answer_bregman<'py>(
    py: Python<'py>,
    cells: &Cells,
    divergence: &str,
    held: Option<&BlockState>,
    message: &[u8],
    runner: &Runner,
) -> PyResult<(Option<BlockState>, Bound<'py, PyBytes>)> {
    let (summary, held) = (cells.summary(), held.map(|held| &held.0));
    let (held, reply) = cells.run(py, runner, |cells, control| {
        distributed::answer(divergence, cells, summary, held, message, control)
    })?;
    Ok((held.map(BlockState), PyBytes::new(py, &reply)))
}

#[pyfunction]
pub fn join_replies(py: Python<'_>, replies: Vec<PyBackedBytes>) -> PyResult<Vec<u8>> {
    py.detach(|| distributed::join_replies(&replies)).map_err(to_python)
}
