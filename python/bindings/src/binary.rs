//! Sparse 0/1 matrices, to and from NumPy.

use gingham::runtime::memory::collect;
use numpy::ndarray::Dimension;
use numpy::{
    Element, IntoPyArray, PyArray1, PyReadonlyArray, PyReadonlyArray1, PyUntypedArrayMethods,
};
use pyo3::prelude::*;

use crate::errors::to_python;

/// A checked copy of a matrix, which no Python thread can change under an engine.
#[pyclass(frozen, module = "gingham._core")]
pub struct BinaryMatrix(pub gingham::matrix::BinaryMatrix);

#[pymethods]
impl BinaryMatrix {
    #[new]
    fn new(
        py: Python<'_>,
        n_columns: usize,
        indptr: PyReadonlyArray1<usize>,
        indices: PyReadonlyArray1<u32>,
    ) -> PyResult<Self> {
        let (starts, columns) = (copy(&indptr)?, copy(&indices)?);
        let matrix = py.detach(|| gingham::matrix::BinaryMatrix::new(n_columns, starts, columns));
        matrix.map(Self).map_err(to_python)
    }

    fn __getnewargs__<'py>(&self, py: Python<'py>) -> (usize, Starts<'py>, Indices<'py>) {
        let (starts, columns) = into_parts(py, self.0.clone());
        (self.0.n_columns(), starts, columns)
    }

    /// The `indptr` and `indices` of the transpose.
    fn by_column<'py>(&self, py: Python<'py>) -> PyResult<Parts<'py>> {
        Ok(into_parts(py, py.detach(|| self.0.transpose()).map_err(to_python)?))
    }
}

/// Copies an array row by row, so that it can be checked once and then trusted.
pub fn copy<T: Element + Copy, D: Dimension>(array: &PyReadonlyArray<T, D>) -> PyResult<Vec<T>> {
    // An array that was unpickled from a network's buffer can start at any byte.
    if !array.is_aligned() {
        return copy::<T, D>(&array.call_method0("copy")?.extract()?);
    }
    if array.is_c_contiguous() {
        return collect(array.as_slice()?.iter().copied()).map_err(to_python);
    }
    collect(array.as_array().iter().copied()).map_err(to_python)
}

/// The `indptr` and `indices` of a sparse matrix.
pub type Parts<'py> = (Starts<'py>, Indices<'py>);
type Starts<'py> = Bound<'py, PyArray1<usize>>;
type Indices<'py> = Bound<'py, PyArray1<u32>>;

/// Hands a matrix's arrays to NumPy without copying them.
pub fn into_parts(py: Python<'_>, matrix: gingham::matrix::BinaryMatrix) -> Parts<'_> {
    let (starts, columns) = matrix.into_parts();
    (into_array(py, starts), into_array(py, columns))
}

/// Hands a vector to NumPy, without its spare room.
pub fn into_array<T: Element>(py: Python<'_>, mut values: Vec<T>) -> Bound<'_, PyArray1<T>> {
    values.shrink_to_fit();
    values.into_pyarray(py)
}
