//! The one place where an engine's error becomes a Python exception.

use gingham::runtime::Error;
use pyo3::exceptions::{PyMemoryError, PyRuntimeError, PyValueError};
use pyo3::{PyErr, import_exception};

import_exception!(concurrent.futures, CancelledError);
import_exception!(gingham._errors, LimitError);

pub fn to_python(error: Error) -> PyErr {
    let message = error.to_string();
    match error {
        Error::Invalid(_) => PyValueError::new_err(message),
        Error::Limit(_) => LimitError::new_err(message),
        Error::OutOfMemory => PyMemoryError::new_err(message),
        Error::Cancelled => CancelledError::new_err(message),
        Error::Threads(_) | Error::Internal(_) => PyRuntimeError::new_err(message),
    }
}
