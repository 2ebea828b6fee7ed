//! Whole passes over the cells: their range, their digest, their sums and their holes.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::axis::Axis;
use super::binary::BinaryMatrix;
use super::cells::{Cells, widen, with_values};
use crate::kernels::Real;
use crate::runtime::memory::{slots, with_capacity};
use crate::runtime::parallel::{grain, reduce};
use crate::runtime::{Control, Result};

/// Floats are summed in this many lanes, which lets the compiler use vectors.
const LANES: usize = 16;

/// What the cells that are not missing look like.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    /// How many there are.
    pub count: u64,
    /// The least, or infinity if there is none.
    pub min: f64,
    /// The greatest, or minus infinity if there is none.
    pub max: f64,
    /// Their sum.
    pub sum: f64,
    /// The sum of their squares.
    pub squares: f64,
}

impl Summary {
    /// The summary of no cells.
    pub const NOTHING: Self =
        Self { count: 0, min: f64::INFINITY, max: f64::NEG_INFINITY, sum: 0.0, squares: 0.0 };

    pub(crate) fn mean(&self) -> f64 {
        self.sum / self.count.max(1) as f64
    }

    /// The summary of these cells and those of `other`.
    pub fn join(self, other: Self) -> Self {
        Self {
            count: self.count + other.count,
            min: self.min.min(other.min),
            max: self.max.max(other.max),
            sum: self.sum + other.sum,
            squares: self.squares + other.squares,
        }
    }
}

