//! Kaiser's (1958) varimax: the rotation that puts each factor's loadings on the fewest rows.

use rayon::prelude::*;

use crate::matrix::{Table32, dot, product};
use crate::runtime::memory::collect;
use crate::runtime::{Control, Result};

/// The lightest rows are left out of the fourth powers, up to this share of their sum. Of the genes
/// in single cells, that is most.
const NEGLIGIBLE: f64 = 0.002;

/// The rotation R for which `loadings`·R is sparsest, after at most `n_iterations`.
pub(crate) fn varimax(
    loadings: &Table32,
    n_iterations: usize,
    control: &Control,
) -> Result<Table32> {
    let (height, rank) = (loadings.height() as f32, loadings.width());
    let gram = product(loadings.view().transpose(), loadings.view(), control)?;
    let heavy = heaviest(loadings)?;
    let mut rotation = Table32::from_fn(rank, rank, |i, j| f32::from(i == j))?;
    for _ in (0..n_iterations).take_while(|_| rank > 1 && !control.is_late()) {
        let mut cubes = product(heavy.view(), rotation.view(), control)?;
        cubes.par_rows_mut().for_each(|row| row.iter_mut().for_each(|x| *x = x.powi(3)));
        let mut ascent = product(heavy.view().transpose(), cubes.view(), control)?;
        // The other term, each factor times its mean square, needs only the Gram matrix.
        let turned = product(gram.view(), rotation.view(), control)?;
        let mean_square =
            |k: usize| (0..rank).map(|i| rotation[i][k] * turned[i][k]).sum::<f32>() / height;
        let mean_squares: Vec<f32> = (0..rank).map(mean_square).collect();
        for (row, turned) in ascent.rows_mut().zip(turned.rows()) {
            row.iter_mut().zip(turned).zip(&mean_squares).for_each(|((x, y), mean)| *x -= y * mean);
        }
        let next = ascent.over_gram(0.5, control)?;
        // Loadings that are all equally large have no gradient, and so no nearest rotation.
        if dot(next.values(), next.values()) < rank as f32 - 0.5 {
            break;
        }
        rotation = next;
    }
    Ok(rotation)
}

/// The rows of `loadings` that hold nearly all the fourth powers of their lengths.
fn heaviest(loadings: &Table32) -> Result<Table32> {
    let powers = collect(loadings.rows().map(|row| f64::from(dot(row, row)).powi(2)))?;
    let mut order = collect(0..powers.len())?;
    order.sort_by(|&a, &b| powers[a].total_cmp(&powers[b]));
    let mut rest = NEGLIGIBLE * powers.iter().sum::<f64>();
    let is_light = |&&row: &&usize| {
        rest -= powers[row];
        rest > 0.0
    };
    loadings.take(&order[order.iter().take_while(is_light).count()..])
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
