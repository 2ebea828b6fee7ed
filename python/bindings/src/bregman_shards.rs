//! A Bregman fit on shards of rows that lie elsewhere.

use gingham::bregman::distributed::{self, Outline};
use gingham::matrix::Summary;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::{PyBytes, PyDict};

use crate::bregman::{SettingsIn, into_fields};
use crate::cells::{Cells, Description};
use crate::errors::to_python;
use crate::runner::Runner;
use crate::workers::PythonWorkers;

/// The attributes of `gingham._methods.bregman.distributed.BlockLayout`.
#[derive(FromPyObject)]
pub struct OutlineIn {
    starts: Vec<usize>,
    n_columns: usize,
    descriptions: Vec<Description>,
    is_sparse: bool,
}

#[pyfunction]
pub fn lead_bregman<'py>(
    py: Python<'py>,
    outline: OutlineIn,
    ask: Py<PyAny>,
    settings: SettingsIn<'py>,
    runner: &Runner,
) -> PyResult<Bound<'py, PyDict>> {
    let OutlineIn { starts, n_columns, descriptions, is_sparse } = outline;
    let to_summary = |&(count, min, max, sum, squares, _): &Description| Summary {
        count,
        min,
        max,
        sum,
        squares,
    };
    let summary = descriptions.iter().map(to_summary).fold(Summary::NOTHING, Summary::join);
    let spans = starts.windows(2).map(|pair| pair[0]..pair[1]).collect();
    let outline = Outline { spans, n_columns, summary, is_sparse };

    let (divergence, settings) = (&settings.divergence, settings.to_settings()?);
    let workers = PythonWorkers::new(ask);
    let fit = runner.run(py, |control| {
        distributed::fit(divergence, &outline, &workers, &settings, runner.simd, control)
    });
    into_fields(py, workers.explain(fit)?)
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
pub fn join_bregman_replies(py: Python<'_>, replies: Vec<PyBackedBytes>) -> PyResult<Vec<u8>> {
    py.detach(|| distributed::join_replies(&replies)).map_err(to_python)
}
