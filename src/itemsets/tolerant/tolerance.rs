//! How many zeros a bicluster may have.

use crate::runtime::{Error, Result};

/// Keeps a share that is exactly on its bound, though 0.29 × 100 comes out just below 29.
pub(super) const SLACK: f64 = 1e-12;

/// The largest share of zeros in each row of a bicluster, and in each column.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Tolerance(pub(super) [f64; 2]);

impl Tolerance {
    /// Each share is at least 0 and below 1.
    pub fn new(in_rows: f64, in_columns: f64) -> Result<Self> {
        match [in_rows, in_columns].iter().all(|share| (0.0..1.0).contains(share)) {
            true => Ok(Self([in_rows, in_columns])),
            false => Err(Error::Invalid("a tolerance must be at least 0 and below 1".into())),
        }
    }

    /// A bicluster stands for a set if it has more than this share of the set's cells.
    pub(super) fn cover(self) -> f64 {
        (1.0 - self.0[0]) * (1.0 - self.0[1]) - SLACK
    }
}
