//! How strongly each row and column belongs to its bicluster.

use super::ranking::Biclusters;
use crate::matrix::BinaryMatrix;
use crate::runtime::memory::zeros;
use crate::runtime::{Control, Error, Result};

/// The mean weight of each member's cells within its bicluster: for the ones of `biclusters.rows`
/// in turn, and for those of `biclusters.columns`.
///
/// `weights` has a value for each one of `matrix`, row by row. A zero weighs nothing.
pub fn member_strengths(
    matrix: &BinaryMatrix,
    weights: &[f64],
    biclusters: &Biclusters,
    control: &Control,
) -> Result<(Vec<f64>, Vec<f64>)> {
    if weights.len() != matrix.n_ones() {
        return Err(Error::Invalid("there must be a weight for each one of the matrix".into()));
    }
    let mut of_rows = zeros::<f64>(biclusters.rows.n_ones())?;
    let mut of_columns = zeros::<f64>(biclusters.columns.n_ones())?;
    for (bicluster, (rows, items)) in
        biclusters.rows.rows().zip(biclusters.columns.rows()).enumerate()
    {
        let of_items = &mut of_columns[biclusters.columns.span(bicluster)];
        for (&row, of_row) in rows.iter().zip(&mut of_rows[biclusters.rows.span(bicluster)]) {
            control.check()?;
            let (ones, weights) = (matrix.row(row as usize), &weights[matrix.span(row as usize)]);
            let mut at = 0;
            for (item, of_item) in items.iter().zip(&mut *of_items) {
                at += ones[at..].partition_point(|one| one < item);
                let weight = if ones.get(at) == Some(item) { weights[at] } else { 0.0 };
                *of_row += weight;
                *of_item += weight;
            }
            *of_row /= items.len() as f64;
        }
        of_items.iter_mut().for_each(|sum| *sum /= rows.len() as f64);
    }
    Ok((of_rows, of_columns))
}
