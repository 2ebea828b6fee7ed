//! How often the cells of a column repeat each other.

use crate::matrix::Cells;

/// Ties are sampled from up to this many rows and columns.
const SAMPLE: usize = 256;

/// How tied the cells of a usual column are. Giving each column its own units hides none of this.
pub(crate) struct ColumnTies {
    /// The share of the cells that repeat their column's least value.
    pub at_floor: f64,
    /// The probability that two cells of one column are equal.
    pub equal_pairs: f64,
}

impl ColumnTies {
    pub fn sample(cells: Cells) -> Self {
        let [rows, columns] = cells.shape().map(|len| (0..len).step_by(len.div_ceil(SAMPLE)));
        let [mut floors, mut pairs, mut n_columns] = [0.0f64; 3];
        for column in columns {
            let mut values: Vec<f64> = rows.clone().map(|row| cells.get([row, column])).collect();
            values.retain(|value| !value.is_nan());
            values.sort_unstable_by(f64::total_cmp);
            let runs: Vec<_> = values.chunk_by(|a, b| a == b).map(|run| run.len() as f64).collect();
            if runs.len() > 1 {
                let len = values.len() as f64;
                floors += (runs[0] - 1.0) / len;
                pairs +=
                    runs.iter().map(|run| run * (run - 1.0)).sum::<f64>() / (len * (len - 1.0));
                n_columns += 1.0;
            }
        }
        Self { at_floor: floors / n_columns.max(1.0), equal_pairs: pairs / n_columns.max(1.0) }
    }
}
