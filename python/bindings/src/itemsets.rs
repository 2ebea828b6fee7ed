//! The closed-itemset engine.

use gingham::itemsets::{
    self, Biclusters, Layout, Limits, Options, Orientation, Query, Selection, Tolerance,
};
use gingham::runtime::Control;
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::binary::{BinaryMatrix, Parts, copy, into_array, into_parts};
use crate::errors::to_python;
use crate::runner::Runner;

type Strengths<'py> = Bound<'py, PyArray1<f64>>;
/// The columns of some sets, and their supports.
pub type Sets<'py> = (Parts<'py>, Bound<'py, PyArray1<u64>>);

/// So that there are enough to choose from, this many biclusters are grown for each one wanted,
const GROWN_PER_CLUSTER: usize = 20;
/// and never fewer than this.
const MIN_GROWN: usize = 1000;

pub fn into_sets(py: Python<'_>, found: itemsets::Itemsets) -> Sets<'_> {
    (into_parts(py, found.sets), into_array(py, found.supports))
}

/// A query, and how to search for its answers.
#[pyclass(frozen, module = "gingham._core")]
pub struct Miner {
    pub query: Query,
    tolerance: Tolerance,
    options: Options,
}

#[pymethods]
impl Miner {
    #[new]
    #[pyo3(signature = (
        min_support, min_size, *, max_size=None, maximal=false, closed=true, tolerance=None, max_bytes=None,
        max_sets=None, max_work=None, transpose=None, layout=None, table_width=None, turn_work=None
    ))]
    #[allow(clippy::too_many_arguments)]
    fn new(
        min_support: u32,
        min_size: u32,
        max_size: Option<u32>,
        maximal: bool,
        closed: bool,
        tolerance: Option<(f64, f64)>,
        max_bytes: Option<u64>,
        max_sets: Option<u64>,
        max_work: Option<u64>,
        transpose: Option<bool>,
        layout: Option<&str>,
        table_width: Option<usize>,
        turn_work: Option<u64>,
    ) -> PyResult<Self> {
        let query = Query::new(min_support, min_size)
            .map_err(to_python)?
            .up_to(max_size.unwrap_or(u32::MAX));
        let [max_bytes, max_sets, max_work] =
            [max_bytes, max_sets, max_work].map(|limit| limit.unwrap_or(u64::MAX));
        let layout = layout.map(|name| match name {
            "lists" => Ok(Layout::Lists),
            "bitmaps" => Ok(Layout::Bitmaps),
            "crossed" => Ok(Layout::Crossed),
            "masks" => Ok(Layout::Masks),
            _ => Err(PyValueError::new_err(format!("no layout '{name}'"))),
        });
        let ((in_rows, in_columns), usual) = (tolerance.unwrap_or_default(), Options::default());
        Ok(Self {
            query: match (maximal, closed) {
                (true, _) => query.maximal(),
                (false, true) => query,
                (false, false) => query.frequent(),
            },
            tolerance: Tolerance::new(in_rows, in_columns).map_err(to_python)?,
            options: Options {
                orientation: transpose
                    .map(|t| if t { Orientation::Rows } else { Orientation::Columns }),
                layout: layout.transpose()?,
                table_width,
                turn_work: turn_work.unwrap_or(usual.turn_work),
                limits: Limits { max_bytes, max_sets, max_work },
                ..usual
            },
        })
    }

    #[getter]
    fn query(&self) -> PyResult<Vec<u8>> {
        self.query.to_bytes().map_err(to_python)
    }

    fn check_bytes(&self, n_bytes: u64) -> PyResult<()> {
        self.options.limits.check_bytes(n_bytes).map_err(to_python)
    }

    fn count(&self, py: Python<'_>, matrix: &BinaryMatrix, runner: &Runner) -> PyResult<u64> {
        Ok(self.measure_work(py, matrix, runner)?.0)
    }

    /// The number of sets, the work of finding them, and the most work that could not be shared.
    fn measure_work(
        &self,
        py: Python<'_>,
        matrix: &BinaryMatrix,
        runner: &Runner,
    ) -> PyResult<(u64, u64, u64)> {
        let options = self.options(runner);
        let spent = runner.run(py, |control| {
            itemsets::count_closed_itemsets(&matrix.0, self.query, options, control)
        })?;
        Ok((spent.n_sets, spent.work, spent.longest_turn))
    }

    fn mine<'py>(
        &self,
        py: Python<'py>,
        matrix: &BinaryMatrix,
        runner: &Runner,
    ) -> PyResult<Sets<'py>> {
        let options = self.options(runner);
        let found = runner.run(py, |control| {
            itemsets::closed_itemsets(&matrix.0, self.query, options, control)
        })?;
        Ok(into_sets(py, found))
    }

    fn top<'py>(
        &self,
        py: Python<'py>,
        matrix: &BinaryMatrix,
        k: usize,
        runner: &Runner,
    ) -> PyResult<Sets<'py>> {
        let options = self.options(runner);
        let found = runner.run(py, |control| {
            itemsets::top_itemsets(&matrix.0, k, self.query, options, control)
        })?;
        Ok(into_sets(py, found))
    }

    fn start(&self, py: Python<'_>, matrix: &BinaryMatrix, runner: &Runner) -> PyResult<Search> {
        let options = self.options(runner);
        runner
            .run(py, |control| itemsets::Search::new(&matrix.0, self.query, options, control))
            .map(Search)
    }

    /// The rows and the columns of the tolerant biclusters.
    fn grow<'py>(
        &self,
        py: Python<'py>,
        matrix: &BinaryMatrix,
        runner: &Runner,
    ) -> PyResult<(Parts<'py>, Parts<'py>)> {
        let biclusters =
            runner.run(py, |control| self.grow_up_to(usize::MAX, matrix, runner, control))?;
        Ok((into_parts(py, biclusters.rows), into_parts(py, biclusters.columns)))
    }

    /// The rows and the columns of a closed set for each item.
    fn seed<'py>(
        &self,
        py: Python<'py>,
        matrix: &BinaryMatrix,
        runner: &Runner,
    ) -> PyResult<(Parts<'py>, Parts<'py>)> {
        let found = runner
            .run(py, |control| itemsets::seeded_biclusters(&matrix.0, self.query, control))?;
        Ok((into_parts(py, found.rows), into_parts(py, found.columns)))
    }

    fn bicluster<'py>(
        &self,
        py: Python<'py>,
        matrix: &BinaryMatrix,
        n_clusters: usize,
        max_overlap: f64,
        mined: Option<(PyRef<BinaryMatrix>, PyReadonlyArray1<u64>)>,
        runner: &Runner,
    ) -> PyResult<(usize, (Parts<'py>, Parts<'py>))> {
        let options = self.options(runner);
        let to_itemsets = |(sets, supports): (PyRef<BinaryMatrix>, _)| {
            PyResult::Ok(itemsets::Itemsets { sets: sets.0.clone(), supports: copy(&supports)? })
        };
        let mined = mined.map(to_itemsets).transpose()?;
        let selection = Selection { n_clusters, max_overlap, max_bytes: options.limits.max_bytes };
        let (n_itemsets, biclusters) = runner.run(py, |control| {
            Ok(if self.tolerance == Tolerance::default() {
                let mine = || itemsets::closed_itemsets(&matrix.0, self.query, options, control);
                let found = mined.map_or_else(|| control.within(0.5, mine), Ok)?;
                (
                    found.supports.len(),
                    itemsets::select_biclusters(&matrix.0, &found, selection, control)?,
                )
            } else {
                let max_biclusters = n_clusters.saturating_mul(GROWN_PER_CLUSTER).max(MIN_GROWN);
                let grown = self.grow_up_to(max_biclusters, matrix, runner, control)?;
                (grown.rows.n_rows(), grown.select(selection, control)?)
            })
        })?;
        Ok((n_itemsets, (into_parts(py, biclusters.rows), into_parts(py, biclusters.columns))))
    }
}

