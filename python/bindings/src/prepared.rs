//! A matrix that is ready for the overlap engine, here or in shards of rows.

use std::sync::Arc;

use gingham::overlap::{self, distributed};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use crate::cells::Cells;
use crate::errors::to_python;
use crate::runner::Runner;
use crate::workers::PythonWorkers;

#[pyclass(frozen, module = "gingham._core")]
pub struct Prepared {
    pub matrix: overlap::Prepared,
    workers: Option<Arc<PythonWorkers>>,
}

#[pymethods]
impl Prepared {
    #[new]
    fn new(
        py: Python<'_>,
        cells: &Cells,
        divergence: Option<&str>,
        runner: &Runner,
    ) -> PyResult<Self> {
        let matrix = cells
            .run(py, runner, |cells, control| overlap::Prepared::new(cells, divergence, control))?;
        Ok(Self { matrix, workers: None })
    }

    #[staticmethod]
    fn of_shards(
        py: Python<'_>,
        starts: Vec<usize>,
        ask: Py<PyAny>,
        divergence: Option<&str>,
        runner: &Runner,
    ) -> PyResult<Self> {
        let spans = starts.windows(2).map(|pair| pair[0]..pair[1]).collect();
        let workers = Arc::new(PythonWorkers::new(ask));
        let matrix = runner
            .run(py, |control| distributed::prepare(workers.clone(), spans, divergence, control));
        Ok(Self { matrix: workers.explain(matrix)?, workers: Some(workers) })
    }

    #[getter]
    fn is_full_enough(&self) -> bool {
        self.matrix.is_full_enough()
    }
}

impl Prepared {
    /// As [`PythonWorkers::explain`], if there are workers.
    pub fn explain<T>(&self, outcome: PyResult<T>) -> PyResult<T> {
        match &self.workers {
            Some(workers) => workers.explain(outcome),
            None => outcome,
        }
    }
}

#[pyclass(frozen, module = "gingham._core")]
pub struct ShardCache(distributed::ShardCache);

#[pymethods]
impl ShardCache {
    #[new]
    fn new() -> Self {
        Self(distributed::ShardCache::default())
    }
}

#[pyfunction]
pub fn answer_overlap(
    py: Python<'_>,
    cells: &Cells,
    cache: &ShardCache,
    common: &[u8],
    own: &[u8],
    runner: &Runner,
) -> PyResult<Vec<u8>> {
    cells.run(py, runner, |cells, control| {
        distributed::answer(cells, &cache.0, [common, own], control)
    })
}

#[pyfunction]
pub fn join_overlap_replies(py: Python<'_>, replies: Vec<PyBackedBytes>) -> PyResult<Vec<u8>> {
    py.detach(|| distributed::join_replies(&replies)).map_err(to_python)
}
