//! Numeric matrices, read from NumPy where they lie, and small tables, copied either way.

use gingham::matrix::{Moments, Summary, Table, Transform, Values};
use gingham::runtime::Control;
use gingham::runtime::Result;
use numpy::{
    IntoPyArray, PyArray1, PyArray2, PyArrayMethods, PyReadonlyArray1, PyReadonlyArray2,
    PyUntypedArrayMethods,
};
use pyo3::prelude::*;

use crate::binary::{BinaryMatrix, copy};
use crate::errors::to_python;
use crate::runner::Runner;

/// A shard's summary, and its part of the digest.
pub type Description = (u64, f64, f64, f64, f64, u64);

type Floats<'py> = Bound<'py, PyArray2<f64>>;

#[derive(FromPyObject)]
enum Array {
    F64(Py<PyArray1<f64>>),
    F32(Py<PyArray1<f32>>),
}

#[derive(FromPyObject)]
enum Layout {
    Sparse(Py<BinaryMatrix>),
    Dense(usize),
}

/// A matrix whose values stay Python's. Another thread that writes to them can spoil a result,
/// but nothing worse: they are never used as positions in memory.
#[pyclass(frozen, module = "gingham._core")]
pub struct Cells {
    values: Array,
    layout: Layout,
    transposed: bool,
    summary: Option<Summary>,
}

#[pymethods]
impl Cells {
    #[new]
    fn new(
        py: Python<'_>,
        values: Array,
        layout: Layout,
        transposed: bool,
        runner: &Runner,
    ) -> PyResult<Self> {
        let mut cells = Self { values, layout, transposed, summary: None };
        cells.summary = Some(cells.run(py, runner, |cells, control| cells.summarise(control))?);
        Ok(cells)
    }

    fn range(&self) -> (f64, f64) {
        (self.summary().min, self.summary().max)
    }

    fn totals(&self) -> (u64, f64, f64, f64, f64) {
        let Summary { count, min, max, sum, squares } = self.summary();
        (count, min, max, sum, squares)
    }

    fn moments<'py>(
        &self,
        py: Python<'py>,
        terms: PyReadonlyArray2<f64>,
        centres: Option<PyReadonlyArray1<f64>>,
        runner: &Runner,
    ) -> PyResult<(Floats<'py>, Option<Floats<'py>>)> {
        let (terms, centres) = (to_table(&terms)?, centres.as_ref().map(copy).transpose()?);
        let transform = centres.as_deref().map_or(Transform::RootShare, Transform::Centred);
        let n_known = self.summary().count;
        let Moments { known, missing } = self
            .run(py, runner, |cells, control| cells.moments(&terms, transform, n_known, control))?;
        Ok((into_array(py, known)?, missing.map(|sums| into_array(py, sums)).transpose()?))
    }

    fn describe(&self, py: Python<'_>, first_row: u64, runner: &Runner) -> PyResult<Description> {
        let Summary { count, min, max, sum, squares } = self.summary();
        let digest =
            self.run(py, runner, |cells, control| cells.digest_shard(first_row, control))?;
        Ok((count, min, max, sum, squares, digest))
    }

    fn digest(&self, py: Python<'_>, runner: &Runner) -> PyResult<u64> {
        self.run(py, runner, |cells, control| cells.digest(control))
    }
}

impl Cells {
    pub fn summary(&self) -> Summary {
        self.summary.expect("the constructor summarises the cells")
    }

    /// Runs `job` on the borrowed cells, without the GIL.
    pub fn run<T: Send>(
        &self,
        py: Python<'_>,
        runner: &Runner,
        job: impl FnOnce(gingham::matrix::Cells, &Control) -> Result<T> + Send,
    ) -> PyResult<T> {
        let run = |values| {
            let cells = match &self.layout {
                Layout::Dense(fiber_len) => {
                    gingham::matrix::Cells::dense(values, *fiber_len, runner.simd)
                }
                Layout::Sparse(pattern) => {
                    gingham::matrix::Cells::sparse(values, &pattern.get().0, runner.simd)
                }
            };
            let cells = cells.map_err(to_python)?;
            let cells = if self.transposed { cells.transposed() } else { cells };
            runner.run(py, |control| job(cells, control))
        };
        let (doubles, singles);
        run(match &self.values {
            Array::F64(array) => {
                doubles = array.bind(py).try_readonly()?;
                Values::F64(doubles.as_slice()?)
            }
            Array::F32(array) => {
                singles = array.bind(py).try_readonly()?;
                Values::F32(singles.as_slice()?)
            }
        })
    }
}

#[pyfunction]
pub fn join_digests(shards: Vec<u64>, shape: [usize; 2]) -> u64 {
    gingham::matrix::join_digests(&shards, shape)
}

/// Copies an array of any layout.
pub fn to_table(array: &PyReadonlyArray2<f64>) -> PyResult<Table> {
    Table::new(copy(array)?, array.shape()[1]).map_err(to_python)
}

/// Hands a table to NumPy without copying it.
pub fn into_array(py: Python<'_>, table: Table) -> PyResult<Bound<'_, PyArray2<f64>>> {
    let shape = [table.height(), table.width()];
    table.into_values().into_pyarray(py).reshape(shape)
}
