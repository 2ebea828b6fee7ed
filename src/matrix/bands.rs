//! A sparse matrix in single precision, laid out for products with many vectors on either side.
//!
//! It is cut into bands of rows, and each band is stored column by column. So a band's share of the
//! rows' vectors stays in the first cache while the columns' vectors stream by, and one copy of five
//! bytes a cell serves both products.

use std::ops::Range;

use rayon::prelude::*;

use super::axis::Axis;
use super::table::Table32;
use crate::kernels::Simd;
use crate::runtime::memory::{collect, with_capacity, zeros};
use crate::runtime::parallel::reduce;
use crate::runtime::{Control, Result};

/// A row's place in its band fits in a byte.
const HEIGHT: usize = 256;
/// Within so many neighbouring columns, runs of one length follow each other. The processor then
/// foresees where each ends.
const NEIGHBOURS: u32 = 1024;
/// A task that sums by column has so many cells for each, to outweigh the making of its table.
const CELLS_PER_SUM: usize = 32;

/// A cell's row within its band, its column and its value.
pub(crate) type Entry = (u8, u32, f32);

pub(crate) struct Bands {
    shape: [usize; 2],
    bands: Vec<Band>,
    simd: Simd,
}

struct Band {
    /// Each column that has cells, and how many.
    runs: Vec<(u32, u32)>,
    rows: Vec<u8>,
    values: Vec<f32>,
}

/// One fiber's place in `N` vectors. None straddles a cache line.
#[derive(Clone, Copy)]
#[repr(align(32))]
struct Chunk<const N: usize>([f32; N]);

impl<const N: usize> Default for Chunk<N> {
    fn default() -> Self {
        Self([0.0; N])
    }
}

impl<const N: usize> Chunk<N> {
    /// The first `N` of `values`, or all of them and zeros.
    #[inline(always)]
    fn of(values: &[f32]) -> Self {
        if let Some(whole) = values.first_chunk() {
            return Self(*whole);
        }
        let mut chunk = Self::default();
        chunk.0[..values.len()].copy_from_slice(values);
        chunk
    }

    #[inline(always)]
    fn store(&self, values: &mut [f32]) {
        values.iter_mut().zip(self.0).for_each(|(value, own)| *value = own);
    }

    #[inline(always)]
    fn add(&mut self, factor: f32, other: &Self) {
        for lane in 0..N {
            self.0[lane] += factor * other.0[lane];
        }
    }
}

impl Bands {
    /// `read` lists the cells of some rows, row by row.
    pub fn new(
        shape: [usize; 2],
        simd: Simd,
        read: impl Fn(Range<usize>, &mut Vec<Entry>) -> Result<()> + Sync,
    ) -> Result<Self> {
        let make = |(entries, cursors): &mut (Vec<Entry>, Vec<usize>), first: usize| {
            if cursors.is_empty() {
                *cursors = zeros(shape[1])?;
            }
            entries.clear();
            read(first..shape[0].min(first + HEIGHT), entries)?;
            Band::new(entries, cursors)
        };
        let firsts = (0..shape[0]).into_par_iter().step_by(HEIGHT);
        let bands = firsts.map_init(Default::default, make).collect::<Result<_>>()?;
        Ok(Self { shape, bands, simd })
    }

    /// X·W for the rows, or Xᵀ·W for the columns: a row for each member of `axis`.
    pub fn times(&self, axis: Axis, weights: &Table32, control: &Control) -> Result<Table32> {
        let (mut sums, mut first) = (Table32::zeros(self.shape[axis], weights.width())?, 0);
        while first < weights.width() {
            first += match weights.width() - first {
                ..=8 => self.multiply::<8>(axis, weights, first, &mut sums, control)?,
                9..=16 => self.multiply::<16>(axis, weights, first, &mut sums, control)?,
                _ => self.multiply::<32>(axis, weights, first, &mut sums, control)?,
            };
        }
        Ok(sums)
    }

