//! Peels off the rows and columns that can belong to no answer.

use super::Query;
use crate::binary::DROPPED;
use crate::memory::{collect, zeros};
use crate::runtime::Control;
use crate::{BinaryMatrix, Result};

/// Peeling can take a round for each row, and late rounds gain little.
const MAX_ROUNDS: usize = 8;

/// The part of a matrix that is worth searching. It has the same answers as the whole.
pub(super) struct Core {
    pub by_row: BinaryMatrix,
    pub by_column: BinaryMatrix,
    /// The index in the whole matrix of each row, ascending.
    pub row_ids: Vec<u32>,
    /// The index in the whole matrix of each column, ascending.
    pub column_ids: Vec<u32>,
}

impl Core {
    pub fn of(matrix: &BinaryMatrix, query: Query, control: &Control) -> Result<Self> {
        let mut supports = zeros::<u32>(matrix.n_columns())?;
        for &column in matrix.rows().flatten() {
            supports[column as usize] += 1;
        }
        let mut row_ids = collect(0..matrix.n_rows() as u32)?;
        for _ in 0..MAX_ROUNDS {
            control.check()?;
            let before = row_ids.len();
            row_ids.retain(|&row| {
                let row = matrix.row(row as usize);
                let mut frequent =
                    row.iter().filter(|&&c| supports[c as usize] >= query.min_support);
                let is_long = frequent.nth(query.min_size as usize - 1).is_some();
                if !is_long {
                    row.iter().for_each(|&column| supports[column as usize] -= 1);
                }
                is_long
            });
            if row_ids.len() == before {
                break;
            }
        }
        let mut column_ids = collect(0..matrix.n_columns() as u32)?;
        column_ids.retain(|&column| supports[column as usize] >= query.min_support);
        let mut new_index = supports;
        new_index.fill(DROPPED);
        for (index, &column) in column_ids.iter().enumerate() {
            new_index[column as usize] = index as u32;
        }
        let by_row = matrix.select(&row_ids, &new_index, column_ids.len())?;
        Ok(Self { by_column: by_row.transpose()?, by_row, row_ids, column_ids })
    }
}
