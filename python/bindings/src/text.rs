//! Numbers from text.

use gingham::text::{Layout, Words};
use numpy::PyArray1;
use pyo3::prelude::*;

use crate::binary::into_array;
use crate::errors::to_python;

type Floats<'py> = Bound<'py, PyArray1<f64>>;
type OddRow = (usize, usize, Vec<String>);
type Rows<'py, 'text> = (Vec<String>, Floats<'py>, Vec<OddRow>, usize, &'text str);
type Stop<'text> = Option<(usize, &'text str)>;

/// Reads the pieces of one delimited table.
#[pyclass(frozen, module = "gingham._core")]
pub struct RowParser(Layout);

#[pymethods]
impl RowParser {
    #[new]
    fn new(
        separator: u8,
        decimal_comma: bool,
        columns: (usize, usize),
        name_column: Option<usize>,
        number_columns: Vec<usize>,
        words: Vec<(String, f64)>,
    ) -> Self {
        let columns = columns.0..columns.1;
        Self(Layout { separator, decimal_comma, columns, name_column, number_columns, words })
    }

    fn parse<'py, 'text>(&self, py: Python<'py>, text: &'text str) -> PyResult<Rows<'py, 'text>> {
        let rows = py.detach(|| self.0.read(text)).map_err(to_python)?;
        let odd = rows.odd.into_iter().map(|row| (row.n_above, row.line, row.cells)).collect();
        Ok((rows.names, into_array(py, rows.values), odd, rows.n_lines, rows.rest))
    }
}

#[pyfunction]
pub fn parse_words<'py, 'text>(
    py: Python<'py>,
    text: &'text str,
    width: usize,
) -> PyResult<(Floats<'py>, usize, Stop<'text>)> {
    let words = py.detach(|| Words::read(text, width)).map_err(to_python)?;
    let stop = words.stop.map(|stop| (stop.line, stop.text));
    Ok((into_array(py, words.values), words.n_lines, stop))
}
