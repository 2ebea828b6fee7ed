//! Values as bytes, for processes that run the same build. Nothing is ever saved this way.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::error::{Error, Result};

pub(crate) fn encode(value: &impl Serialize) -> Result<Vec<u8>> {
    postcard::to_allocvec(value).map_err(|error| Error::Internal(error.to_string()))
}

pub(crate) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    postcard::from_bytes(bytes).map_err(|error| Error::Internal(error.to_string()))
}
