//! Dense, sparse and bit matrices, and their products.
//!
//! A *fiber* is a row or a column, as in the literature on tensors. The engines use the word
//! wherever they treat both sides alike.

mod axis;
mod bands;
mod binary;
pub(crate) mod bitmaps;
mod cells;
mod dense;
mod float;
mod moments;
mod moves;
mod planes;
mod products;
mod sparse;
mod summary;
mod table;
#[cfg(test)]
mod tests;

pub use axis::Axis;
pub(crate) use bands::{Bands, Entry, join_margins};
pub use binary::BinaryMatrix;
pub(crate) use binary::{DROPPED, for_common};
pub use cells::{Cells, Values};
pub(crate) use float::{Float, dot, normalise};
pub use moments::{Moments, Transform};
pub(crate) use planes::Planes;
pub(crate) use products::{ROWS_PER_TASK, product};
pub use summary::{Summary, join_digests};
pub use table::Table;
pub(crate) use table::{RowMajor, Table32, update_rows};
