//! What the guards know of a column. All of it follows the column's units.

use crate::matrix::Table;
use crate::runtime::Result;
use crate::runtime::memory::with_capacity;

/// A constant column has no units to follow, so it gets this variance.
const CONSTANT_VARIANCE: f64 = 1e-6;
/// A narrower component that sits on one rounded value has a density above that value's
/// probability. Below this share of step², such spikes can outscore the truth.
const SPIKE_SHARE: f64 = 0.36;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Scale {
    /// The variance of the known cells, and never 0.
    pub variance: f64,
    /// The median gap between neighbouring values, or 0 if there is one value.
    step: f64,
}

impl Scale {
    pub fn of_columns(table: &Table, weights: Option<&[f64]>) -> Result<Vec<Self>> {
        let mut known = with_capacity(table.height())?;
        let of_column = |column: usize| {
            let cells = table.rows().enumerate().filter(|(_, row)| !row[column].is_nan());
            let cells = cells.map(|(at, row)| (row[column], weights.map_or(1.0, |all| all[at])));
            let (mut size, mut mean, mut squares) = (0.0, 0.0, 0.0);
            known.clear();
            for (value, weight) in cells {
                size += weight;
                let away = value - mean;
                mean += away * weight / size;
                squares += weight * away * (value - mean);
                known.push(value);
            }
            match median_gap(&mut known, 1e-13 * (squares / size).sqrt()) {
                Some(step) => Self { variance: squares / size, step },
                None => Self { variance: CONSTANT_VARIANCE, step: 0.0 },
            }
        };
        Ok((0..table.width()).map(of_column).collect())
    }

    pub fn is_constant(self) -> bool {
        self.step == 0.0
    }

    /// The least variance of a component. It is higher if component counts are to be compared.
    pub fn floor(self, compares_counts: bool) -> f64 {
        let share = if compares_counts { SPIKE_SHARE } else { 1.0 / 12.0 };
        if self.is_constant() {
            self.variance
        } else {
            (share * self.step.powi(2)).min(self.variance)
        }
    }
}

/// Gaps of no more than `noise` are left out. It overwrites `values`.
fn median_gap(values: &mut Vec<f64>, noise: f64) -> Option<f64> {
    values.sort_unstable_by(f64::total_cmp);
    for at in 1..values.len() {
        values[at - 1] = values[at] - values[at - 1];
    }
    values.pop();
    values.retain(|&gap| gap > noise);
    let middle = values.len().checked_sub(1)? / 2;
    Some(*values.select_nth_unstable_by(middle, f64::total_cmp).1)
}
