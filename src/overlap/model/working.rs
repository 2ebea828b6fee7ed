//! The matrix on its likelihood's working scale, stored so that products follow the non-zero cells.
//!
//! Its own zeros decide whether it is sparse, so the user's layout never changes a result.

use rayon::prelude::*;

use crate::kernels::Simd;
use crate::kernels::lanes::{Lanes, WIDTH, lanes};
use crate::matrix::{Axis, Cells, Table, Table32, product};
use crate::numeric::svd::Operator;
use crate::overlap::likelihood::{CellStats, Kind, Likelihood};
use crate::runtime::memory::{collect, zeros};
use crate::runtime::parallel::grain;
use crate::runtime::{Control, Result};

/// Dense products are quicker once more than one cell in this many is not zero.
const SPARSE_RATIO: f64 = 4.0;

/// It holds `(working value − centre) / unit`. A missing cell holds its column's mean.
pub(crate) struct Working<'a> {
    pub kind: Kind,
    pub depths: Vec<f64>,
    /// Of each column's known cells.
    pub means: Vec<f64>,
    /// The share of each column's cells that are known and not zero, or 0 if they are all equal.
    pub fullness: Vec<f32>,
    pub unit: f64,
    pub n_nonzero: f64,
    pub is_whole: bool,
    store: Store,
    simd: Simd,
    pub control: &'a Control,
}

enum Store {
    /// The centres are the columns' means.
    Dense(Table32),
    /// By rows, and by columns. The centres are 0.
    Sparse([Fibers; 2]),
}

struct Fibers {
    starts: Vec<usize>,
    ends: Vec<usize>,
    cells: Vec<(u32, f32)>,
}

/// One column's cells that are not zero.
#[derive(Clone, Default)]
struct ColumnSums {
    n_missing: f64,
    n_known: f64,
    sum: f64,
    range: Option<(f64, f64)>,
}

impl<'a> Working<'a> {
    pub fn new(cells: Cells, kind: Kind, stats: &CellStats, control: &'a Control) -> Result<Self> {
        let shape = cells.shape();
        let depths = collect(stats.row_totals.iter().map(|&total| kind.depth(total)))?;
        let (mut columns, mut row_lens) = (zeros::<ColumnSums>(shape[1])?, zeros(shape[0])?);
        cells.for_each_nonzero(control, |[row, column], cell| {
            row_lens[row] += 1;
            columns[column].add(kind.to_working(cell, depths[row]));
        })?;
        let height = shape[0] as f64;
        let means = collect(columns.iter().map(|c| c.sum / (height - c.n_missing).max(1.0)))?;
        let extents = collect(columns.iter().map(|column| column.extent(height)))?;
        let unit = extents
            .iter()
            .copied()
            .filter(|&extent| extent > 0.0)
            .reduce(f64::max)
            .map_or(1.0, |most| most.max(f64::MIN_POSITIVE));
        let fullness = columns.iter().zip(&extents);
        let fullness = fullness.map(|(c, &extent)| f64::from(extent > 0.0) * c.n_known / height);
        let n_nonzero = row_lens.iter().sum::<usize>() as f64;

        let value = |[row, column]: [usize; 2], cell: f64| match cell.is_nan() {
            true => means[column],
            false => kind.to_working(cell, depths[row]),
        };
        let store = if SPARSE_RATIO * n_nonzero < height * shape[1] as f64 {
            let column_lens = collect(columns.iter().map(|c| (c.n_missing + c.n_known) as usize))?;
            let mut fibers = [Fibers::with_room(&row_lens)?, Fibers::with_room(&column_lens)?];
            cells.for_each_nonzero(control, |place, cell| {
                let value = (f64::from(extents[place[1]] > 0.0) * value(place, cell) / unit) as f32;
                fibers[0].push(place[0], place[1], value);
                fibers[1].push(place[1], place[0], value);
            })?;
            Store::Sparse(fibers)
        } else {
            let hold = |j: usize, value: f64| match extents[j] > 0.0 {
                true => ((value - means[j]) / unit) as f32,
                false => 0.0,
            };
            let mut table = Table32::from_fn(shape[0], shape[1], |_, j| hold(j, 0.0))?;
            cells.for_each_nonzero(control, |[i, j], x| table[i][j] = hold(j, value([i, j], x)))?;
            Store::Dense(table)
        };
        let (fullness, simd) = (collect(fullness.map(|share| share as f32))?, cells.simd);
        let is_whole = stats.is_whole;
        Ok(Self { kind, depths, means, fullness, unit, n_nonzero, is_whole, store, simd, control })
    }

    pub fn n_cells(&self) -> f64 {
        self.depths.len() as f64 * self.means.len() as f64
    }

    /// What was taken from a `column`'s working values.
    pub fn centre(&self, column: usize) -> f64 {
        let is_centred = matches!(self.store, Store::Dense(_)) || self.fullness[column] == 0.0;
        if is_centred { self.means[column] } else { 0.0 }
    }

