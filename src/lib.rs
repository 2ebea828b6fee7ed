//! The engines of gingham, which finds overlapping co-clusters.
//!
//! An engine takes arrays and a [`runtime::Control`], and knows nothing of names, files or Python.
//! Call it inside [`runtime::run`]. Its answer never depends on the number of threads.

mod binary;
mod bitmaps;
mod error;
pub mod itemsets;
mod kernels;
pub mod memory;
pub mod runtime;
#[cfg(test)]
mod testing;

pub use binary::BinaryMatrix;
pub use error::{Error, Result};
pub use kernels::Simd;
