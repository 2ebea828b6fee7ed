//! Dense single-precision matrices, and their products and decompositions by faer.
//!
//! faer runs on one thread, on pieces that are cut by size alone. So the number of threads never
//! changes a result.

use std::ops::{Index, IndexMut, Range};
use std::slice::{ChunksExact, ChunksExactMut};

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatMut, MatRef, Par, Side};
use rayon::prelude::*;

use crate::runtime::memory::{collect, zeros};
use crate::runtime::parallel::reduce;
use crate::runtime::{Control, Error, Result};

/// A task is this many rows of a product, or terms of a Gram matrix.
const ROWS_PER_TASK: usize = 512;

/// Rows of equal width, one after another. `panel[i]` is row `i`. It may have no columns.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Panel {
    height: usize,
    width: usize,
    values: Vec<f32>,
}

impl Panel {
    pub fn zeros(height: usize, width: usize) -> Result<Self> {
        let values = zeros(height.checked_mul(width).ok_or(Error::OutOfMemory)?)?;
        Ok(Self { height, width, values })
    }

    pub fn from_fn(
        height: usize,
        width: usize,
        mut cell: impl FnMut(usize, usize) -> f32,
    ) -> Result<Self> {
        let mut panel = Self::zeros(height, width)?;
        for (i, row) in panel.rows_mut().enumerate() {
            row.iter_mut().enumerate().for_each(|(j, value)| *value = cell(i, j));
        }
        Ok(panel)
    }

    /// These `columns`, each of this `height`, side by side.
    pub fn from_columns(height: usize, columns: &[&[f32]]) -> Result<Self> {
        Self::from_fn(height, columns.len(), |i, j| columns[j][i])
    }

    pub fn height(&self) -> usize {
        self.height
    }

    pub fn width(&self) -> usize {
        self.width
    }

    pub fn values(&self) -> &[f32] {
        &self.values
    }

    pub fn values_mut(&mut self) -> &mut [f32] {
        &mut self.values
    }

    pub fn view(&self) -> MatRef<'_, f32> {
        MatRef::from_row_major_slice(&self.values, self.height, self.width)
    }

    /// None if there are no columns.
    pub fn rows(&self) -> ChunksExact<'_, f32> {
        self.values.chunks_exact(self.width.max(1))
    }

    pub fn rows_mut(&mut self) -> ChunksExactMut<'_, f32> {
        self.values.chunks_exact_mut(self.width.max(1))
    }

    pub fn column(&self, j: usize) -> Result<Vec<f32>> {
        collect(self.rows().map(|row| row[j]))
    }

    /// The first columns, each times its factor.
    pub fn scaled_columns(&self, factors: &[f32]) -> Result<Self> {
        Self::from_fn(self.height, factors.len(), |i, j| self[i][j] * factors[j])
    }

    pub fn scale_rows(&mut self, factors: impl IntoIterator<Item = f32>) {
        for (row, factor) in self.rows_mut().zip(factors) {
            row.iter_mut().for_each(|value| *value *= factor);
        }
    }

    /// Gives each row a length of 1, unless it is all zeros.
    pub fn normalise_rows(&mut self) {
        self.rows_mut().for_each(normalise);
    }

    /// This times a `vector`, which stands for its first columns.
    pub fn times(&self, vector: &[f32]) -> Result<Vec<f32>> {
        collect((0..self.height).map(|i| dot(&self[i][..vector.len()], vector)))
    }

    /// The sum of the rows, each times its weight.
    pub fn weighted_sum(&self, weights: impl IntoIterator<Item = f32>) -> Vec<f32> {
        let mut sums = vec![0.0; self.width];
        for (row, weight) in self.rows().zip(weights) {
            sums.iter_mut().zip(row).for_each(|(sum, value)| *sum += weight * value);
        }
        sums
    }

    /// Takes from each column its part in the span of an orthonormal `basis`.
    pub fn project_out(&mut self, basis: &Self, control: &Control) -> Result<()> {
        let coordinates = product(basis.view().transpose(), self.view(), control)?;
        let values = MatMut::from_row_major_slice_mut(&mut self.values, self.height, self.width);
        matmul(values, Accum::Add, basis.view(), coordinates.view(), -1.0, Par::Seq);
        Ok(())
    }

    /// Orthonormal columns that span these.
    pub fn orthonormal(&self) -> Result<Self> {
        let basis = self.view().qr().compute_thin_Q();
        Self::from_fn(self.height, basis.ncols(), |i, j| basis[(i, j)])
    }

    /// The squared singular values, descending, and the right singular vectors as columns.
    pub fn right_singular(&self, control: &Control) -> Result<(Vec<f64>, Self)> {
        // Squaring halves the digits, so the Gram matrix is summed in double precision.
        let part = |rows: Range<usize>| {
            let part =
                Mat::from_fn(self.width, rows.len(), |j, i| f64::from(self[rows.start + i][j]));
            Ok(&part * part.transpose())
        };
        let gram = reduce(0..self.height, ROWS_PER_TASK, control, &part, &|a, b| a + b)?;
        let eigen = gram.self_adjoint_eigen(Side::Lower).map_err(|error| {
            Error::Invalid(format!("X holds values that cannot be fitted: {error:?}"))
        })?;
        let last = self.width.saturating_sub(1);
        let squares = (0..self.width).map(|j| eigen.S()[last - j].max(0.0)).collect();
        let vectors = Self::from_fn(self.width, self.width, |i, j| eigen.U()[(i, last - j)] as f32);
        Ok((squares, vectors?))
    }

    /// This times the inverse of its Gram matrix to a `power`: ½ gives the nearest orthonormal
    /// columns, and 1 those that read off least-squares coefficients. Null directions are dropped.
    pub fn over_gram(&self, power: f64, control: &Control) -> Result<Self> {
        let (squares, vectors) = self.right_singular(control)?;
        let least = f64::from(f32::EPSILON).powi(2) * squares.iter().sum::<f64>();
        let invert = |&square: &f64| if square > least { square.powf(-power) as f32 } else { 0.0 };
        let factors: Vec<f32> = squares.iter().map(invert).collect();
        let turned = product(self.view(), vectors.view(), control)?.scaled_columns(&factors)?;
        product(turned.view(), vectors.view().transpose(), control)
    }
}

