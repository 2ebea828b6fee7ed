//! A single-precision copy of the cells, by rows and again by columns, so that any fiber is quick.

use rayon::prelude::*;

use super::axis::Axis;
use super::binary::{BinaryMatrix, for_common};
use super::cells::{Cells, widen, with_values};
use crate::kernels::lanes::{Lanes, WIDTH, gather};
use crate::runtime::memory::{collect, with_capacity, zeros};
use crate::runtime::{Control, Result};

/// A transposition writes this many fibers at a time: a cache line of each that it reads.
const BAND: usize = 16;

pub(crate) struct Planes {
    pub shape: [usize; 2],
    /// The fibers of each axis.
    planes: [Plane; 2],
    unstored: f32,
}

struct Plane {
    values: Vec<f32>,
    pattern: Option<BinaryMatrix>,
}

impl Planes {
    /// Copies what `convert` makes of each cell. Sparse cells stay sparse.
    pub fn new(cells: Cells, convert: impl Fn(f64) -> f32, control: &Control) -> Result<Self> {
        let values = with_values!(cells.values, |values| {
            collect(values.iter().map(|&cell| convert(widen(cell))))?
        });
        let stored = match cells.pattern {
            None => Plane { values, pattern: None },
            Some(pattern) => {
                let mut copy = BinaryMatrix::empty(pattern.n_columns());
                pattern.rows().try_for_each(|row| copy.push_row(row))?;
                Plane { values, pattern: Some(copy) }
            }
        };
        let crosswise = stored.transpose(cells.fiber_len, control)?;
        Ok(Self {
            shape: Axis::BOTH.map(|axis| cells.len(axis)),
            planes: match cells.major {
                Axis::Rows => [stored, crosswise],
                Axis::Columns => [crosswise, stored],
            },
            unstored: convert(0.0),
        })
    }

    /// The cells of one `fiber` of `axis` at up to [`WIDTH`] ascending `places`, and then NaN.
    #[inline(always)]
    pub fn read(&self, axis: Axis, fiber: usize, places: &[u32]) -> Lanes {
        let values = self.stored(axis, fiber);
        let Some(pattern) = &self.planes[axis].pattern else {
            return gather(values, places, f32::NAN);
        };
        let mut found = [self.unstored; WIDTH];
        found[places.len()..].fill(f32::NAN);
        for_common(pattern.row(fiber), places, |at, lane| found[lane] = values[at]);
        found
    }

    /// The stored cells of a fiber.
    #[inline(always)]
    pub fn stored(&self, axis: Axis, fiber: usize) -> &[f32] {
        let (plane, len) = (&self.planes[axis], self.shape[axis.other()]);
        match &plane.pattern {
            None => &plane.values[fiber * len..][..len],
            Some(pattern) => &plane.values[pattern.span(fiber)],
        }
    }

    /// The one value that all the known cells of a fiber have, if they agree and are several.
    pub fn only_value(&self, axis: Axis, fiber: usize) -> Option<f32> {
        let stored = self.stored(axis, fiber);
        let unstored = std::iter::repeat_n(self.unstored, self.shape[axis.other()] - stored.len());
        let mut known = stored.iter().copied().chain(unstored).filter(|cell| !cell.is_nan());
        let first = known.next()?;
        (known.next()? == first && known.all(|cell| cell == first)).then_some(first)
    }

    /// Each value that the known cells of a fiber have, ascending, and how many have it.
    pub fn count_values(&self, axis: Axis, fiber: usize) -> Result<Vec<(f32, usize)>> {
        let stored = self.stored(axis, fiber);
        let n_unstored = self.shape[axis.other()] - stored.len();
        let mut counts = with_capacity(stored.len() + 1)?;
        counts.extend(stored.iter().filter(|cell| !cell.is_nan()).map(|&cell| (cell, 1)));
        counts.extend((n_unstored > 0).then_some((self.unstored, n_unstored)));
        counts.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        counts.dedup_by(|next, kept| {
            kept.1 += if next.0 == kept.0 { next.1 } else { 0 };
            next.0 == kept.0
        });
        Ok(counts)
    }

    pub fn n_stored(&self) -> usize {
        self.planes[0].values.len()
    }
}

impl Plane {
    fn transpose(&self, fiber_len: usize, control: &Control) -> Result<Self> {
        let mut values = zeros(self.values.len())?;
        let Some(pattern) = &self.pattern else {
            let n_fibers = values.len() / fiber_len;
            values.par_chunks_mut(BAND * n_fibers).enumerate().try_for_each(|(band, out)| {
                let height = out.len() / n_fibers;
                for (at, fiber) in self.values.chunks_exact(fiber_len).enumerate() {
                    for (row, &cell) in fiber[band * BAND..][..height].iter().enumerate() {
                        out[row * n_fibers + at] = cell;
                    }
                }
                control.check()
            })?;
            return Ok(Self { values, pattern: None });
        };
        let crosswise = pattern.transpose()?;
        let mut cursors = with_capacity(fiber_len)?;
        cursors.extend((0..fiber_len).map(|fiber| crosswise.span(fiber).start));
        for (&position, &cell) in pattern.rows().flatten().zip(&self.values) {
            values[cursors[position as usize]] = cell;
            cursors[position as usize] += 1;
        }
        Ok(Self { values, pattern: Some(crosswise) })
    }
}
