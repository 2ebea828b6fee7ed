//! Products of tables, by faer.
//!
//! faer runs on one thread, on pieces that are cut by size alone. So the number of threads never
//! changes a result.

use std::ops::Range;

use faer::linalg::matmul::matmul;
use faer::{Accum, MatMut, MatRef, Par};
use rayon::prelude::*;

use super::float::{Float, dot};
use super::table::RowMajor;
use crate::runtime::memory::collect;
use crate::runtime::parallel::reduce;
use crate::runtime::{Control, Result};

/// A task is this many rows of a product.
pub(crate) const ROWS_PER_TASK: usize = 512;

impl<T: Float> RowMajor<T> {
    pub(crate) fn view(&self) -> MatRef<'_, T> {
        MatRef::from_row_major_slice(self.values(), self.height(), self.width())
    }

    /// This times a `vector`, which stands for its first columns.
    pub(crate) fn times(&self, vector: &[T]) -> Result<Vec<T>> {
        collect((0..self.height()).map(|i| dot(&self[i][..vector.len()], vector)))
    }

    /// The sum of the rows, each times its weight.
    pub(crate) fn weighted_sum(&self, weights: impl IntoIterator<Item = T>) -> Vec<T> {
        let mut sums = vec![T::default(); self.width()];
        for (row, weight) in self.rows().zip(weights) {
            sums.iter_mut().zip(row).for_each(|(sum, value)| *sum += weight * *value);
        }
        sums
    }

    /// Takes from each column its part in the span of an orthonormal `basis`.
    pub(crate) fn project_out(&mut self, basis: &Self, control: &Control) -> Result<()> {
        let coordinates = product(basis.view().transpose(), self.view(), control)?;
        self.subtract_product(basis, &coordinates);
        Ok(())
    }

    pub(crate) fn subtract_product(&mut self, left: &Self, right: &Self) {
        let width = self.width().max(1);
        let tasks = self.values_mut().par_chunks_mut(ROWS_PER_TASK * width);
        tasks.enumerate().for_each(|(task, values)| {
            let height = values.len() / width;
            let out = MatMut::from_row_major_slice_mut(values, height, width);
            let rows = left.view().subrows(task * ROWS_PER_TASK, height);
            matmul(out, Accum::Add, rows, right.view(), T::rounded(-1.0), Par::Seq);
        });
    }
}

pub(crate) fn product<T: Float>(
    left: MatRef<T>,
    right: MatRef<T>,
    control: &Control,
) -> Result<RowMajor<T>> {
    // A product with few rows has too few tasks, unless its long sums are cut too.
    let part = |run: Range<usize>| {
        let (start, len) = (run.start, run.len());
        product_by_rows(left.subcols(start, len), right.subrows(start, len), control)
    };
    let grain = 4 * left.nrows().max(ROWS_PER_TASK);
    reduce(0..left.ncols(), grain, control, &part, &RowMajor::plus)
}

fn product_by_rows<T: Float>(
    left: MatRef<T>,
    right: MatRef<T>,
    control: &Control,
) -> Result<RowMajor<T>> {
    let width = right.ncols();
    let mut table = RowMajor::zeros(left.nrows(), width)?;
    let tasks = table.values_mut().par_chunks_mut(ROWS_PER_TASK * width.max(1));
    tasks.enumerate().try_for_each(|(task, values)| {
        let height = values.len() / width;
        let out = MatMut::from_row_major_slice_mut(values, height, width);
        let rows = left.subrows(task * ROWS_PER_TASK, height);
        matmul(out, Accum::Replace, rows, right, T::rounded(1.0), Par::Seq);
        control.check()
    })?;
    Ok(table)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::matrix::table::Table32;

    #[test]
    fn a_product_spans_several_tasks() {
        let uneven = |i: usize, j: usize| ((i * i * 7 + j * j * i + j) % 13) as f32 - 6.0;
        let [left, right] =
            [(1200, 5000), (5000, 3)].map(|(h, w)| Table32::from_fn(h, w, uneven).unwrap());
        let found = product(left.view(), right.view(), &Control::default()).unwrap();
        let cell = |i: usize, j| (0..5000).map(|k| left[i][k] * right[k][j]).sum();
        assert_eq!(found, Table32::from_fn(1200, 3, cell).unwrap());
    }
}
