//! What the cells look like, whatever their layout.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::matrix::{Axis, Cells, dot};
use crate::runtime::memory::{with_capacity, zeros};
use crate::runtime::parallel::reduce;
use crate::runtime::{Control, Result};

/// Positive cells are binned by the top bits of their single-precision form, to within 1%.
const DROPPED_BITS: u32 = 16;
/// Anything larger is whole only for want of digits.
const MAX_COUNT: f64 = u64::MAX as f64;
/// A task reads about this many cells, to outweigh the making of its histogram.
const CELLS_PER_TASK: usize = 1 << 19;

/// A summary of the known cells.
#[derive(Serialize, Deserialize)]
pub(crate) struct CellStats {
    pub n_known: f64,
    /// Missing cells count.
    pub n_nonzero: f64,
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
        let part = |rows: Range<usize>| {
            let mut stats = Self {
                n_known: rows.len() as f64 * cells.len(Axis::Columns) as f64,
                n_nonzero: 0.0,
                n_positive: 0.0,
                has_negative: false,
                is_whole: true,
                least: (f64::INFINITY, 0.0),
                greatest: (0.0, 0.0),
                squares: 0.0,
                row_totals: with_capacity(rows.len())?,
                histogram: zeros(1 << (31 - DROPPED_BITS))?,
            };
            cells.for_each_row(rows, control, |_, _, row| {
                cells.simd.enter(
                    #[inline(always)]
                    || stats.add_row(row),
                );
                Ok(())
            })?;
            Ok(stats)
        };
        let n_rows = cells.len(Axis::Rows);
        let grain = CELLS_PER_TASK / (cells.n_stored() / n_rows + 1);
        reduce(0..n_rows, grain, control, &part, &Self::join)
    }

    /// Each loop but the histogram's is simple enough to be vectorised.
    #[inline(always)]
    fn add_row(&mut self, cells: &mut [f64]) {
        self.n_nonzero += cells.len() as f64;
        let len = count(cells, |cell| cell > 0.0) as usize;
        if len < cells.len() {
            self.n_known -= count(cells, f64::is_nan);
            self.has_negative |= cells.iter().any(|&cell| cell < 0.0);
            // The positive cells move to the front without a branch, which their signs would foil.
            let mut next = 0;
            for at in 0..cells.len() {
                cells[next] = cells[at];
                next += usize::from(cells[next] > 0.0);
            }
        }
        let (cells, mut total) = (&cells[..len], 0.0);
        for &cell in cells {
            total += cell;
            self.histogram[((cell as f32).to_bits() >> DROPPED_BITS) as usize] += 1;
        }
        self.n_positive += len as f64;
        self.is_whole &= count(cells, |cell| cell != cell.trunc() || cell > MAX_COUNT) == 0.0;
        self.squares += dot(cells, cells);
        self.row_totals.push(total);
        // Positive numbers are in the order of their bits.
        let bits = || cells.iter().map(|cell| cell.to_bits() as i64);
        if let Some((low, high)) = bits().min().zip(bits().max()) {
            let [low, high] = [low, high].map(|bits| f64::from_bits(bits as u64));
            self.note_extremes(
                (low, count(cells, |x| x == low)),
                (high, count(cells, |x| x == high)),
            );
        }
    }

    fn note_extremes(&mut self, least: (f64, f64), greatest: (f64, f64)) {
        let join = |own: (f64, f64), other: (f64, f64), is_beyond: bool| match is_beyond {
            true => other,
            false => (own.0, own.1 + if other.0 == own.0 { other.1 } else { 0.0 }),
        };
        self.least = join(self.least, least, least.0 < self.least.0);
        self.greatest = join(self.greatest, greatest, greatest.0 > self.greatest.0);
    }

    /// The summary of these rows and the `next`.
    pub fn join(mut self, next: Self) -> Self {
        self.n_known += next.n_known;
        self.n_nonzero += next.n_nonzero;
        self.n_positive += next.n_positive;
        self.has_negative |= next.has_negative;
        self.is_whole &= next.is_whole;
        self.note_extremes(next.least, next.greatest);
        self.squares += next.squares;
        self.row_totals.extend(next.row_totals);
        self.histogram.iter_mut().zip(next.histogram).for_each(|(count, more)| *count += more);
        self
    }

    /// How many cells of a usual row are not zero.
    pub fn row_len(&self) -> usize {
        self.n_nonzero as usize / self.row_totals.len()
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

#[inline(always)]
fn count(cells: &[f64], is_counted: impl Fn(f64) -> bool) -> f64 {
    cells.iter().filter(|&&cell| is_counted(cell)).count() as f64
}
