//! Where the background of counts or bits starts from.

use crate::kernels::lanes::WIDTH;
use crate::matrix::Axis;
use crate::numeric::median::median;
use crate::overlap::likelihood::{Kind, Likelihood};
use crate::overlap::model::data::Data;
use crate::overlap::tuning::TUNING;
use crate::runtime::Result;
use crate::runtime::memory::{collect, zeros};

/// The level of the mean cell, and for each column half the logarithm of its dispersion.
///
/// Dispersions are by moments, about the product of the margins, and at least the median column's.
/// They stay fixed, so that no layer can earn its price by mending them.
pub(crate) fn level_and_dispersions(data: &Data) -> Result<(f32, Vec<f32>)> {
    let ([n_rows, n_columns], kind) = (data.shape(), data.frame.kind);
    let (mut depths, mut n_known) = (zeros::<f64>(n_rows)?, 0);
    for column in 0..n_columns {
        visit(data, column, |row, x, _| (depths[row], n_known) = (depths[row] + x, n_known + 1))?;
    }
    let mean = depths.iter().sum::<f64>() / n_known.max(1) as f64;
    let level = kind.link(kind.to_working(mean), n_known.max(1)) as f32;
    let mut dispersions = zeros::<f64>(n_columns)?;
    if !matches!(kind, Kind::Counts(_)) {
        return Ok((level, zeros(n_columns)?));
    }
    for (column, dispersion) in dispersions.iter_mut().enumerate() {
        let [mut total, mut exposure, mut squares, mut cross, mut exposures] = [0.0; 5];
        visit(data, column, |row, x, covariates| {
            let share = depths[row] * covariates.exp();
            (total, exposure) = (total + x, exposure + share);
            (squares, cross, exposures) =
                (squares + x * x, cross + x * share, exposures + share * share);
        })?;
        let rate = total / exposure.max(f64::MIN_POSITIVE);
        let expected = (rate * rate * exposures).max(f64::MIN_POSITIVE);
        *dispersion = (squares - 2.0 * rate * cross + expected - total) / expected;
        *dispersion *= f64::from(total > 0.0);
    }
    let mut sorted = collect(dispersions.iter().copied())?;
    let usual = median(&mut sorted);
    let least = usual.max(TUNING.least_dispersion);
    Ok((level, collect(dispersions.iter().map(|own| 0.5 * own.max(least).ln() as f32))?))
}

/// Shows `see` each known cell of a `column`, between its row and what the covariates add to it.
fn visit(data: &Data, column: usize, mut see: impl FnMut(usize, f64, f64)) -> Result<()> {
    for rows in data.all_fibers[Axis::Rows].chunks(WIDTH) {
        let cells = data.planes.read(Axis::Columns, column, rows);
        let added = data.covariates.as_ref().map(|planes| planes.read(Axis::Columns, column, rows));
        for ((&row, x), added) in rows.iter().zip(cells).zip(added.unwrap_or([0.0; WIDTH])) {
            if !x.is_nan() {
                see(row as usize, f64::from(x), f64::from(added));
            }
        }
    }
    data.control.check()
}
