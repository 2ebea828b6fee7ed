//! Kaiser's (1958) varimax: the rotation that puts each factor's loadings on the fewest rows.

use crate::matrix::{Table32, dot, product};
use crate::runtime::{Control, Result};

/// The rotation R for which `loadings`·R is sparsest, after at most `n_iterations`.
pub(crate) fn varimax(
    loadings: &Table32,
    n_iterations: usize,
    control: &Control,
) -> Result<Table32> {
    let (height, rank) = (loadings.height() as f32, loadings.width());
    let mut rotation = Table32::from_fn(rank, rank, |i, j| f32::from(i == j))?;
    for _ in (0..n_iterations).take_while(|_| rank > 1 && !control.is_late()) {
        let mut gradient = product(loadings.view(), rotation.view(), control)?;
        let mut mean_squares = vec![0.0; rank];
        for row in gradient.rows() {
            mean_squares.iter_mut().zip(row).for_each(|(mean, x)| *mean += x * x / height);
        }
        for row in gradient.rows_mut() {
            row.iter_mut().zip(&mean_squares).for_each(|(x, mean)| *x *= *x * *x - mean);
        }
        let ascent = product(loadings.view().transpose(), gradient.view(), control)?;
        let next = ascent.over_gram(0.5, control)?;
        // Loadings that are all equally large have no gradient, and so no nearest rotation.
        if dot(next.values(), next.values()) < rank as f32 - 0.5 {
            break;
        }
        rotation = next;
    }
    Ok(rotation)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_unmixes_two_sparse_factors() {
        let (control, mix) = (&Control::default(), [[0.8, 0.6], [-0.6, 0.8], [0.0, 0.0]]);
        let loadings = Table32::from_fn(50, 2, |i, j| mix[(i / 5).min(2)][j]).unwrap();
        let rotation = varimax(&loadings, 30, control).unwrap();
        let rotated = product(loadings.view(), rotation.view(), control).unwrap();
        assert!(rotated[0][0].abs() > 0.999 && rotated[5][1].abs() > 0.999);
    }
}