    /// Each fiber's sum of squares, once its cells are multiplied by the crossing fibers' `weights`.
    pub fn squares(&self, weights: [&[f32]; 2], control: &Control) -> Result<[Vec<f64>; 2]> {
        let part = |bands: Range<usize>| {
            let (mut rows, mut columns) = (Vec::new(), zeros(self.shape[1])?);
            for at in bands {
                let own = &weights[0][at * HEIGHT..];
                let mut sums = [0.0; HEIGHT];
                self.bands[at].for_each_run(|column, places, values| {
                    let mut sum = 0.0;
                    for (&row, &x) in places.iter().zip(values) {
                        sums[usize::from(row)] += f64::from(x * weights[1][column]).powi(2);
                        sum += f64::from(x * own[usize::from(row)]).powi(2);
                    }
                    columns[column] += sum;
                });
                rows.extend(&sums[..own.len().min(HEIGHT)]);
            }
            Ok([rows, columns])
        };
        reduce(0..self.bands.len(), self.grain(), control, &part, &join_margins)
    }

    /// Fills `N` columns of `sums` from the `first` on, and returns `N`.
    fn multiply<const N: usize>(
        &self,
        axis: Axis,
        weights: &Table32,
        first: usize,
        sums: &mut Table32,
        control: &Control,
    ) -> Result<usize> {
        let width = weights.width();
        if axis == Axis::Rows {
            let of_columns = collect(weights.rows().map(|row| Chunk::<N>::of(&row[first..])))?;
            let tasks = sums.values_mut().par_chunks_mut(HEIGHT * width).zip(&self.bands);
            tasks.try_for_each(|(rows, band)| {
                let mut own = [Chunk::default(); HEIGHT];
                band.add_to_rows(&of_columns, &mut own, self.simd);
                rows.chunks_mut(width).zip(&own).for_each(|(row, x)| x.store(&mut row[first..]));
                control.check()
            })?;
            return Ok(N);
        }
        let part = |bands: Range<usize>| {
            let mut of_columns = zeros::<Chunk<N>>(self.shape[1])?;
            let mut own = [Chunk::default(); HEIGHT];
            for at in bands {
                for (chunk, row) in own.iter_mut().zip(weights.rows().skip(at * HEIGHT)) {
                    *chunk = Chunk::of(&row[first..]);
                }
                self.bands[at].add_to_columns(&own, &mut of_columns, self.simd);
                control.check()?;
            }
            Ok(of_columns)
        };
        let join = |mut total: Vec<Chunk<N>>, more: Vec<Chunk<N>>| {
            total.iter_mut().zip(&more).for_each(|(sum, own)| sum.add(1.0, own));
            total
        };
        let total = reduce(0..self.bands.len(), self.grain(), control, &part, &join)?;
        sums.rows_mut().zip(&total).for_each(|(row, own)| own.store(&mut row[first..]));
        Ok(N)
    }

    /// How many bands make up a task that sums by column.
    fn grain(&self) -> usize {
        let n_cells: usize = self.bands.iter().map(|band| band.values.len()).sum();
        (2 * CELLS_PER_SUM * self.shape[1]).div_ceil(n_cells / self.bands.len() + 1)
    }
}

/// The sums of the rows and of the columns of two runs of rows, as those of one.
pub(crate) fn join_margins(mut first: [Vec<f64>; 2], second: [Vec<f64>; 2]) -> [Vec<f64>; 2] {
    first[0].extend(&second[0]);
    first[1].iter_mut().zip(&second[1]).for_each(|(sum, more)| *sum += more);
    first
}

