//! The one place where an engine's error becomes a Python exception.

use gingham::runtime::{Error, Part};
use pyo3::exceptions::{PyMemoryError, PyRuntimeError, PyValueError};
use pyo3::import_exception;
use pyo3::prelude::*;
use pyo3::types::{PyString, PyTuple};

import_exception!(concurrent.futures, CancelledError);

pub fn to_python(error: Error) -> PyErr {
    let message = error.to_string();
    match error {
        Error::Invalid(_) => PyValueError::new_err(message),
        Error::Limit(parts) => {
            Python::attach(|py| limit_error(py, parts).unwrap_or_else(|failure| failure))
        }
        Error::OutOfMemory => PyMemoryError::new_err(message),
        Error::Cancelled => CancelledError::new_err(message),
        Error::Threads(_) | Error::Internal(_) => PyRuntimeError::new_err(message),
    }
}

fn limit_error(py: Python<'_>, parts: Vec<Part>) -> PyResult<PyErr> {
    let parameter = py.import("gingham._util.wording")?.getattr("Parameter")?;
    let convert = |part| match part {
        Part::Text(words) => Ok(PyString::new(py, &words).into_any()),
        Part::Parameter(name) => parameter.call1((name,)),
        Part::Choice(name, word) => parameter.call1((name, word)),
        Part::Count(name, count) => parameter.call1((name, count)),
    };
    let parts = parts.into_iter().map(convert).collect::<PyResult<Vec<_>>>()?;
    let class = py.import("gingham._util.errors")?.getattr("LimitError")?;
    Ok(PyErr::from_value(class.call1(PyTuple::new(py, parts)?)?))
}