impl Cells<'_> {
    /// Summarises the cells, the unstored zeros among them.
    pub fn summarise(&self, control: &Control) -> Result<Summary> {
        let part = |run: Range<usize>| {
            let (mut min, mut max) = ([f64::INFINITY; LANES], [f64::NEG_INFINITY; LANES]);
            let [mut count, mut sum, mut squares] = [[0.0; LANES]; 3];
            self.visit(
                run,
                #[inline(always)]
                |lane, cell| {
                    let (one, known) = if cell.is_nan() { (0.0, 0.0) } else { (1.0, cell) };
                    min[lane] = if cell < min[lane] { cell } else { min[lane] };
                    max[lane] = if cell > max[lane] { cell } else { max[lane] };
                    count[lane] += one;
                    sum[lane] += known;
                    squares[lane] += known * known;
                },
            );
            let of_lane = |lane: usize| Summary {
                count: count[lane] as u64,
                min: min[lane],
                max: max[lane],
                sum: sum[lane],
                squares: squares[lane],
            };
            Ok((0..LANES).map(of_lane).fold(Summary::NOTHING, Summary::join))
        };
        let stored = reduce(0..self.n_stored(), grain(1), control, &part, &Summary::join)?;
        Ok(match self.n_unstored() {
            0 => stored,
            count => stored.join(Summary { count, min: 0.0, max: 0.0, sum: 0.0, squares: 0.0 }),
        })
    }

    /// The sum of `of` over the shifted cells that are not missing.
    pub(crate) fn sum_of(&self, of: impl Fn(f64) -> f64 + Sync, control: &Control) -> Result<f64> {
        let part = |run| {
            let mut sums = [0.0; LANES];
            self.visit(
                run,
                #[inline(always)]
                |lane, cell| {
                    let term = of(cell - self.shift);
                    sums[lane] += if cell.is_nan() { 0.0 } else { term };
                },
            );
            Ok(sums.iter().sum::<f64>())
        };
        let stored = reduce(0..self.n_stored(), grain(1), control, &part, &|a, b| a + b)?;
        Ok(if self.n_unstored() > 0 { stored + self.n_unstored() as f64 * of(0.0) } else { stored })
    }

    /// A digest of the shape and the non-zero cells, whatever their type and layout. It tells a
    /// changed matrix from the original, but is no defence against forgery.
    pub fn digest(&self, control: &Control) -> Result<u64> {
        Ok(join_digests(&[self.digest_shard(0, control)?], self.shape()))
    }

    /// What these cells add to the digest of a matrix in which they start at `first_row`.
    pub fn digest_shard(&self, first_row: u64, control: &Control) -> Result<u64> {
        let shape = self.shape().map(|len| len as u64);
        let [fiber_step, position_step] =
            if self.major == Axis::Rows { [shape[1], 1] } else { [1, shape[1]] };
        let part = |fibers: Range<usize>| {
            Ok(self.simd.enter(
                #[inline(always)]
                || {
                    let mut sum = 0u64;
                    for fiber in fibers {
                        self.visit_fiber(
                            fiber,
                            #[inline(always)]
                            |at, cell| {
                                let place = fiber as u64 * fiber_step + at as u64 * position_step;
                                sum = sum
                                    .wrapping_add(digest_cell(first_row * shape[1] + place, cell));
                            },
                        );
                    }
                    sum
                },
            ))
        };
        let grain = grain(self.n_stored() / self.n_fibers);
        reduce(0..self.n_fibers, grain, control, &part, &u64::wrapping_add)
    }

    /// The missing cells of each row, and those of each column.
    pub(crate) fn holes(&self, control: &Control) -> Result<[BinaryMatrix; 2]> {
        let (mut holes, mut found) =
            (BinaryMatrix::empty(self.fiber_len), with_capacity(self.fiber_len)?);
        for fiber in 0..self.n_fibers {
            control.check()?;
            self.visit_fiber(fiber, |at, cell| found.extend(cell.is_nan().then_some(at as u32)));
            holes.push_row(&found)?;
            found.clear();
        }
        let crosswise = holes.transpose()?;
        Ok(if self.major == Axis::Rows { [holes, crosswise] } else { [crosswise, holes] })
    }

    /// Shows `see` each of some `rows`, with the ascending columns of its cells that are not 0, and
    /// a copy of those cells. So the layout makes no difference.
    pub(crate) fn for_each_row(
        &self,
        rows: Range<usize>,
        control: &Control,
        mut see: impl FnMut(usize, &[u32], &mut [f64]) -> Result<()>,
    ) -> Result<()> {
        let (mut columns, mut values) = (Vec::new(), Vec::new());
        for row in rows {
            control.check()?;
            let pattern = self.pattern.filter(|_| self.major == Axis::Rows);
            let most = pattern.map_or(self.len(Axis::Columns), |pattern| pattern.span(row).len());
            let (columns, values) = (slots(&mut columns, most)?, slots(&mut values, most)?);
            let mut len = 0;
            let mut keep = |column: usize, cell: f64| {
                (columns[len], values[len]) = (column as u32, cell);
                len += usize::from(cell != 0.0);
            };
            match self.major {
                Axis::Rows => self.visit_fiber(row, keep),
                Axis::Columns => (0..most).for_each(|column| keep(column, self.get([row, column]))),
            }
            see(row, &columns[..len], &mut values[..len])?;
        }
        Ok(())
    }

    fn n_unstored(&self) -> u64 {
        self.n_fibers as u64 * self.fiber_len as u64 - self.n_stored() as u64
    }

    /// Shows `see` a run of the stored cells, each with its lane.
    #[inline(always)]
    fn visit(&self, run: Range<usize>, mut see: impl FnMut(usize, f64)) {
        self.simd.enter(
            #[inline(always)]
            || with_values!(self.values, |values| visit_in_lanes(&values[run], &mut see)),
        );
    }

    /// Shows `see` the stored cells of a fiber, each with its position.
    #[inline(always)]
    pub(super) fn visit_fiber(&self, fiber: usize, mut see: impl FnMut(usize, f64)) {
        with_values!(self.values, |values| match self.pattern {
            None => {
                for (at, &cell) in
                    values[fiber * self.fiber_len..][..self.fiber_len].iter().enumerate()
                {
                    see(at, widen(cell));
                }
            }
            Some(pattern) => {
                for (&at, &cell) in pattern.row(fiber).iter().zip(&values[pattern.span(fiber)]) {
                    see(at as usize, widen(cell));
                }
            }
        });
    }
}

/// The digest of a matrix, from those of its shards.
pub fn join_digests(shards: &[u64], [n_rows, n_columns]: [usize; 2]) -> u64 {
    let cells = shards.iter().copied().fold(0, u64::wrapping_add);
    scramble(cells ^ scramble((n_rows as u64) << 32 | n_columns as u64))
}

#[inline(always)]
fn visit_in_lanes(values: &[impl Real], see: &mut impl FnMut(usize, f64)) {
    let (groups, rest) = values.as_chunks::<LANES>();
    for group in groups {
        for (lane, &cell) in group.iter().enumerate() {
            see(lane, widen(cell));
        }
    }
    for &cell in rest {
        see(0, widen(cell));
    }
}

#[inline(always)]
fn digest_cell(place: u64, cell: f64) -> u64 {
    let bits = if cell.is_nan() { u64::MAX } else { cell.to_bits() };
    if cell == 0.0 { 0 } else { scramble(bits ^ place.wrapping_mul(0x9e37_79b9_7f4a_7c15)) }
}

/// The mixing function of SplitMix64.
#[inline(always)]
fn scramble(mut word: u64) -> u64 {
    word = (word ^ word >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    word = (word ^ word >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    word ^ word >> 31
}
