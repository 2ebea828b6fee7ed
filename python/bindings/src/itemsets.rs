//! The closed-itemset engine.

use gingham::itemsets::{self, Limits, Options, Orientation, Query, Selection};
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::binary::{BinaryMatrix, Parts, copy, into_parts};
use crate::errors::to_python;
use crate::runner::Runner;

/// One side of the biclusters, and the strength of each member.
type Members<'py> = (Parts<'py>, Bound<'py, PyArray1<f64>>);

/// A query, and how to search for its answers.
#[pyclass(frozen, module = "gingham._core")]
pub struct Miner {
    query: Query,
    orientation: Option<Orientation>,
    limits: Limits,
}

#[pymethods]
impl Miner {
    #[new]
    #[pyo3(signature = (min_support, min_size, *, max_bytes=None, max_sets=None, max_work=None, transpose=None))]
    fn new(
        min_support: u32,
        min_size: u32,
        max_bytes: Option<u64>,
        max_sets: Option<u64>,
        max_work: Option<u64>,
        transpose: Option<bool>,
    ) -> PyResult<Self> {
        let [max_bytes, max_sets, max_work] =
            [max_bytes, max_sets, max_work].map(|limit| limit.unwrap_or(u64::MAX));
        Ok(Self {
            query: Query::new(min_support, min_size).map_err(to_python)?,
            orientation: transpose
                .map(|t| if t { Orientation::Rows } else { Orientation::Columns }),
            limits: Limits { max_bytes, max_sets, max_work },
        })
    }

    fn count(&self, py: Python<'_>, matrix: &BinaryMatrix, runner: &Runner) -> PyResult<u64> {
        let options = self.options(runner);
        runner.run(py, |control| {
            itemsets::count_closed_itemsets(&matrix.0, self.query, options, control)
        })
    }

    fn mine<'py>(
        &self,
        py: Python<'py>,
        matrix: &BinaryMatrix,
        runner: &Runner,
    ) -> PyResult<(Parts<'py>, Bound<'py, PyArray1<u32>>)> {
        let options = self.options(runner);
        let found = runner.run(py, |control| {
            itemsets::closed_itemsets(&matrix.0, self.query, options, control)
        })?;
        Ok((into_parts(py, found.sets), found.supports.into_pyarray(py)))
    }

    fn bicluster<'py>(
        &self,
        py: Python<'py>,
        matrix: &BinaryMatrix,
        weights: PyReadonlyArray1<f64>,
        n_clusters: usize,
        max_overlap: f64,
        runner: &Runner,
    ) -> PyResult<(usize, Members<'py>, Members<'py>)> {
        let (matrix, weights, options) = (&matrix.0, copy(&weights)?, self.options(runner));
        let selection = Selection { n_clusters, max_overlap, max_bytes: self.limits.max_bytes };
        let (n_itemsets, (of_rows, of_columns), blocks) = runner.run(py, |control| {
            let found = itemsets::closed_itemsets(matrix, self.query, options, control)?;
            let blocks = itemsets::select_blocks(matrix, &found, selection, control)?;
            let strengths = itemsets::member_strengths(matrix, &weights, &blocks, control)?;
            Ok((found.supports.len(), strengths, blocks))
        })?;
        let rows = (into_parts(py, blocks.rows), of_rows.into_pyarray(py));
        Ok((n_itemsets, rows, (into_parts(py, blocks.columns), of_columns.into_pyarray(py))))
    }
}

impl Miner {
    fn options(&self, runner: &Runner) -> Options {
        Options { simd: runner.simd, orientation: self.orientation, limits: self.limits }
    }
}
