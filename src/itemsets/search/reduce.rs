//! Peels off the rows and columns that can belong to no answer.

use rayon::prelude::*;

use crate::itemsets::query::Query;
use crate::matrix::{BinaryMatrix, DROPPED};
use crate::runtime::memory::{collect, zeros};
use crate::runtime::{Control, Result};

/// Peeling can take a round for each row, and late rounds gain little.
const MAX_ROUNDS: usize = 8;

/// The part of a matrix that is worth searching. It has the same answers as the whole.
pub(super) struct Core {
    /// Ascending.
    pub rows: Vec<u32>,
    /// The frequent ones, ascending.
    pub columns: Vec<u32>,
    /// How many of those rows hold each column of the whole matrix.
    pub supports: Vec<u32>,
}

impl Core {
    pub fn of(matrix: &BinaryMatrix, query: Query, control: &Control) -> Result<Self> {
        let mut supports = matrix.column_sums(control)?;
        let mut rows = collect(0..matrix.n_rows() as u32)?;
        let mut is_long = zeros(rows.len())?;
        for _ in 0..MAX_ROUNDS {
            control.check()?;
            is_long.par_iter_mut().zip(&rows).with_min_len(1 << 12).for_each(|(is_long, &row)| {
                let columns = matrix.row(row as usize).iter();
                let mut frequent = columns.filter(|&&c| supports[c as usize] >= query.min_support);
                *is_long = frequent.nth(query.min_size as usize - 1).is_some();
            });
            let (mut verdicts, mut has_lost_column) = (is_long.iter(), false);
            rows.retain(|&row| {
                let is_long = verdicts.next() == Some(&true);
                for &column in if is_long { &[] } else { matrix.row(row as usize) } {
                    has_lost_column |= supports[column as usize] == query.min_support;
                    supports[column as usize] -= 1;
                }
                is_long
            });
            if !has_lost_column {
                break;
            }
        }
        let mut columns = collect(0..matrix.n_columns() as u32)?;
        columns.retain(|&column| supports[column as usize] >= query.min_support);
        Ok(Self { rows, columns, supports })
    }

    /// The transpose of this part of `matrix`.
    pub fn transpose(&self, matrix: &BinaryMatrix) -> Result<BinaryMatrix> {
        let mut new_index = collect(std::iter::repeat_n(DROPPED, matrix.n_columns()))?;
        (0..).zip(&self.columns).for_each(|(index, &column)| new_index[column as usize] = index);
        matrix.select(&self.rows, &new_index, self.columns.len())?.transpose()
    }
}
