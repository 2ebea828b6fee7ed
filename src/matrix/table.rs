//! Dense matrices that the engines own: memberships, sums, parameters and factors.

use std::ops::{Index, IndexMut, Range};
use std::slice::{ChunksExact, ChunksExactMut};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::float::{Float, normalise};
use crate::runtime::memory::{collect, lazy_zeros, with_capacity};
use crate::runtime::parallel::grain;
use crate::runtime::{Control, Error, Result};

/// A table in double precision.
pub type Table = RowMajor<f64>;
/// A table in single precision.
pub(crate) type Table32 = RowMajor<f32>;

/// Rows of equal width, one after another. `table[i]` is row `i`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RowMajor<T> {
    height: usize,
    width: usize,
    values: Vec<T>,
}

impl<T: Float> RowMajor<T> {
    /// Cuts `values` into rows of `width`.
    pub fn new(values: Vec<T>, width: usize) -> Result<Self> {
        if width == 0 || !values.len().is_multiple_of(width) {
            return Err(Error::Invalid(format!("the values do not make rows of {width}")));
        }
        Ok(Self { height: values.len() / width, width, values })
    }

    /// It may have no columns.
    pub(crate) fn zeros(height: usize, width: usize) -> Result<Self> {
        let values = lazy_zeros(height.checked_mul(width).ok_or(Error::OutOfMemory)?)?;
        Ok(Self { height, width, values })
    }

    pub(crate) fn from_fn(
        height: usize,
        width: usize,
        mut cell: impl FnMut(usize, usize) -> T,
    ) -> Result<Self> {
        let mut table = Self::zeros(height, width)?;
        for (i, row) in table.rows_mut().enumerate() {
            row.iter_mut().enumerate().for_each(|(j, value)| *value = cell(i, j));
        }
        Ok(table)
    }

    /// As [`Self::from_fn`], on all the threads.
    pub(crate) fn par_from_fn(
        height: usize,
        width: usize,
        cell: impl Fn(usize, usize) -> T + Sync,
    ) -> Result<Self> {
        let mut table = Self::zeros(height, width)?;
        table.par_rows_mut().enumerate().for_each(|(i, row)| {
            row.iter_mut().enumerate().for_each(|(j, value)| *value = cell(i, j));
        });
        Ok(table)
    }

    /// These `columns`, each of this `height`, side by side.
    pub(crate) fn from_columns(height: usize, columns: &[&[T]]) -> Result<Self> {
        Self::par_from_fn(height, columns.len(), |i, j| columns[j][i])
    }

    /// The number of rows.
    pub fn height(&self) -> usize {
        self.height
    }

    /// The length of a row.
    pub fn width(&self) -> usize {
        self.width
    }

    /// The values, row by row.
    pub fn into_values(self) -> Vec<T> {
        self.values
    }

    pub(crate) fn values(&self) -> &[T] {
        &self.values
    }

    pub(crate) fn values_mut(&mut self) -> &mut [T] {
        &mut self.values
    }

    /// None if there are no columns.
    pub(crate) fn rows(&self) -> ChunksExact<'_, T> {
        self.values.chunks_exact(self.width.max(1))
    }

    pub(crate) fn rows_mut(&mut self) -> ChunksExactMut<'_, T> {
        self.values.chunks_exact_mut(self.width.max(1))
    }

    pub(crate) fn par_rows_mut(&mut self) -> impl IndexedParallelIterator<Item = &mut [T]> {
        self.values.par_chunks_exact_mut(self.width.max(1)).with_min_len(grain(4 * self.width))
    }

    pub(crate) fn map(&self, change: impl Fn(T) -> T) -> Result<Self> {
        Self::new(collect(self.values.iter().map(|&value| change(value)))?, self.width)
    }

    /// These rows, in this order.
    pub(crate) fn take(&self, rows: &[usize]) -> Result<Self> {
        let mut values = with_capacity(rows.len() * self.width)?;
        rows.iter().for_each(|&row| values.extend_from_slice(&self[row]));
        Self::new(values, self.width)
    }

    pub(crate) fn slice(&self, rows: Range<usize>) -> Result<Self> {
        let values = &self.values[rows.start * self.width..rows.end * self.width];
        Self::new(collect(values.iter().copied())?, self.width)
    }

    pub(crate) fn transposed(&self) -> Result<Self> {
        Self::from_fn(self.width, self.height(), |i, j| self[j][i])
    }

    pub(crate) fn column(&self, j: usize) -> Result<Vec<T>> {
        collect(self.rows().map(|row| row[j]))
    }

    /// The first columns, each times its factor.
    pub(crate) fn scaled_columns(&self, factors: &[T]) -> Result<Self> {
        Self::par_from_fn(self.height, factors.len(), |i, j| self[i][j] * factors[j])
    }

    pub(crate) fn scale_rows(&mut self, factors: &[T]) {
        let rows = self.par_rows_mut().zip(factors);
        rows.for_each(|(row, &factor)| row.iter_mut().for_each(|value| *value *= factor));
    }

    pub(crate) fn divide_rows(&mut self, divisors: &[T]) {
        let rows = self.par_rows_mut().zip(divisors);
        rows.for_each(|(row, &divisor)| row.iter_mut().for_each(|value| *value /= divisor));
    }

    /// Gives each row a length of 1, unless it is all zeros.
    pub(crate) fn normalise_rows(&mut self) {
        self.par_rows_mut().for_each(normalise);
    }

    /// These rows, and then those of a table as wide.
    pub(crate) fn above(mut self, other: &Self) -> Result<Self> {
        self.values.try_reserve(other.values.len())?;
        self.values.extend(&other.values);
        Ok(Self { height: self.height + other.height, ..self })
    }

    /// Adds a table of the same shape.
    pub(crate) fn plus(mut self, other: Self) -> Self {
        self.values.iter_mut().zip(other.values).for_each(|(sum, value)| *sum += value);
        self
    }
}

impl<T> Index<usize> for RowMajor<T> {
    type Output = [T];

    #[inline(always)]
    fn index(&self, row: usize) -> &[T] {
        &self.values[row * self.width..][..self.width]
    }
}

impl<T> IndexMut<usize> for RowMajor<T> {
    #[inline(always)]
    fn index_mut(&mut self, row: usize) -> &mut [T] {
        &mut self.values[row * self.width..][..self.width]
    }
}

/// Calls `part` on each run of `grain` rows, with their positions and their values.
pub(crate) fn update_rows(
    table: &mut Table,
    grain: usize,
    control: &Control,
    part: impl Fn(Range<usize>, &mut [f64]) -> Result<()> + Sync,
) -> Result<()> {
    let width = table.width();
    table.values_mut().par_chunks_mut(grain * width).enumerate().try_for_each(|(at, rows)| {
        control.check()?;
        part(at * grain..at * grain + rows.len() / width, rows)
    })
}
