//! The leading singular vectors of a matrix that is known only by its products.
//!
//! This is the subspace iteration of Halko, Martinsson and Tropp (2011), on the shorter side.

use rand::RngExt;

use super::panel::{Panel, product};
use crate::matrix::Axis;
use crate::runtime::rng::Rng;
use crate::runtime::{Control, Result};

/// A matrix with a side this short is decomposed exactly, so that no seed matters.
const SHORT_SIDE: usize = 256;

/// A matrix X.
pub(crate) trait Operator {
    fn shape(&self) -> [usize; 2];

    /// X·W for the rows, or Xᵀ·W for the columns: a row for each member of `axis`.
    fn times(&self, axis: Axis, weights: &Panel) -> Result<Panel>;
}

#[derive(Debug, Clone)]
pub(crate) struct Svd {
    /// Descending.
    pub values: Vec<f32>,
    /// The left and the right singular vectors, as columns.
    pub vectors: [Panel; 2],
}

impl Svd {
    /// The `width` leading triplets, after `n_iterations` from an `earlier` answer or from noise.
    pub fn new(
        matrix: &impl Operator,
        width: usize,
        earlier: Option<&Self>,
        n_iterations: usize,
        rng: &mut Rng,
        control: &Control,
    ) -> Result<Self> {
        let shape = matrix.shape();
        let short = if shape[0] <= shape[1] { Axis::Rows } else { Axis::Columns };
        let (len, known) = (shape[short], earlier.map(|svd| &svd.vectors[short]));
        // Iterating on half of the whole space costs more than the exact answer.
        let is_whole = len <= (2 * width).max(SHORT_SIDE);
        let mut basis =
            Panel::from_fn(len, if is_whole { len } else { width }, |i, j| match known {
                _ if is_whole => f32::from(i == j),
                Some(known) if j < known.width() => known[i][j],
                _ => rng.random_range(-1.0..1.0),
            })?;
        for _ in (0..n_iterations.max(1)).filter(|_| !is_whole) {
            basis = matrix.times(short, &matrix.times(short.other(), &basis)?)?.orthonormal()?;
        }
        let image = matrix.times(short.other(), &basis)?;
        let (squares, rotation) = image.right_singular(control)?;
        let values: Vec<f32> = squares.iter().map(|square| square.sqrt() as f32).collect();
        let inverses: Vec<f32> =
            values.iter().map(|&value| if value > 1e-12 { value.recip() } else { 0.0 }).collect();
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

    pub fn truncated(&self, rank: usize) -> Result<Self> {
        let cut = |axis: Axis| self.vectors[axis].scaled_columns(&vec![1.0; rank]);
        let vectors = [cut(Axis::Rows)?, cut(Axis::Columns)?];
        Ok(Self { values: self.values[..rank].to_vec(), vectors })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runtime::rng::stream;

    impl Operator for Panel {
        fn shape(&self) -> [usize; 2] {
            [self.height(), self.width()]
        }

        fn times(&self, axis: Axis, weights: &Panel) -> Result<Panel> {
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
        for (shape, width) in [([400, 300], 4), ([300, 400], 4), ([40, 30], 4)] {
            let matrix = Panel::from_fn(shape[0], shape[1], cell).unwrap();
            let svd = Svd::new(&matrix, width, None, 2, &mut stream(0, 0), &Control::default());
            let Svd { values, vectors: [left, right] } = svd.unwrap().truncated(3).unwrap();
            assert!(values.iter().zip([18.0, 10.0, 0.0]).all(|(a, b)| (a - b).abs() < 1e-2));
            assert!((left[0][0] * right[0][0] * values[0] - 3.0).abs() < 1e-3);
        }
    }
}
