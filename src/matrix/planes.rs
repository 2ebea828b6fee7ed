//! A single-precision copy of the cells, by rows and again by columns, so that any fiber is quick.

use rayon::prelude::*;

use super::axis::Axis;
use super::binary::{BinaryMatrix, for_common};
use super::cells::{Cells, widen, with_values};
use crate::kernels::lanes::{Lanes, WIDTH};
use crate::kernels::prefetch;
use crate::runtime::memory::{collect, lazy_zeros, with_capacity, zeros};
use crate::runtime::{Control, Result};

const LAST_LANE: u32 = WIDTH as u32 - 1;

pub(crate) struct Planes {
    pub shape: [usize; 2],
    /// The fibers of each axis.
    planes: [Plane; 2],
    unstored: f32,
}

/// Dense fibers are cut into runs of [`WIDTH`] places. The first run of every fiber comes first, and
/// so on. A search reads one run of many fibers at a time, and so stays on a few pages of memory.
struct Plane {
    values: Vec<f32>,
    pattern: Option<BinaryMatrix>,
}

impl Planes {
    /// Copies what `convert` makes of each cell. Sparse cells stay sparse.
    pub fn new(
        cells: Cells,
        convert: impl Fn(f64) -> f32 + Sync,
        control: &Control,
    ) -> Result<Self> {
        let (n_fibers, len) = (cells.n_fibers, cells.fiber_len);
        let [stored, crosswise] = with_values!(cells.values, |values| match cells.pattern {
            None => {
                let cell = |fiber: usize, place: usize| convert(widen(values[fiber * len + place]));
                let stored = Plane::dense(n_fibers, len, cell, control)?;
                let cell = |place, fiber| stored.values[locate([n_fibers, len], fiber, place)];
                let crosswise = Plane::dense(len, n_fibers, cell, control)?;
                [stored, crosswise]
            }
            Some(pattern) => {
                Plane::sparse(pattern, collect(values.iter().map(|&x| convert(widen(x))))?)?
            }
        });
        Ok(Self {
            shape: cells.shape(),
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
        let Plane { values, pattern } = &self.planes[axis];
        if let Some(pattern) = pattern {
            let (values, mut found) = (&values[pattern.span(fiber)], [self.unstored; WIDTH]);
            found[places.len()..].fill(f32::NAN);
            for_common(pattern.row(fiber), places, |at, lane| found[lane] = values[at]);
            return found;
        }
        let (shape, first) = (self.shape_of(axis), places[0] as usize);
        if first.is_multiple_of(WIDTH) && places.get(WIDTH - 1) == Some(&(places[0] + LAST_LANE)) {
            let run = values[first * shape[0] + fiber * WIDTH..].first_chunk();
            return *run.expect("the run has the width");
        }
        let mut found = [f32::NAN; WIDTH];
        for (slot, &place) in found.iter_mut().zip(places) {
            *slot = values[locate(shape, fiber, place as usize)];
        }
        found
    }

    /// Asks the memory for the run of a dense `fiber` that holds a `place`, ahead of its reading.
    #[inline(always)]
    pub fn expect(&self, axis: Axis, fiber: usize, place: u32) {
        let start = place as usize / WIDTH * WIDTH * self.shape[axis] + fiber * WIDTH;
        for lane in [0, WIDTH / 2, WIDTH - 1] {
            prefetch(&self.planes[axis].values, start + lane);
        }
    }

    /// The stored cells of a fiber.
    pub fn stored(&self, axis: Axis, fiber: usize) -> impl ExactSizeIterator<Item = f32> {
        let (Plane { values, pattern }, shape) = (&self.planes[axis], self.shape_of(axis));
        let span = pattern.as_ref().map_or(0..shape[1], |pattern| pattern.span(fiber));
        span.map(move |at| values[if pattern.is_some() { at } else { locate(shape, fiber, at) }])
    }

    /// The one value that all the known cells of a fiber have, if they agree and are several.
    pub fn only_value(&self, axis: Axis, fiber: usize) -> Option<f32> {
        let stored = self.stored(axis, fiber);
        let unstored = std::iter::repeat_n(self.unstored, self.shape[axis.other()] - stored.len());
        let mut known = stored.chain(unstored).filter(|cell| !cell.is_nan());
        let first = known.next()?;
        (known.next()? == first && known.all(|cell| cell == first)).then_some(first)
    }

    /// Each value that the known cells of a fiber have, ascending, and how many have it.
    pub fn count_values(&self, axis: Axis, fiber: usize) -> Result<Vec<(f32, usize)>> {
        let stored = self.stored(axis, fiber);
        let n_unstored = self.shape[axis.other()] - stored.len();
        let mut counts = with_capacity(stored.len() + 1)?;
        counts.extend(stored.filter(|cell| !cell.is_nan()).map(|cell| (cell, 1)));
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

    /// How many fibers `axis` has, and their length.
    #[inline(always)]
    fn shape_of(&self, axis: Axis) -> [usize; 2] {
        [self.shape[axis], self.shape[axis.other()]]
    }
}

/// Where a dense plane holds a cell. Its fibers' last runs may be short.
#[inline(always)]
fn locate([n_fibers, len]: [usize; 2], fiber: usize, place: usize) -> usize {
    let first = place / WIDTH * WIDTH;
    first * n_fibers + fiber * WIDTH.min(len - first) + place % WIDTH
}

impl Plane {
    fn dense(
        n_fibers: usize,
        len: usize,
        cell: impl Fn(usize, usize) -> f32 + Sync,
        control: &Control,
    ) -> Result<Self> {
        let mut values = lazy_zeros(n_fibers * len)?;
        values.par_chunks_mut(WIDTH * n_fibers).enumerate().try_for_each(|(at, runs)| {
            control.check()?;
            for (fiber, run) in runs.chunks_exact_mut(runs.len() / n_fibers).enumerate() {
                (at * WIDTH..).zip(run).for_each(|(place, value)| *value = cell(fiber, place));
            }
            Result::Ok(())
        })?;
        Ok(Self { values, pattern: None })
    }

    /// The plane of a `pattern`'s rows, and that of its columns.
    fn sparse(pattern: &BinaryMatrix, values: Vec<f32>) -> Result<[Self; 2]> {
        let (mut copy, crosswise) =
            (BinaryMatrix::empty(pattern.n_columns()), pattern.transpose()?);
        pattern.rows().try_for_each(|row| copy.push_row(row))?;
        let mut cursors =
            collect((0..crosswise.n_rows()).map(|fiber| crosswise.span(fiber).start))?;
        let mut moved = zeros(values.len())?;
        for (&position, &cell) in pattern.rows().flatten().zip(&values) {
            moved[cursors[position as usize]] = cell;
            cursors[position as usize] += 1;
        }
        Ok([Self { values, pattern: Some(copy) }, Self { values: moved, pattern: Some(crosswise) }])
    }
}
