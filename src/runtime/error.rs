//! Every way in which an engine can fail.

use std::collections::TryReserveError;
use std::{fmt, iter};

/// The result of an engine call.
pub type Result<T> = std::result::Result<T, Error>;

/// Why an engine stopped without an answer. Messages are written for the end user.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// A parameter or an array is not one that the engine accepts.
    #[error("{0}")]
    Invalid(String),
    /// The job passed a stated limit. The message names the parameter to change.
    #[error("{}", .0.iter().map(Part::to_string).collect::<String>())]
    Limit(Vec<Part>),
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

/// A piece of a message. Parameters stand apart, so that a command line can write them as flags.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Part {
    /// Plain words.
    Text(String),
    /// A parameter's name.
    Parameter(&'static str),
    /// A parameter that is set to a word.
    Choice(&'static str, &'static str),
    /// A parameter that is set to a number.
    Count(&'static str, u64),
}

impl Part {
    pub(crate) fn text(words: impl Into<String>) -> Self {
        Self::Text(words.into())
    }

    /// `verb` and then the `parameters`, with "or" between them.
    pub(crate) fn advice(verb: &str, parameters: &[&'static str]) -> Vec<Self> {
        let words = iter::once(format!("{verb} ")).chain(iter::repeat(" or ".into()));
        words.zip(parameters).flat_map(|(w, name)| [Self::Text(w), Self::Parameter(name)]).collect()
    }
}

impl fmt::Display for Part {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(words) => f.write_str(words),
            Self::Parameter(name) => f.write_str(name),
            Self::Choice(name, word) => write!(f, "{name}=\"{word}\""),
            Self::Count(name, count) => write!(f, "{name}={count}"),
        }
    }
}

impl From<TryReserveError> for Error {
    fn from(_: TryReserveError) -> Self {
        Self::OutOfMemory
    }
}
