//! Dense, sparse and bit matrices, and their products.

mod axis;
mod binary;
pub(crate) mod bitmaps;
mod cells;
mod dense;
mod moves;
mod planes;
mod sparse;
mod survey;
mod table;
#[cfg(test)]
mod tests;

pub use axis::Axis;
pub use binary::BinaryMatrix;
pub(crate) use binary::{DROPPED, for_common};
pub use cells::{Cells, Values};
pub(crate) use planes::Planes;
pub use survey::{Survey, join_digests};
pub use table::Table;
pub(crate) use table::update_rows;
