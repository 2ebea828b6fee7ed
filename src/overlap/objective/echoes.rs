//! Whether a matrix has echoes: a small share of every trend in cells that belong to no layer.
//!
//! Where it has none, its layers are blocks, and can be fitted exactly, cell by cell.

use crate::kernels::lanes::{WIDTH, lanes};
use crate::matrix::{Axis, Table32, dot};
use crate::numeric::median::median;
use crate::overlap::likelihood::Likelihood;
use crate::overlap::model::low_rank::LowRank;
use crate::overlap::model::view::{Strip, View};
use crate::overlap::tuning::TUNING;
use crate::runtime::Result;
use crate::runtime::memory::collect;

/// The departure is measured on up to this many rows and columns.
const SAMPLE: usize = 256;
/// The median of a normal variable's size, in standard deviations.
const NORMAL_MEDIAN: f32 = 0.6745;

/// How far the low-rank term departs from the background in a typical cell, in units of its own
/// standard error. Blocks leave most cells alone, and so give about 1.
pub(crate) fn departure(low_rank: &LowRank) -> Result<f32> {
    let (svd, matrix) = (&low_rank.svd, &low_rank.matrix);
    let rows = evenly(&collect((0..low_rank.len(Axis::Rows)).map(|_| 1.0))?);
    let columns = evenly(&matrix.working.scale.fullness);
    let weight = |i: usize, j: usize| matrix.weights[0][rows[i]] * matrix.weights[1][columns[j]];
    let mut fitted = Table32::from_fn(rows.len(), columns.len(), |i, j| {
        let (row, column) = (rows[i], columns[j]);
        dot(&low_rank.scores[row], &svd.vectors[1][column]) / matrix.weights[1][column]
    })?;
    // Tukey's median polish: means would smear each block over its fibers.
    for _ in 0..2 * TUNING.n_polishes {
        fitted = Table32::from_fn(fitted.width(), fitted.height(), |i, j| fitted[j][i])?;
        for fiber in fitted.rows_mut() {
            let centre = median(&mut fiber.to_vec());
            fiber.iter_mut().for_each(|value| *value -= centre);
        }
    }
    let total: f32 = low_rank.residual_squares[1].iter().sum();
    let [height, width] =
        Axis::BOTH.map(|axis| matrix.freedom(axis).saturating_sub(svd.rank()).max(1));
    let noise =
        (total / (height as f32 * width as f32)).max(TUNING.finest_background * low_rank.noise);
    let describe = |axis: Axis, fiber: usize| {
        let share = low_rank.residual_squares[axis][fiber] / total.max(f32::MIN_POSITIVE);
        let (vector, variance) = (&svd.vectors[axis][fiber], share * low_rank.len(axis) as f32);
        (variance.max(TUNING.finest_background), dot(vector, vector))
    };
    let mut sizes = Table32::from_fn(rows.len(), columns.len(), |i, j| {
        let (row, column) = (describe(Axis::Rows, rows[i]), describe(Axis::Columns, columns[j]));
        let leverage = row.1 + column.1 - row.1 * column.1;
        let variance = noise * row.0 * column.0 * leverage;
        fitted[i][j].abs() * weight(i, j) / variance.max(f32::MIN_POSITIVE).sqrt()
    })?;
    Ok(median(sizes.values_mut()) / NORMAL_MEDIAN)
}

/// A systematic sample of fibers, each with a probability that follows its share.
fn evenly(shares: &[f32]) -> Vec<usize> {
    let total: f64 = shares.iter().copied().map(f64::from).sum();
    let (step, mut sum, mut fibers) = (total / SAMPLE as f64, 0.0, Vec::new());
    for (fiber, &share) in shares.iter().enumerate() {
        sum += f64::from(share);
        if share > 0.0 && sum >= step {
            fibers.push(fiber);
            sum %= step;
        }
    }
    fibers
}

/// The share of the trends' signal that the blocks of `view` reproduce, beside the most that
/// `max_layers` could.
pub(crate) fn explained(low_rank: &LowRank, view: &View, max_layers: usize) -> Result<f32> {
    let (svd, matrix, frame) = (&low_rank.svd, &low_rank.matrix, view.data.frame);
    let (working, [left, right]) = (matrix.working, &svd.vectors);
    let most: f32 = low_rank.signals.iter().take(max_layers).sum();
    if most == 0.0 {
        return Ok(1.0);
    }
    // For each trend, uᵀ·E·v, where E is what the model expects of the standardised cells.
    let (scale, per_unit) = (working.scale, working.scale.unit.recip());
    let part = |strip: &Strip, rows: &[u32]| {
        let mut products = vec![0.0f64; svd.rank()];
        for rows in rows.chunks(WIDTH) {
            let mut sums = vec![[0.0; WIDTH]; svd.rank()];
            let depths: [f64; WIDTH] = std::array::from_fn(|k| {
                rows.get(k).map_or(1.0, |&row| working.depths[row as usize])
            });
            strip.scan(
                rows,
                #[inline(always)]
                |column, cells| {
                    let (model, weight) = (cells.model(), matrix.weights[1][column]);
                    let mut values =
                        model.map(|value| frame.centre + frame.unit * f64::from(value));
                    if !scale.kind.has_free_noise() {
                        let pairs = values.iter_mut().zip(&depths);
                        pairs.for_each(|(value, &depth)| {
                            *value = scale.kind.working_mean(*value, depth)
                        });
                    }
                    if weight > 0.0 {
                        let mean = scale.means[column];
                        let x = lanes!(|k| ((values[k] - mean) * per_unit) as f32 * weight);
                        for (sum, v) in sums.iter_mut().zip(&right[column]) {
                            *sum = lanes!(|k| sum[k] + x[k] * v);
                        }
                    }
                },
            );
            for (lane, &row) in rows.iter().enumerate() {
                let weight = matrix.weights[0][row as usize];
                for ((product, sum), u) in products.iter_mut().zip(&sums).zip(&left[row as usize]) {
                    *product += f64::from(weight * sum[lane] * u);
                }
            }
        }
        products
    };
    let join = |a: Vec<f64>, b: Vec<f64>| a.iter().zip(b).map(|(a, b)| a + b).collect();
    let products = view.reduce(Axis::Rows, &view.data.all_fibers[Axis::Columns], part, join)?;
    let terms = low_rank.signals.iter().zip(products);
    Ok(terms.map(|(&signal, product)| (product as f32).min(signal)).sum::<f32>() / most)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::overlap::testing::{low_rank, working};
    use crate::testing::normal;

    #[test]
    fn a_trend_in_every_cell_spreads_wider_than_a_block() {
        let is_echoing = |echo: f64| {
            let cell = |i: u32, j: u32, rng: &mut _| {
                let trend = f64::from(i).sin() * f64::from(j).cos();
                normal(rng) + 4.0 * f64::from(i < 15 && j < 20) + echo * trend
            };
            departure(&low_rank(&working([80, 200], cell))).unwrap() > TUNING.plain_echoes
        };
        assert_eq!([0.0, 2.0].map(is_echoing), [false, true]);
    }
}
