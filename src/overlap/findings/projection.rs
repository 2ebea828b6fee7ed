//! The activities of rows that were not fitted.

use crate::kernels::combine;
use crate::matrix::{Axis, Cells, Table, update_rows};
use crate::overlap::likelihood::Kind;
use crate::overlap::model::scale::read_working;
use crate::runtime::parallel::grain;
use crate::runtime::{Control, Result};

/// The rows of `cells` on the working scale, less the columns' `means`, times a `projection`. A
/// missing cell counts as the mean. No row's answer depends on the other rows.
pub fn project(
    cells: Cells,
    kind: Kind,
    means: &[f64],
    projection: &Table,
    control: &Control,
) -> Result<Table> {
    let (n_rows, width) = (cells.len(Axis::Rows), projection.width());
    let start = projection.weighted_sum(means.iter().map(|mean| -mean));
    let mut table = Table::zeros(n_rows, width)?;
    update_rows(&mut table, grain(width * cells.n_stored() / n_rows), control, |rows, sums| {
        read_working(cells, kind, rows.clone(), control, |row, columns, values| {
            let sums = &mut sums[(row - rows.start) * width..][..width];
            sums.copy_from_slice(&start);
            let terms = columns.iter().zip(values).map(|(&column, &value)| {
                (column as usize, if value.is_nan() { means[column as usize] } else { value })
            });
            cells.simd.enter(
                #[inline(always)]
                || combine(terms, projection.values(), sums),
            );
            Ok(())
        })
    })?;
    Ok(table)
}
