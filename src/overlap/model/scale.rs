//! How cells are brought to their likelihood's working scale, and what was learnt of the columns.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::matrix::{Axis, Cells};
use crate::overlap::likelihood::{CellStats, Kind, Likelihood};
use crate::runtime::memory::{collect, zeros};
use crate::runtime::parallel::{grain, reduce};
use crate::runtime::{Control, Result};

/// Dense products are quicker once more than one cell in this many is not zero.
const SPARSE_RATIO: f64 = 4.0;

/// A cell is held as `(working value − centre) / unit`, and a missing one as its column's mean.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Scale {
    pub kind: Kind,
    /// Of each column's known cells.
    pub means: Vec<f64>,
    /// The share of each column's cells that are known and not zero, or 0 if they are all equal.
    pub fullness: Vec<f32>,
    pub unit: f64,
    pub n_nonzero: f64,
    pub is_whole: bool,
    /// The matrix's own zeros decide, so the user's layout never changes a result.
    pub is_sparse: bool,
}

impl Scale {
    pub fn new(kind: Kind, stats: &CellStats, columns: &[ColumnSums]) -> Result<Self> {
        let height = stats.row_totals.len() as f64;
        let extents = columns.iter().map(|column| column.extent(height));
        let widest = extents.clone().filter(|&extent| extent > 0.0).reduce(f64::max);
        let fullness = |(column, extent): (&ColumnSums, f64)| {
            (f64::from(extent > 0.0) * column.n_known / height) as f32
        };
        Ok(Self {
            kind,
            means: collect(columns.iter().map(|c| c.sum / (height - c.n_missing).max(1.0)))?,
            fullness: collect(columns.iter().zip(extents).map(fullness))?,
            unit: widest.map_or(1.0, |most| most.max(f64::MIN_POSITIVE)),
            n_nonzero: stats.n_nonzero,
            is_whole: stats.is_whole,
            is_sparse: SPARSE_RATIO * stats.n_nonzero < height * columns.len() as f64,
        })
    }

    /// What is taken from a `column`'s working values. A sparse matrix keeps its zeros.
    #[inline(always)]
    pub fn centre(&self, column: usize) -> f64 {
        if self.is_sparse && self.fullness[column] > 0.0 { 0.0 } else { self.means[column] }
    }

    /// What is held for a working `value` in a `column`.
    #[inline(always)]
    pub fn hold(&self, column: usize, value: f64) -> f32 {
        let value = if value.is_nan() { self.means[column] } else { value };
        let held = ((value - self.centre(column)) / self.unit) as f32;
        if self.fullness[column] > 0.0 { held } else { 0.0 }
    }
}

/// Shows `see` each of some `rows`, with the columns and working values of its non-zero cells.
pub(crate) fn read_working(
    cells: Cells,
    kind: Kind,
    rows: Range<usize>,
    control: &Control,
    mut see: impl FnMut(usize, &[u32], &[f64]) -> Result<()>,
) -> Result<()> {
    cells.for_each_row(rows, control, |row, columns, values| {
        cells.simd.enter(
            #[inline(always)]
            || kind.convert_row(values),
        );
        see(row, columns, values)
    })
}

/// One column's cells that are not zero.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct ColumnSums {
    n_missing: f64,
    n_known: f64,
    sum: f64,
    low: f64,
    high: f64,
}

impl Default for ColumnSums {
    fn default() -> Self {
        Self { n_missing: 0.0, n_known: 0.0, sum: 0.0, low: f64::MAX, high: f64::MIN }
    }
}

impl ColumnSums {
    /// Of each column of `cells`, whose usual row has `row_len` cells that are not zero.
    pub fn of_all(
        cells: Cells,
        kind: Kind,
        row_len: usize,
        control: &Control,
    ) -> Result<Vec<Self>> {
        let n_columns = cells.len(Axis::Columns);
        let part = |rows| {
            let mut sums = zeros::<Self>(n_columns)?;
            read_working(cells, kind, rows, control, |_, columns, values| {
                columns.iter().zip(values).for_each(|(&j, &value)| sums[j as usize].add(value));
                Ok(())
            })?;
            Ok(sums)
        };
        let grain = grain(row_len).max(32 * n_columns / row_len.max(1));
        reduce(0..cells.len(Axis::Rows), grain, control, &part, &Self::join)
    }

    pub fn join(mut first: Vec<Self>, second: Vec<Self>) -> Vec<Self> {
        for (own, more) in first.iter_mut().zip(second) {
            own.n_missing += more.n_missing;
            own.n_known += more.n_known;
            own.sum += more.sum;
            (own.low, own.high) = (own.low.min(more.low), own.high.max(more.high));
        }
        first
    }

    #[inline(always)]
    fn add(&mut self, value: f64) {
        if value.is_nan() {
            self.n_missing += 1.0;
        } else {
            self.low = if value < self.low { value } else { self.low };
            self.high = if value > self.high { value } else { self.high };
            (self.n_known, self.sum) = (self.n_known + 1.0, self.sum + value);
        }
    }

    /// From the least known cell to the greatest, zeros included.
    fn extent(&self, height: f64) -> f64 {
        match self.n_known + self.n_missing < height {
            true => self.high.max(0.0) - self.low.min(0.0),
            false => (self.high - self.low).max(0.0),
        }
    }
}