#[pyfunction]
pub fn member_strengths<'py>(
    py: Python<'py>,
    matrix: &BinaryMatrix,
    weights: PyReadonlyArray1<f64>,
    rows: &BinaryMatrix,
    columns: &BinaryMatrix,
    runner: &Runner,
) -> PyResult<(Strengths<'py>, Strengths<'py>)> {
    let (weights, biclusters) =
        (copy(&weights)?, Biclusters { rows: rows.0.clone(), columns: columns.0.clone() });
    let (of_rows, of_columns) = runner
        .run(py, |control| itemsets::member_strengths(&matrix.0, &weights, &biclusters, control))?;
    Ok((of_rows.into_pyarray(py), of_columns.into_pyarray(py)))
}

impl Miner {
    pub fn options(&self, runner: &Runner) -> Options {
        Options { simd: runner.simd, ..self.options }
    }

    fn grow_up_to(
        &self,
        max_biclusters: usize,
        matrix: &BinaryMatrix,
        runner: &Runner,
        control: &Control,
    ) -> gingham::runtime::Result<Biclusters> {
        itemsets::tolerant_biclusters(
            &matrix.0,
            self.query,
            self.tolerance,
            max_biclusters,
            self.options(runner),
            control,
        )
    }
}

/// A paused search. No thread runs between its batches.
#[pyclass(module = "gingham._core")]
pub struct Search(itemsets::Search);

#[pymethods]
impl Search {
    fn next_batch<'py>(
        &mut self,
        py: Python<'py>,
        max_sets: usize,
        runner: &Runner,
    ) -> PyResult<Sets<'py>> {
        let batch = runner.run(py, |control| {
            control.advance(self.0.progress());
            self.0.next_batch(max_sets, control)
        })?;
        runner.report(py, self.0.progress())?;
        Ok(into_sets(py, batch))
    }
}

/// The spelling of each item in the output.
#[pyclass(frozen, module = "gingham._core")]
pub struct Words(Vec<String>);

#[pymethods]
impl Words {
    #[new]
    fn new(words: Vec<String>) -> Self {
        Self(words)
    }

    fn lines<'py>(
        &self,
        py: Python<'py>,
        sets: &BinaryMatrix,
        supports: PyReadonlyArray1<u64>,
        runner: &Runner,
    ) -> PyResult<Vec<Bound<'py, PyBytes>>> {
        let supports = copy(&supports)?;
        let pieces = runner.run(py, |_| itemsets::fimi_lines(&sets.0, &supports, &self.0))?;
        Ok(pieces.into_iter().map(|piece| PyBytes::new(py, &piece)).collect())
    }
}
