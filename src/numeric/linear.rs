//! Linear algebra on tables a few dozen columns wide.

use crate::matrix::Table;
use crate::runtime::Result;

const MAX_SWEEPS: usize = 30;

/// Orthonormal columns that span the same space, by Gram-Schmidt. A dependent one becomes zeros.
pub(crate) fn orthonormalise(vectors: &Table) -> Result<Table> {
    let mut columns = vectors.transposed()?;
    let len = columns.width();
    for at in 0..columns.height() {
        let (earlier, rest) = columns.values_mut().split_at_mut(at * len);
        let column = &mut rest[..len];
        let before = dot(column, column);
        for other in earlier.chunks_exact(len) {
            let overlap = dot(column, other);
            column.iter_mut().zip(other).for_each(|(x, y)| *x -= overlap * y);
        }
        let after = dot(column, column);
        let scale = if after > 1e-20 * before { after.sqrt().recip() } else { 0.0 };
        column.iter_mut().for_each(|x| *x *= scale);
    }
    columns.transposed()
}

/// The eigenvalues of a symmetric matrix, descending, and its eigenvectors as columns.
pub(crate) fn symmetric_eigen(mut matrix: Table) -> Result<(Vec<f64>, Table)> {
    let size = matrix.width();
    let mut vectors = Table::from_fn(size, size, |i, j| f64::from(i == j))?;
    let negligible = 1e-15 * (0..size).map(|i| matrix[i][i].abs()).sum::<f64>();
    for _ in 0..MAX_SWEEPS {
        let mut is_diagonal = true;
        for (p, q) in (0..size).flat_map(|q| (0..q).map(move |p| (p, q))) {
            if matrix[p][q].abs() <= negligible {
                continue;
            }
            is_diagonal = false;
            // Jacobi's rotation, which makes this entry zero.
            let (sin, cos) =
                (0.5 * (2.0 * matrix[p][q] / (matrix[q][q] - matrix[p][p])).atan()).sin_cos();
            let rotate = |a: f64, b: f64| (cos * a - sin * b, sin * a + cos * b);
            for row in matrix.rows_mut().chain(vectors.rows_mut()) {
                (row[p], row[q]) = rotate(row[p], row[q]);
            }
            for at in 0..size {
                (matrix[p][at], matrix[q][at]) = rotate(matrix[p][at], matrix[q][at]);
            }
        }
        if is_diagonal {
            break;
        }
    }
    let mut order: Vec<usize> = (0..size).collect();
    order.sort_by(|&a, &b| matrix[b][b].total_cmp(&matrix[a][a]));
    let values = order.iter().map(|&at| matrix[at][at]).collect();
    Ok((values, Table::from_fn(size, size, |i, j| vectors[i][order[j]])?))
}

/// Writes to `inverse` the inverse of the lower Cholesky factor of `matrix`, of which only the lower
/// triangle is read. `pivot` gets a column, what it adds to the earlier ones and its diagonal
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

/// The dot product, in four lanes so that the additions overlap.
#[inline(always)]
pub(crate) fn dot(a: &[f64], b: &[f64]) -> f64 {
    let ((a_groups, a_rest), (b_groups, b_rest)) = (a.as_chunks::<4>(), b.as_chunks::<4>());
    let mut sums = [0.0; 4];
    for (a, b) in a_groups.iter().zip(b_groups) {
        (0..4).for_each(|lane| sums[lane] += a[lane] * b[lane]);
    }
    sums.iter().sum::<f64>() + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f64>()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    proptest! {
        #![proptest_config(seeded(50))]

        #[test]
        fn eigenvectors_rebuild_the_matrix(cells in prop::collection::vec(-3..4, 36)) {
            let cell = |i: usize, j: usize| f64::from(cells[i.min(j) * 6 + i.max(j)]);
            let (values, vectors) = symmetric_eigen(Table::from_fn(6, 6, cell).unwrap()).unwrap();
            prop_assert!(values.is_sorted_by(|a, b| a >= b));
            for (i, j) in (0..36).map(|at| (at / 6, at % 6)) {
                let rebuilt: f64 = (0..6).map(|k| vectors[i][k] * values[k] * vectors[j][k]).sum();
                prop_assert!((rebuilt - cell(i, j)).abs() < 1e-12);
            }
        }
    }

    #[test]
    fn a_dependent_column_becomes_zeros() {
        let vectors = Table::new(vec![2.0, 4.0, 1.0, 0.0, 0.0, 3.0], 3).unwrap();
        assert_eq!(orthonormalise(&vectors).unwrap().values(), [1.0, 0.0, 0.0, 0.0, 0.0, 1.0]);
    }
}
