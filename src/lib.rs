//! The engines of gingham, which finds overlapping co-clusters.
//!
//! An engine takes arrays and a [`runtime::Control`], and knows nothing of names, files or Python.
//! Call it inside [`runtime::run`]. Its answer never depends on the number of threads.

mod binary;
mod bitmaps;
pub mod bregman;
mod cells;
mod error;
pub mod itemsets;
mod kernels;
mod linear;
pub mod memory;
mod message;
pub mod mixture;
mod numeric;
pub mod overlap;
mod parallel;
pub mod partition;
mod random;
pub mod runtime;
mod table;
#[cfg(test)]
mod testing;
pub mod text;

pub use binary::BinaryMatrix;
pub use cells::{Axis, Cells, Survey, Values, join_digests};
pub use error::{Error, Result};
pub use kernels::Simd;
pub use table::Table;
