//! Every way in which an engine can fail.

use std::collections::TryReserveError;

/// The result of an engine call.
pub type Result<T> = std::result::Result<T, Error>;

/// Why an engine stopped without an answer. Messages are written for the end user.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// A parameter or an array is not one that the engine accepts.
    #[error("{0}")]
    Invalid(String),
    /// The job passed a stated limit. The message names the parameter to change.
    #[error("{0}")]
    Limit(String),
    /// The system refused an allocation.
    #[error("gingham ran out of memory")]
    OutOfMemory,
    /// The caller asked the job to stop.
    #[error("the job was cancelled")]
    Cancelled,
    /// The system refused to start the worker threads.
    #[error("could not start worker threads ({0}); lower n_jobs")]
    Threads(String),
    /// The engine panicked.
    #[error("internal error in gingham, please report it: {0}")]
    Internal(String),
}

impl From<TryReserveError> for Error {
    fn from(_: TryReserveError) -> Self {
        Self::OutOfMemory
    }
}