    /// For each fiber of `axis`, the sum of its cells' squares after multiplying them by `weights`.
    pub fn squares(&self, axis: Axis, weights: &[f32]) -> Result<Vec<f64>> {
        let mut sums = zeros(self.shape()[axis])?;
        let mut add =
            |fiber: usize, at: usize, x: f32| sums[fiber] += f64::from(x * weights[at]).powi(2);
        match &self.store {
            Store::Dense(table) => {
                for (i, row) in table.rows().enumerate() {
                    self.control.check()?;
                    for (j, &x) in row.iter().enumerate() {
                        if axis == Axis::Rows { add(i, j, x) } else { add(j, i, x) }
                    }
                }
            }
            Store::Sparse(fibers) => {
                for fiber in 0..self.shape()[axis] {
                    self.control.check()?;
                    fibers[axis]
                        .fiber(fiber)
                        .iter()
                        .for_each(|&(at, x)| add(fiber, at as usize, x));
                }
            }
        }
        Ok(sums)
    }
}

impl Operator<f32> for Working<'_> {
    fn shape(&self) -> [usize; 2] {
        [self.depths.len(), self.means.len()]
    }

    fn times(&self, axis: Axis, weights: &Table32) -> Result<Table32> {
        match &self.store {
            Store::Dense(table) => {
                let view = if axis == Axis::Rows { table.view() } else { table.view().transpose() };
                product(view, weights.view(), self.control)
            }
            Store::Sparse(fibers) => fibers[axis].times(weights, self.simd, self.control),
        }
    }
}

impl ColumnSums {
    fn add(&mut self, value: f64) {
        if value.is_nan() {
            self.n_missing += 1.0;
        } else {
            let (low, high) = self.range.unwrap_or((value, value));
            self.range = Some((low.min(value), high.max(value)));
            (self.n_known, self.sum) = (self.n_known + 1.0, self.sum + value);
        }
    }

    /// From the least known cell to the greatest, zeros included.
    fn extent(&self, height: f64) -> f64 {
        let (low, high) = self.range.unwrap_or_default();
        if self.n_known + self.n_missing < height {
            high.max(0.0) - low.min(0.0)
        } else {
            high - low
        }
    }
}

impl Fibers {
    fn with_room(lens: &[usize]) -> Result<Self> {
        let (mut starts, mut total) = (zeros(lens.len() + 1)?, 0);
        for (start, len) in starts[1..].iter_mut().zip(lens) {
            total += len;
            *start = total;
        }
        let ends = collect(starts[..lens.len()].iter().copied())?;
        Ok(Self { starts, ends, cells: zeros(total)? })
    }

    fn push(&mut self, fiber: usize, at: usize, value: f32) {
        // Another thread may have written to the user's array since its cells were counted.
        if self.ends[fiber] < self.starts[fiber + 1] {
            self.cells[self.ends[fiber]] = (at as u32, value);
            self.ends[fiber] += 1;
        }
    }

    #[inline(always)]
    fn fiber(&self, fiber: usize) -> &[(u32, f32)] {
        &self.cells[self.starts[fiber]..self.ends[fiber]]
    }

    #[inline(always)]
    fn sums(&self, fiber: usize, weights: &[Lanes]) -> Lanes {
        let mut sums = [0.0; WIDTH];
        for &(at, x) in self.fiber(fiber) {
            let weights = weights[at as usize];
            sums = lanes!(|k| sums[k] + x * weights[k]);
        }
        sums
    }

    fn times(&self, weights: &Table32, simd: Simd, control: &Control) -> Result<Table32> {
        let (n_fibers, width) = (self.ends.len(), weights.width());
        let mut sums = Table32::zeros(n_fibers, width)?;
        let grain = grain(WIDTH * self.cells.len() / n_fibers + WIDTH);
        // One chunk of the weights at a time, so that it stays in cache.
        for first in (0..width).step_by(WIDTH) {
            let len = WIDTH.min(width - first);
            let chunk = collect(weights.rows().map(|row| {
                let mut padded = [0.0; WIDTH];
                padded[..len].copy_from_slice(&row[first..first + len]);
                padded
            }))?;
            let tasks = sums.values_mut().par_chunks_mut(grain * width).enumerate();
            tasks.try_for_each(|(task, rows)| {
                simd.enter(
                    #[inline(always)]
                    || {
                        for (fiber, row) in (task * grain..).zip(rows.chunks_exact_mut(width)) {
                            row[first..first + len]
                                .copy_from_slice(&self.sums(fiber, &chunk)[..len]);
                        }
                    },
                );
                control.check()
            })?;
        }
        Ok(sums)
    }
}

/// The rows of `cells` on the working scale, less the columns' `means`, times a `projection`. A
/// missing cell counts as the mean. No row's answer depends on the other rows.
pub fn project(
    cells: Cells,
    kind: Kind,
    means: &[f64],
    projection: &Table,
    control: &Control,
) -> Result<Table> {
    let totals = CellStats::new(cells, control)?.row_totals;
    let mut of_means = vec![0.0; projection.width()];
    for (mean, row) in means.iter().zip(projection.rows()) {
        of_means.iter_mut().zip(row).for_each(|(sum, weight)| *sum += mean * weight);
    }
    let mut sums = Table::from_fn(totals.len(), projection.width(), |_, k| -of_means[k])?;
    cells.for_each_nonzero(control, |[row, column], cell| {
        let value = kind.to_working(cell, kind.depth(totals[row]));
        let value = if value.is_nan() { means[column] } else { value };
        sums[row].iter_mut().zip(&projection[column]).for_each(|(sum, w)| *sum += value * w);
    })?;
    Ok(sums)
}
