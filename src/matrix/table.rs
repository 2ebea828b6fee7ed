//! Small dense matrices of `f64`: memberships, sums and parameters.

use rayon::prelude::*;
use std::ops::{Index, IndexMut, Range};
use std::slice::{ChunksExact, ChunksExactMut};

use serde::{Deserialize, Serialize};

use crate::runtime::memory::{collect, with_capacity, zeros};
use crate::runtime::{Control, Error, Result};

/// Rows of equal, non-zero width, one after another. `table[i]` is row `i`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Table {
    width: usize,
    values: Vec<f64>,
}

impl Table {
    /// Cuts `values` into rows of `width`.
    pub fn new(values: Vec<f64>, width: usize) -> Result<Self> {
        if width == 0 || !values.len().is_multiple_of(width) {
            return Err(Error::Invalid(format!("the values do not make rows of {width}")));
        }
        Ok(Self { width, values })
    }

    pub(crate) fn zeros(height: usize, width: usize) -> Result<Self> {
        Self::new(zeros(height.checked_mul(width).ok_or(Error::OutOfMemory)?)?, width)
    }

    pub(crate) fn from_fn(
        height: usize,
        width: usize,
        mut cell: impl FnMut(usize, usize) -> f64,
    ) -> Result<Self> {
        let mut table = Self::zeros(height, width)?;
        for (i, row) in table.rows_mut().enumerate() {
            row.iter_mut().enumerate().for_each(|(j, value)| *value = cell(i, j));
        }
        Ok(table)
    }

    /// The number of rows.
    pub fn height(&self) -> usize {
        self.values.len() / self.width
    }

    /// The length of a row.
    pub fn width(&self) -> usize {
        self.width
    }

    /// The values, row by row.
    pub fn into_values(self) -> Vec<f64> {
        self.values
    }

    pub(crate) fn values(&self) -> &[f64] {
        &self.values
    }

    pub(crate) fn values_mut(&mut self) -> &mut [f64] {
        &mut self.values
    }

    pub(crate) fn rows(&self) -> ChunksExact<'_, f64> {
        self.values.chunks_exact(self.width)
    }

    pub(crate) fn rows_mut(&mut self) -> ChunksExactMut<'_, f64> {
        self.values.chunks_exact_mut(self.width)
    }

    pub(crate) fn map(&self, change: impl Fn(f64) -> f64) -> Result<Self> {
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

    /// Adds a table of the same shape.
    pub(crate) fn plus(mut self, other: Self) -> Self {
        self.values.iter_mut().zip(other.values).for_each(|(sum, value)| *sum += value);
        self
    }
}

impl Index<usize> for Table {
    type Output = [f64];

    #[inline(always)]
    fn index(&self, row: usize) -> &[f64] {
        &self.values[row * self.width..][..self.width]
    }
}

impl IndexMut<usize> for Table {
    #[inline(always)]
    fn index_mut(&mut self, row: usize) -> &mut [f64] {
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
