//! The leading singular vectors of a matrix that is known only by its products.
//!
//! This is the subspace iteration of Halko, Martinsson and Tropp (2011), on the shorter side.

use rand::RngExt;

use crate::matrix::{Axis, Float, RowMajor, product};
use crate::runtime::rng::Rng;
use crate::runtime::{Control, Result};

/// A matrix X.
pub(crate) trait Operator<T> {
    fn shape(&self) -> [usize; 2];

    /// X·W for the rows, or Xᵀ·W for the columns: a row for each member of `axis`.
    fn times(&self, axis: Axis, weights: &RowMajor<T>) -> Result<RowMajor<T>>;

    /// X·Xᵀ·W for the rows, or Xᵀ·X·W for the columns.
    fn gram_times(&self, axis: Axis, weights: &RowMajor<T>) -> Result<RowMajor<T>> {
        self.times(axis, &self.times(axis.other(), weights)?)
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Svd<T> {
    /// Descending.
    pub values: Vec<T>,
    /// The left and the right singular vectors, as columns.
    pub vectors: [RowMajor<T>; 2],
}

impl<T: Float> Svd<T> {
    /// The `width` leading triplets, after `n_iterations` from an `earlier` answer or from noise.
    /// A `width` that takes in the whole shorter side gives the exact answer, with no draws.
    pub fn new(
        matrix: &dyn Operator<T>,
        width: usize,
        earlier: Option<&Self>,
        n_iterations: usize,
        rng: &mut Rng,
        control: &Control,
    ) -> Result<Self> {
        let shape = matrix.shape();
        let short = if shape[0] <= shape[1] { Axis::Rows } else { Axis::Columns };
        let (len, known) = (shape[short], earlier.map(|svd| &svd.vectors[short]));
        let is_exact = len <= width;
        let mut basis = RowMajor::from_fn(len, len.min(width), |i, j| match known {
            _ if is_exact => T::from(f32::from(i == j)),
            Some(known) if j < known.width() => known[i][j],
            _ => T::from(rng.random_range(-1f32..1.0)),
        })?;
        let has_time = |&at: &usize| !is_exact && (at == 0 || !control.is_late());
        for _ in (0..n_iterations.max(1)).take_while(has_time) {
            basis = matrix.gram_times(short, &basis)?.orthonormal()?;
        }
        let image = matrix.times(short.other(), &basis)?;
        let (squares, rotation) = image.right_singular(control)?;
        let values: Vec<T> = squares.iter().map(|square| T::rounded(square.sqrt())).collect();
        let invert = |value: f64| T::rounded(if value > T::TINY { value.recip() } else { 0.0 });
        let inverses: Vec<T> = values.iter().map(|&value| invert(value.into())).collect();
        let mut vectors = [
            product(basis.view(), rotation.view(), control)?,
            product(image.view(), rotation.scaled_columns(&inverses)?.view(), control)?,
        ];
        vectors.swap(0, short as usize);
        Ok(Self { values, vectors })
    }

    pub fn rank(&self) -> usize {
        self.values.len()
    }

    pub fn truncated(self, rank: usize) -> Result<Self> {
        let cut = |axis: Axis| self.vectors[axis].scaled_columns(&vec![T::rounded(1.0); rank]);
        let vectors = [cut(Axis::Rows)?, cut(Axis::Columns)?];
        Ok(Self { values: self.values[..rank].to_vec(), vectors })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::matrix::Table32;
    use crate::runtime::rng::stream;

    impl Operator<f32> for Table32 {
        fn shape(&self) -> [usize; 2] {
            [self.height(), self.width()]
        }

        fn times(&self, axis: Axis, weights: &Table32) -> Result<Table32> {
            let view = if axis == Axis::Rows { self.view() } else { self.view().transpose() };
            product(view, weights.view(), &Control::default())
        }
    }

    #[test]
    fn two_disjoint_blocks_are_the_two_triplets() {
        // Blocks of 3 on 4 × 9 cells and of 1 on 25 × 4 have singular values of 18 and 10.
        let cell = |i: usize, j: usize| match (i, j) {
            (0..4, 0..9) => 3.0,
            (4..29, 9..13) => 1.0,
            _ => 0.0,
        };
        for (shape, width) in [([400, 300], 4), ([300, 400], 4), ([40, 30], 30)] {
            let matrix = Table32::from_fn(shape[0], shape[1], cell).unwrap();
            let svd = Svd::new(&matrix, width, None, 2, &mut stream(0, 0), &Control::default());
            let Svd { values, vectors: [left, right] } = svd.unwrap().truncated(3).unwrap();
            assert!(values.iter().zip([18.0, 10.0, 0.0]).all(|(a, b)| (a - b).abs() < 1e-2));
            assert!((left[0][0] * right[0][0] * values[0] - 3.0).abs() < 1e-3);
        }
    }
}
