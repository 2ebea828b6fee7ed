//! The working matrix with a weight for each fiber, and without what the background explains.
//!
//! It is never formed: centring a sparse matrix would fill it.

use super::store::Centring;
use super::working::Working;
use crate::matrix::{Axis, Table, Table32, dot, product};
use crate::numeric::svd::Operator;
use crate::runtime::Result;
use crate::runtime::memory::collect;

pub(crate) struct Standardised<'a> {
    pub working: &'a Working<'a>,
    /// What each fiber's cells are multiplied by, to make their noise more even.
    pub weights: [Vec<f32>; 2],
    /// Orthonormal columns for what is taken out: on the rows' side the columns' means and the
    /// covariates, and on the columns' side the rows' offsets.
    pub bases: [Table32; 2],
    /// For the fibers of each axis, the weighted matrix times the other side's basis.
    images: [Table32; 2],
}

impl<'a> Standardised<'a> {
    /// The `design` has a row for each row of the matrix, and spans a constant.
    pub fn new(working: &'a Working, design: &Table, weights: [Vec<f32>; 2]) -> Result<Self> {
        let [rows, columns] = &weights;
        let design =
            Table32::from_fn(rows.len(), design.width(), |i, k| rows[i] * design[i][k] as f32);
        let offsets = Table32::from_columns(columns.len(), &[columns])?;
        let bases = [design?.orthonormal()?, offsets.orthonormal()?];
        let mut matrix = Self { working, images: bases.clone(), bases, weights };
        for axis in Axis::BOTH {
            matrix.images[axis] =
                matrix.uncentred_times(axis, matrix.bases[axis.other()].clone())?;
        }
        Ok(matrix)
    }

    /// The dimensions that the background leaves on a side.
    pub fn freedom(&self, axis: Axis) -> usize {
        let n_fibers = self.weights[axis].iter().filter(|&&weight| weight > 0.0).count();
        n_fibers.saturating_sub(self.bases[axis].width())
    }

    /// The weighted matrix times `factors`, with nothing taken out.
    pub fn uncentred_times(&self, axis: Axis, mut factors: Table32) -> Result<Table32> {
        factors.scale_rows(&self.weights[axis.other()]);
        let mut sums = self.working.times(axis, &factors)?;
        sums.scale_rows(&self.weights[axis]);
        Ok(sums)
    }

    /// The sum of squares of each row, and of each column.
    pub fn squares(&self) -> Result<[Vec<f32>; 2]> {
        let (Working { products, control, .. }, [rows, columns]) = (self.working, &self.weights);
        let raw = products.squares([rows, columns], control)?;
        Ok([
            self.centre_squares(Axis::Rows, &raw[0])?,
            self.centre_squares(Axis::Columns, &raw[1])?,
        ])
    }

    fn centre_squares(&self, axis: Axis, raw: &[f64]) -> Result<Vec<f32>> {
        // With G the Gram matrix of the fibers, once centred along their length, and B this side's
        // basis, these are the diagonal of (I − BBᵀ) G (I − BBᵀ).
        let (control, basis, across) = (self.working.control, &self.bases[axis], axis.other());
        let (along, mut image) = (&self.images[axis], self.images[across].clone());
        image.project_out(&self.bases[across], control)?;
        let inner = product(image.view().transpose(), image.view(), control)?;
        let (twice, cross) =
            (product(basis.view(), inner.view(), control)?, self.uncentred_times(axis, image)?);
        collect(raw.iter().zip(&self.weights[axis]).enumerate().map(|(at, (&raw, weight))| {
            let own = weight * weight * raw as f32 - dot(&along[at], &along[at]);
            (own - 2.0 * dot(&basis[at], &cross[at]) + dot(&basis[at], &twice[at])).max(0.0)
        }))
    }
}

impl Operator<f32> for Standardised<'_> {
    fn shape(&self) -> [usize; 2] {
        self.working.shape()
    }

    fn times(&self, axis: Axis, factors: &Table32) -> Result<Table32> {
        let mut factors = factors.scaled_columns(&vec![1.0; factors.width()])?;
        factors.project_out(&self.bases[axis.other()], self.working.control)?;
        let mut sums = self.uncentred_times(axis, factors)?;
        sums.project_out(&self.bases[axis], self.working.control)?;
        Ok(sums)
    }

    fn gram_times(&self, axis: Axis, factors: &Table32) -> Result<Table32> {
        if axis == Axis::Rows {
            return self.times(axis, &self.times(axis.other(), factors)?);
        }
        let (Working { products, control, .. }, mut factors) = (self.working, factors.clone());
        factors.project_out(&self.bases[axis], control)?;
        let coordinates = &product(self.images[axis].view().transpose(), factors.view(), control)?;
        factors.scale_rows(&self.weights[axis]);
        let rows = Centring { weights: &self.weights[0], basis: &self.bases[0], coordinates };
        let mut sums = products.gram_times(&factors, rows, control)?;
        sums.scale_rows(&self.weights[axis]);
        sums.project_out(&self.bases[axis], control)?;
        Ok(sums)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::overlap::testing::{constant, working};
    use crate::testing::normal;

    #[test]
    fn squares_are_those_of_the_formed_matrix_whether_sparse_or_dense() {
        for period in [1, 7] {
            let cell = |i: u32, j: u32, rng: &mut _| {
                f64::from((i + j).is_multiple_of(period)) * (3.0 + normal(rng))
            };
            let working = working([30, 40], cell);
            let weights =
                [30u8, 40].map(|len| (0..len).map(|at| 1.0 + f32::from(at % 3)).collect());
            let matrix = Standardised::new(&working, &constant(30), weights).unwrap();
            for axis in Axis::BOTH {
                let len = matrix.shape()[axis.other()];
                let identity = Table32::from_fn(len, len, |i, j| f32::from(i == j)).unwrap();
                let formed = matrix.times(axis, &identity).unwrap();
                let twice = matrix.times(axis.other(), &formed).unwrap();
                let gram = matrix.gram_times(axis.other(), &identity).unwrap();
                assert!(
                    gram.values().iter().zip(twice.values()).all(|(a, b)| (a - b).abs() < 1e-2)
                );
                for (fiber, square) in formed.rows().zip(&matrix.squares().unwrap()[axis]) {
                    assert!((dot(fiber, fiber) / square - 1.0).abs() < 1e-3);
                    assert!(dot(fiber, &matrix.weights[axis.other()]).abs() < 1e-3);
                }
            }
        }
    }
}
