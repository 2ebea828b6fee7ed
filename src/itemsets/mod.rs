//! Closed itemsets of a 0/1 matrix, and the choice of biclusters among them.
//!
//! Rows are transactions and columns are items. A set of columns is closed when no other column
//! has ones in all of the rows that hold the set. The search is the prefix-preserving closure
//! extension of LCM (Uno, Asai, Uchida and Arimura, 2004). It reaches each closed set once and
//! remembers none, so subtrees run on any thread.
//!
//! ```
//! use gingham::itemsets::{Options, Query, closed_itemsets};
//! use gingham::{BinaryMatrix, runtime::Control};
//!
//! let baskets = BinaryMatrix::from_rows(3, &[vec![0, 1], vec![0, 1, 2], vec![2]])?;
//! let found = closed_itemsets(&baskets, Query::new(2, 2)?, Options::default(), &Control::default())?;
//! assert_eq!((found.sets.row(0), found.supports), (&[0, 1][..], vec![2]));
//! # Ok::<(), gingham::Error>(())
//! ```

mod extend;
mod harvest;
mod lists;
mod node;
mod orientation;
mod reduce;
mod row_sets;
mod search;
mod select;
mod strength;
#[cfg(test)]
mod tests;

pub use harvest::Limits;
pub use orientation::Orientation;
pub use select::{Blocks, Selection, select_blocks};
pub use strength::member_strengths;

use crate::kernels::dispatch;
use crate::runtime::Control;
use crate::{BinaryMatrix, Error, Result, Simd};
use harvest::{Crop, Harvest};

/// Which closed sets are wanted.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Query {
    min_support: u32,
    min_size: u32,
}

impl Query {
    /// Sets of at least `min_size` columns that at least `min_support` rows hold.
    pub fn new(min_support: u32, min_size: u32) -> Result<Self> {
        for (name, value) in [("min_support", min_support), ("min_size", min_size)] {
            if value == 0 {
                return Err(Error::Invalid(format!("{name} must be at least 1, not 0")));
            }
        }
        // No side is this long, and the kernels compare counts as signed numbers.
        let most = BinaryMatrix::MAX_SIDE as u32;
        Ok(Self { min_support: min_support.min(most), min_size: min_size.min(most) })
    }

    fn transpose(self) -> Self {
        Self { min_support: self.min_size, min_size: self.min_support }
    }
}

/// How to search. No option changes which sets are found.
#[derive(Debug, Clone, Copy)]
pub struct Options {
    /// The instruction set.
    pub simd: Simd,
    /// The side to branch on, or `None` for the one that looks cheaper.
    pub orientation: Option<Orientation>,
    /// When to give up.
    pub limits: Limits,
}

impl Default for Options {
    fn default() -> Self {
        Self { simd: Simd::best(), orientation: None, limits: Limits::NONE }
    }
}

/// Closed sets, in an order that depends on the matrix and the query alone.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Itemsets {
    /// A row for each set, with ones in its columns.
    pub sets: BinaryMatrix,
    /// How many rows of the mined matrix hold each set.
    pub supports: Vec<u32>,
}

/// Finds every closed set that answers `query`.
pub fn closed_itemsets(
    matrix: &BinaryMatrix,
    query: Query,
    options: Options,
    control: &Control,
) -> Result<Itemsets> {
    mine(matrix, query, options, true, control)?.into_itemsets(matrix.n_columns(), control)
}

/// Counts the closed sets that answer `query`, and stores none.
pub fn count_closed_itemsets(
    matrix: &BinaryMatrix,
    query: Query,
    options: Options,
    control: &Control,
) -> Result<u64> {
    Ok(mine(matrix, query, options, false, control)?.n_sets)
}

fn mine(
    matrix: &BinaryMatrix,
    query: Query,
    options: Options,
    store: bool,
    control: &Control,
) -> Result<Harvest> {
    let core = reduce::Core::of(matrix, query, control)?;
    dispatch!(options.simd, |kernels| {
        let tree = orientation::choose(kernels, core, query, options.orientation, control)?;
        let crop = match tree.orientation {
            _ if !store => Crop::Count,
            Orientation::Columns => Crop::Items,
            Orientation::Rows => Crop::Rows,
        };
        search::search(kernels, tree, crop, options.limits, control)
    })
}
