//! Blocks that may have some zeros in each row and in each column.
//!
//! Yang, Fayyad and Bradley (2001) bound the zeros in each row, which still admits columns of
//! zeros; here both sides are bounded. Finding all such blocks is NP-hard, so they are grown from
//! closed sets, largest first. A set that mostly lies in a block already grown is skipped.

mod draft;
mod grow;

use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

use super::select::sieve;
use super::{Blocks, Options, Query, Selection, closed_itemsets};
use crate::runtime::Control;
use crate::{BinaryMatrix, Error, Result};
use grow::Grower;

/// Keeps a share that is exactly on its bound, though 0.29 × 100 comes out just below 29.
const SLACK: f64 = 1e-12;

/// The largest share of zeros in each row of a block, and in each column.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Tolerance([f64; 2]);

impl Tolerance {
    /// Each share is at least 0 and below 1.
    pub fn new(in_rows: f64, in_columns: f64) -> Result<Self> {
        match [in_rows, in_columns].iter().all(|share| (0.0..1.0).contains(share)) {
            true => Ok(Self([in_rows, in_columns])),
            false => Err(Error::Invalid("a tolerance must be at least 0 and below 1".into())),
        }
    }

    /// A block stands for a set if it has more than this share of the set's cells.
    fn cover(self) -> f64 {
        (1.0 - self.0[0]) * (1.0 - self.0[1]) - SLACK
    }
}

/// Grows up to `max_blocks` blocks that meet both bounds and the minima of `query`, and that no one
/// row or column can join. The largest come first.
pub fn tolerant_blocks(
    matrix: &BinaryMatrix,
    query: Query,
    tolerance: Tolerance,
    max_blocks: usize,
    options: Options,
    control: &Control,
) -> Result<Blocks> {
    let mut cores = closed_itemsets(matrix, query, options, control)?;
    let by_column = matrix.transpose()?;
    // A grower has a slot for every line, so each is used again.
    let idle = Mutex::new(Vec::new());
    let idle = || idle.lock().unwrap_or_else(PoisonError::into_inner);
    let take = || {
        let spare = idle().pop();
        spare.map_or_else(|| Grower::new([matrix, &by_column], query, tolerance, control), Ok)
    };
    // A large noisy block holds no closed set that meets the minima, so each column offers a lesser one.
    let lesser = (0..matrix.n_columns() as u32).into_par_iter().map(|column| {
        let mut grower = take()?;
        grower.core_from(column).inspect(|_| idle().push(grower))
    });
    for (items, support) in lesser.collect::<Result<Vec<_>>>()?.into_iter().flatten() {
        cores.push(&items, support as u64)?;
    }
    let grow = |core| {
        let mut grower = take()?;
        grower.grow(&core).inspect(|_| idle().push(grower))
    };
    let max_bytes = options.limits.max_bytes;
    let selection = Selection { n_clusters: max_blocks, max_overlap: tolerance.cover(), max_bytes };
    match sieve(&by_column, &cores, selection, grow, control) {
        Err(Error::Limit(_)) => {
            Err(super::harvest::too_many(max_bytes, "raise min_support or min_size"))
        }
        grown => grown?.select(Selection { max_overlap: 1.0, ..selection }, control),
    }
}