impl Index<usize> for Panel {
    type Output = [f32];

    #[inline(always)]
    fn index(&self, row: usize) -> &[f32] {
        &self.values[row * self.width..][..self.width]
    }
}

impl IndexMut<usize> for Panel {
    #[inline(always)]
    fn index_mut(&mut self, row: usize) -> &mut [f32] {
        &mut self.values[row * self.width..][..self.width]
    }
}

pub(crate) fn product(left: MatRef<f32>, right: MatRef<f32>, control: &Control) -> Result<Panel> {
    let width = right.ncols();
    let mut panel = Panel::zeros(left.nrows(), width)?;
    let tasks = panel.values.par_chunks_mut(ROWS_PER_TASK * width.max(1));
    tasks.enumerate().try_for_each(|(task, values)| {
        let height = values.len() / width;
        let out = MatMut::from_row_major_slice_mut(values, height, width);
        let rows = left.subrows(task * ROWS_PER_TASK, height);
        matmul(out, Accum::Replace, rows, right, 1.0, Par::Seq);
        control.check()
    })?;
    Ok(panel)
}

/// The dot product, in eight lanes so that the additions overlap.
#[inline(always)]
pub(crate) fn dot(a: &[f32], b: &[f32]) -> f32 {
    let ((a_groups, a_rest), (b_groups, b_rest)) = (a.as_chunks::<8>(), b.as_chunks::<8>());
    let mut sums = [0.0; 8];
    for (a, b) in a_groups.iter().zip(b_groups) {
        for lane in 0..8 {
            sums[lane] += a[lane] * b[lane];
        }
    }
    sums.iter().sum::<f32>() + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f32>()
}

/// Gives a `vector` a length of 1, unless it is all zeros.
pub(crate) fn normalise(vector: &mut [f32]) {
    let length = dot(vector, vector).sqrt().max(f32::MIN_POSITIVE);
    vector.iter_mut().for_each(|value| *value /= length);
}

/// The middle one of some `values`, which it reorders, or 0 if there are none.
pub(crate) fn median(values: &mut [f32]) -> f32 {
    match values.len() {
        0 => 0.0,
        len => *values.select_nth_unstable_by(len / 2, f32::total_cmp).1,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn uneven(height: usize, width: usize) -> Panel {
        Panel::from_fn(height, width, |i, j| ((i * i * 7 + j * j * i + j) % 13) as f32 - 6.0)
            .unwrap()
    }

    #[test]
    fn a_product_spans_several_tasks() {
        let (left, right) = (uneven(1200, 5), uneven(5, 3));
        let found = product(left.view(), right.view(), &Control::default()).unwrap();
        let cell = |i: usize, j| (0..5).map(|k| left[i][k] * right[k][j]).sum();
        assert_eq!(found, Panel::from_fn(1200, 3, cell).unwrap());
    }

    #[test]
    fn dividing_by_the_gram_matrix_inverts() {
        let (panel, control) = (uneven(700, 4), &Control::default());
        let inverse = panel.over_gram(1.0, control).unwrap();
        let identity = product(inverse.view().transpose(), panel.view(), control).unwrap();
        for (at, value) in identity.values().iter().enumerate() {
            assert!((value - f32::from(at % 5 == 0)).abs() < 1e-4);
        }
    }
}
