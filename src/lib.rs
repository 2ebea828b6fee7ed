//! The engines of gingham, which finds overlapping co-clusters.
//!
//! An engine takes arrays and a [`runtime::Control`], and knows nothing of names, files or Python.
//! Call it inside [`runtime::run`]. Its answer never depends on the number of threads.
//!
//! Imports run one way: `runtime`, `kernels`, `matrix`, `numeric`, and then the engines and `text`.
//! No engine imports another, except that `partition` uses `mixture`.

pub mod bregman;
pub mod itemsets;
pub mod kernels;
pub mod matrix;
pub mod mixture;
mod numeric;
pub mod overlap;
pub mod partition;
pub mod runtime;
#[cfg(test)]
mod testing;
pub mod text;
