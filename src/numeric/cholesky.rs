//! The inverse of a small Cholesky factor. faer's cannot give each pivot a floor of its own.

use crate::matrix::dot;

/// Writes to `inverse` the inverse of the lower Cholesky factor of `matrix`, of which only the
/// lower triangle is read. `pivot` gets a column, what it adds to the earlier ones and its diagonal
/// entry, and gives the pivot to use, or None to fail. `matrix` is left symmetric, with its
/// diagonal raised to match the pivots.
pub(crate) fn invert_cholesky(
    matrix: &mut [f64],
    inverse: &mut [f64],
    size: usize,
    pivot: impl Fn(usize, f64, f64) -> Option<f64>,
) -> bool {
    for i in 0..size {
        let (earlier, rest) = inverse.split_at_mut(i * size);
        let row = &mut rest[..size];
        row.fill(0.0);
        let (own, mut explained) = (matrix[i * size + i], 0.0);
        for (j, above) in earlier.chunks_exact(size).enumerate() {
            let entry = dot(&above[..=j], &matrix[i * size..][..=j]);
            explained += entry * entry;
            row[..=j].iter_mut().zip(above).for_each(|(sum, x)| *sum -= entry * x);
            matrix[j * size + i] = matrix[i * size + j];
        }
        let Some(pivot) = pivot(i, own - explained, own) else { return false };
        matrix[i * size + i] += pivot - (own - explained);
        row[i] = 1.0;
        let scale = pivot.sqrt().recip();
        row[..=i].iter_mut().for_each(|x| *x *= scale);
    }
    true
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_factor_is_inverted_and_a_floor_raises_the_diagonal() {
        // The factor of [[4, 2], [2, 1 + x]] is [[2, 0], [1, √x]].
        let (mut matrix, mut inverse) = ([4.0, f64::NAN, 2.0, 1.0], [0.0; 4]);
        assert!(invert_cholesky(&mut matrix, &mut inverse, 2, |_, own, _| Some(own.max(0.25))));
        assert_eq!((matrix, inverse), ([4.0, 2.0, 2.0, 1.25], [0.5, 0.0, -1.0, 2.0]));
        assert!(
            !invert_cholesky(&mut matrix, &mut inverse, 2, |_, own, _| (own > 1.0).then_some(own))
        );
    }
}