impl Band {
    /// `cursors` has a zero for each column, before and after.
    fn new(entries: &[Entry], cursors: &mut [usize]) -> Result<Self> {
        let mut columns = with_capacity(entries.len().min(cursors.len()))?;
        for &(_, column, _) in entries {
            columns.extend((cursors[column as usize] == 0).then_some(column));
            cursors[column as usize] += 1;
        }
        let key = |&column: &u32| {
            let len = cursors[column as usize] as u64;
            u64::from(column / NEIGHBOURS) << 41 | len << 32 | u64::from(column)
        };
        let mut keys = collect(columns.iter().map(key))?;
        keys.sort_unstable();
        let runs = collect(keys.iter().map(|&key| (key as u32, (key >> 32) as u32 & 0x1ff)))?;
        let mut start = 0;
        for &(column, len) in &runs {
            cursors[column as usize] = start;
            start += len as usize;
        }
        let (mut rows, mut values) = (zeros(entries.len())?, zeros(entries.len())?);
        for &(row, column, value) in entries {
            let at = &mut cursors[column as usize];
            (rows[*at], values[*at]) = (row, value);
            *at += 1;
        }
        columns.iter().for_each(|&column| cursors[column as usize] = 0);
        Ok(Self { runs, rows, values })
    }

    #[inline(always)]
    fn for_each_run(&self, mut see: impl FnMut(usize, &[u8], &[f32])) {
        let mut start = 0;
        for &(column, len) in &self.runs {
            let run = start..start + len as usize;
            start = run.end;
            see(column as usize, &self.rows[run.clone()], &self.values[run]);
        }
    }

    fn add_to_rows<const N: usize>(
        &self,
        weights: &[Chunk<N>],
        sums: &mut [Chunk<N>; HEIGHT],
        simd: Simd,
    ) {
        simd.enter(
            #[inline(always)]
            || {
                self.for_each_run(
                    #[inline(always)]
                    |column, rows, values| {
                        let weights = weights[column];
                        for (&row, &x) in rows.iter().zip(values) {
                            let mut sum = sums[usize::from(row)];
                            sum.add(x, &weights);
                            sums[usize::from(row)] = sum;
                        }
                    },
                );
            },
        );
    }

    fn add_to_columns<const N: usize>(
        &self,
        weights: &[Chunk<N>; HEIGHT],
        sums: &mut [Chunk<N>],
        simd: Simd,
    ) {
        simd.enter(
            #[inline(always)]
            || {
                self.for_each_run(
                    #[inline(always)]
                    |column, rows, values| {
                        let mut sum = sums[column];
                        for (&row, &x) in rows.iter().zip(values) {
                            sum.add(x, &weights[usize::from(row)]);
                        }
                        sums[column] = sum;
                    },
                );
            },
        );
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::matrix::product;

    #[test]
    fn products_and_squares_are_those_of_the_dense_matrix() {
        // Column 0 is full, so that its runs are as long as a band is high.
        let cell = |i: usize, j: usize| match (i * i + 7 * j + i * j) % 11 {
            _ if j == 0 => 1.0,
            small @ 0..3 => small as f32 - 3.0,
            _ => 0.0,
        };
        let (shape, control) = ([1300, 1100], &Control::default());
        let dense = Table32::from_fn(shape[0], shape[1], cell).unwrap();
        let read = |rows: Range<usize>, entries: &mut Vec<Entry>| {
            for (place, row) in (0..=u8::MAX).zip(rows) {
                let cells = (0..).zip(&dense[row]).filter(|cell| *cell.1 != 0.0);
                entries.extend(cells.map(|(column, &x)| (place, column, x)));
            }
            Ok(())
        };
        for simd in Simd::available() {
            let bands = Bands::new(shape, simd, read).unwrap();
            let ones = shape.map(|len| vec![1.0; len]);
            let squares = bands.squares([&ones[0], &ones[1]], control).unwrap();
            for (axis, view) in Axis::BOTH.into_iter().zip([dense.view(), dense.view().transpose()])
            {
                for width in [1, 13, 52] {
                    let weights = Table32::from_fn(shape[axis.other()], width, cell).unwrap();
                    let expected = product(view, weights.view(), control);
                    assert_eq!(bands.times(axis, &weights, control), expected);
                }
                let square = |i| (0..view.ncols()).map(|j| f64::from(view[(i, j)]).powi(2)).sum();
                assert_eq!(squares[axis], (0..shape[axis]).map(square).collect::<Vec<f64>>());
            }
        }
    }
}
