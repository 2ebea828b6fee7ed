//! What the cells look like, whatever their layout.

use crate::matrix::{Axis, Cells};
use crate::runtime::memory::zeros;
use crate::runtime::{Control, Result};

/// Positive cells are binned by the top bits of their single-precision form, to within 1%.
const DROPPED_BITS: u32 = 16;

/// A summary of the known cells.
pub(crate) struct CellStats {
    pub n_known: f64,
    pub n_positive: f64,
    pub has_negative: bool,
    pub is_whole: bool,
    /// The least positive value, and how many cells have it.
    pub least: (f64, f64),
    /// The greatest value, and how many cells have it.
    pub greatest: (f64, f64),
    pub squares: f64,
    pub row_totals: Vec<f64>,
    histogram: Vec<u64>,
}

impl CellStats {
    pub fn new(cells: Cells, control: &Control) -> Result<Self> {
        let mut stats = Self {
            n_known: cells.len(Axis::Rows) as f64 * cells.len(Axis::Columns) as f64,
            n_positive: 0.0,
            has_negative: false,
            is_whole: true,
            least: (f64::INFINITY, 0.0),
            greatest: (0.0, 0.0),
            squares: 0.0,
            row_totals: zeros(cells.len(Axis::Rows))?,
            histogram: zeros(1 << (31 - DROPPED_BITS))?,
        };
        cells.for_each_nonzero(control, |[row, _], cell| stats.add(row, cell))?;
        Ok(stats)
    }

    fn add(&mut self, row: usize, cell: f64) {
        if cell.is_nan() {
            self.n_known -= 1.0;
        } else if cell < 0.0 {
            self.has_negative = true;
        } else {
            self.n_positive += 1.0;
            self.is_whole &= cell == (cell as u64) as f64;
            self.squares += cell * cell;
            self.row_totals[row] += cell;
            self.histogram[((cell as f32).to_bits() >> DROPPED_BITS) as usize] += 1;
            let update = |(value, count): (f64, f64), is_beyond: bool| match is_beyond {
                true => (cell, 1.0),
                false => (value, count + f64::from(cell == value)),
            };
            self.least = update(self.least, cell < self.least.0);
            self.greatest = update(self.greatest, cell > self.greatest.0);
        }
    }

    /// The value below which lies this `share` of the positive cells, the `skipped` least apart.
    pub fn quantile(&self, share: f64, skipped: f64) -> f64 {
        let mut rest = skipped + share * (self.n_positive - skipped);
        let bin = self.histogram.iter().position(|&count| {
            rest -= count as f64;
            rest < 0.0
        });
        let value = bin.map(|bin| f64::from(f32::from_bits((bin as u32) << DROPPED_BITS)));
        value.unwrap_or(self.greatest.0).max(self.least.0)
    }
}
