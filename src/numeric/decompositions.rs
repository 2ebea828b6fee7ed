//! The QR and singular value decompositions of a thin table, by faer.

use std::ops::Range;

use faer::{Mat, Side};

use crate::matrix::{Float, ROWS_PER_TASK, RowMajor, Table32, product};
use crate::runtime::parallel::reduce;
use crate::runtime::{Control, Error, Result};

impl<T: Float> RowMajor<T> {
    /// Orthonormal columns that span these.
    pub(crate) fn orthonormal(&self) -> Result<Self> {
        let basis = self.view().qr().compute_thin_Q();
        Self::from_fn(self.height(), basis.ncols(), |i, j| basis[(i, j)])
    }

    /// The squared singular values, descending, and the right singular vectors as columns.
    pub(crate) fn right_singular(&self, control: &Control) -> Result<(Vec<f64>, Self)> {
        // Squaring halves the digits, so the Gram matrix is summed in double precision.
        let part = |rows: Range<usize>| {
            let part = Mat::from_fn(self.width(), rows.len(), |j, i| -> f64 {
                self[rows.start + i][j].into()
            });
            Ok(&part * part.transpose())
        };
        let gram = reduce(0..self.height(), ROWS_PER_TASK, control, &part, &|a, b| a + b)?;
        let eigen = gram.self_adjoint_eigen(Side::Lower).map_err(|error| {
            Error::Invalid(format!("X holds values that cannot be fitted: {error:?}"))
        })?;
        let last = self.width().saturating_sub(1);
        let squares = (0..self.width()).map(|j| eigen.S()[last - j].max(0.0)).collect();
        let vectors =
            Self::from_fn(self.width(), self.width(), |i, j| T::rounded(eigen.U()[(i, last - j)]));
        Ok((squares, vectors?))
    }
}

impl Table32 {
    /// This times the inverse of its Gram matrix to a `power`: ½ gives the nearest orthonormal
    /// columns, and 1 those that read off least-squares coefficients. Null directions are dropped.
    pub(crate) fn over_gram(&self, power: f64, control: &Control) -> Result<Self> {
        let (squares, vectors) = self.right_singular(control)?;
        let least = f64::from(f32::EPSILON).powi(2) * squares.iter().sum::<f64>();
        let invert = |&square: &f64| if square > least { square.powf(-power) as f32 } else { 0.0 };
        let factors: Vec<f32> = squares.iter().map(invert).collect();
        let turned = product(self.view(), vectors.view(), control)?.scaled_columns(&factors)?;
        product(turned.view(), vectors.view().transpose(), control)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::matrix::Table;

    fn assert_identity<T: Float>(left: &RowMajor<T>, right: &RowMajor<T>) {
        let found = product(left.view().transpose(), right.view(), &Control::default()).unwrap();
        for (at, &value) in found.values().iter().enumerate() {
            assert!((value.into() - f64::from(at % (left.width() + 1) == 0)).abs() < 1e-4);
        }
    }

    #[test]
    fn dividing_by_the_gram_matrix_inverts() {
        let uneven = |i: usize, j: usize| ((i * i * 7 + j * j * i + j) % 13) as f32 - 6.0;
        let table = Table32::from_fn(700, 4, uneven).unwrap();
        assert_identity(&table.over_gram(1.0, &Control::default()).unwrap(), &table);
    }

    #[test]
    fn dependent_columns_still_get_an_orthonormal_basis() {
        for scale in [0.0, 1.0] {
            let table = Table::from_fn(9, 3, |i, j| scale * (i * j) as f64).unwrap();
            let basis = table.orthonormal().unwrap();
            assert_identity(&basis, &basis);
        }
    }
}
