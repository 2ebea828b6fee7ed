//! Fits the low-rank term, and the weights that make the noise about it even.

use crate::matrix::{Axis, Table, Table32};
use crate::numeric::median::median;
use crate::numeric::svd::{Operator, Svd};
use crate::overlap::model::low_rank::LowRank;
use crate::overlap::model::standardised::Standardised;
use crate::overlap::model::working::Working;
use crate::overlap::objective::rank::{Spectrum, judge};
use crate::overlap::tuning::TUNING;
use crate::runtime::Result;
use crate::runtime::memory::collect;
use crate::runtime::rng::Rng;

/// The trends are first looked for among this many, which is one chunk of a sparse product.
const FIRST_WIDTH: usize = 32;
/// A matrix with a side this short is decomposed exactly, so that no seed matters.
const SHORT_SIDE: usize = 256;

pub(crate) fn fit<'a>(working: &'a Working, design: &Table, rng: &mut Rng) -> Result<LowRank<'a>> {
    let [n_rows, n_columns] = working.shape();
    let [even, ones] = [n_rows, n_columns].map(|len| collect((0..len).map(|_| 1.0)));
    let (even, control) = (even?, working.control);
    let [_, raw] = working.products.squares([&even, &ones?], control)?;
    let variances = collect(raw.iter().enumerate().map(|(j, square)| {
        let mean = (working.scale.means[j] - working.scale.centre(j)) / working.scale.unit;
        (square / n_rows as f64 - mean * mean).max(0.0) as f32
    }))?;
    let least = TUNING.finest_background.powi(2) * usual(&variances, &working.scale.fullness)?;
    let column_weights = |variances: &[f32]| {
        let floor = TUNING.variance_floors[1] * usual(variances, &working.scale.fullness)? + least;
        let weight = |(variance, &fullness): (&f32, &f32)| match fullness > 0.0 {
            true => (variance + floor).max(f32::MIN_POSITIVE).sqrt().recip(),
            false => 0.0,
        };
        collect(variances.iter().zip(&working.scale.fullness).map(weight))
    };

    // A fiber's whole variance includes its signal. So a first fit only serves to find its noise.
    let matrix = Standardised::new(working, design, [even, column_weights(&variances)?])?;
    let squares = matrix.squares()?;
    let (svd, spectrum) = decompose(&matrix, &squares, None, rng)?;
    if control.is_late() {
        return complete(matrix, squares, svd, spectrum);
    }
    let rank = spectrum.rank.min(n_rows / TUNING.fibers_per_trend);
    let [mut rows, mut columns] = residual_squares(&svd, rank, &squares)?;
    for (square, weight) in columns.iter_mut().zip(&matrix.weights[1]).filter(|(_, w)| **w > 0.0) {
        *square /= weight * weight * n_rows as f32;
    }
    let mean_square = squares[0].iter().sum::<f32>() / n_rows as f32;
    let usual_row = median(&mut collect(rows.iter().copied())?)
        .max(TUNING.finest_background * mean_square)
        .max(f32::MIN_POSITIVE);
    rows.iter_mut().for_each(|x| *x = (*x / usual_row + TUNING.variance_floors[0]).sqrt().recip());

    let matrix = Standardised::new(working, design, [rows, column_weights(&columns)?])?;
    let squares = matrix.squares()?;
    let (svd, spectrum) = decompose(&matrix, &squares, Some((svd, spectrum.rank)), rng)?;
    complete(matrix, squares, svd, spectrum)
}

/// Keeps the trends, and measures the noise that they leave.
fn complete<'a>(
    matrix: Standardised<'a>,
    squares: [Vec<f32>; 2],
    svd: Svd<f32>,
    Spectrum { rank, signals, is_cut_short, .. }: Spectrum,
) -> Result<LowRank<'a>> {
    let ([n_rows, n_columns], svd) = (matrix.shape(), svd.truncated(rank)?);
    // The longer side's vectors are the image of the others already.
    let mut scores = match n_rows > n_columns {
        true => svd.vectors[0].scaled_columns(&svd.values)?,
        false => matrix.times(Axis::Rows, &svd.vectors[1])?,
    };
    scores.divide_rows(&matrix.weights[0]);

    let residual_squares = residual_squares(&svd, rank, &squares)?;
    let [total, left] = [&squares, &residual_squares].map(|squares| sum(&squares[1]));
    let [height, width] = Axis::BOTH.map(|axis| matrix.freedom(axis).max(rank + 1) as f64);
    let edge = (total / (height * width)).sqrt() * (height.sqrt() + width.sqrt());
    let n_strong = svd.values.iter().filter(|&&value| f64::from(value) > edge).count();
    // Columns still differ in their noise, and chance differences come from the noisier ones.
    let weighted = residual_squares[1].iter().map(|&x| f64::from(x).powi(2)).sum::<f64>();
    let left = width * weighted / left.max(f64::MIN_POSITIVE);
    let noise = (left / ((height - rank as f64) * (width - rank as f64)))
        .max(f64::from(TUNING.finest_background.powi(2)) * total / (height * width));
    Ok(LowRank {
        n_leading: ((TUNING.leading_share * n_strong as f32) as usize).max(2).min(rank),
        noise: (noise as f32).max(f32::MIN_POSITIVE),
        matrix,
        svd,
        signals,
        scores,
        squares,
        residual_squares,
        is_cut_short,
    })
}

/// Widens the decomposition until its last triplets are noise. An `earlier` one comes with its
/// number of trends.
fn decompose(
    matrix: &Standardised,
    squares: &[Vec<f32>; 2],
    earlier: Option<(Svd<f32>, usize)>,
    rng: &mut Rng,
) -> Result<(Svd<f32>, Spectrum)> {
    let (control, [n_rows, n_columns]) = (matrix.working.control, matrix.shape());
    let freedom = Axis::BOTH.map(|axis| matrix.freedom(axis));
    let limit = TUNING.most_trends[usize::from(matrix.working.scale.is_sparse)];
    // Where the limit cuts through a crowd of like trends, no iteration would single out the last.
    let is_final = earlier.as_ref().is_some_and(|&(_, rank)| rank < limit);
    let earlier = earlier.map(|(svd, _)| svd);
    let n_iterations = TUNING.n_power_iterations[usize::from(is_final)];
    let mut leading = |width: usize, earlier: Option<&Svd<f32>>| {
        // Iterating on half of the whole space costs more than the exact answer.
        let is_exact = n_rows.min(n_columns) <= (2 * width).max(SHORT_SIDE);
        Svd::new(
            matrix,
            if is_exact { usize::MAX } else { width },
            earlier,
            n_iterations,
            rng,
            control,
        )
    };
    let mut svd = leading(earlier.as_ref().map_or(FIRST_WIDTH, Svd::rank), earlier.as_ref())?;
    drop(earlier);
    let widest = ((limit + 1) as f32 / TUNING.used_width) as usize + 1;
    loop {
        let spectrum = judge(&svd, squares, freedom, limit, control)?;
        let has_room = (spectrum.rank as f32) < TUNING.used_width * svd.rank() as f32;
        if has_room || svd.rank() >= n_rows.min(n_columns) {
            return Ok((svd, spectrum));
        }
        // Where even the last triplet is far above the noise, many more are to come.
        let growth = if spectrum.ends_strong { 4 } else { 2 };
        let width = (growth * svd.rank()).min(widest).next_multiple_of(FIRST_WIDTH);
        match control.until_late(|| leading(width, Some(&svd)))? {
            Some(wider) => svd = wider,
            None => return Ok((svd, spectrum)),
        }
    }
}

/// What the first `rank` triplets leave of the fibers' `squares`.
fn residual_squares(svd: &Svd<f32>, rank: usize, squares: &[Vec<f32>; 2]) -> Result<[Vec<f32>; 2]> {
    let of_axis = |axis: Axis| {
        let left = Table32::par_from_fn(squares[axis].len(), 1, |fiber, _| {
            let terms = svd.vectors[axis][fiber].iter().zip(&svd.values[..rank]);
            (squares[axis][fiber] - terms.map(|(x, value)| (x * value).powi(2)).sum::<f32>())
                .max(0.0)
        });
        left.map(Table32::into_values)
    };
    Ok([of_axis(Axis::Rows)?, of_axis(Axis::Columns)?])
}

/// The variance of the column that holds a usual non-zero cell: a median, weighted by `fullness`.
fn usual(variances: &[f32], fullness: &[f32]) -> Result<f32> {
    let mut columns = collect(variances.iter().zip(fullness))?;
    columns.sort_unstable_by(|a, b| a.0.total_cmp(b.0));
    let mut rest = 0.5 * sum(fullness);
    let middle = columns.iter().find(|(_, share)| {
        rest -= f64::from(**share);
        rest < 0.0
    });
    Ok(middle.map_or(1.0, |(variance, _)| **variance))
}

fn sum(values: &[f32]) -> f64 {
    values.iter().copied().map(f64::from).sum()
}

#[cfg(test)]
mod tests {
    use crate::overlap::testing::{low_rank, working};
    use crate::testing::normal;

    #[test]
    fn uneven_noise_on_offsets_has_no_trend() {
        let cell = |i, j, rng: &mut _| f64::from(i + j) + f64::from(1 + j % 5) * normal(rng);
        assert_eq!(low_rank(&working([60, 200], cell)).rank(), 0);
    }

    #[test]
    fn each_block_is_a_trend() {
        let cell = |i, j, rng: &mut _| normal(rng) + 3.0 * f64::from(i < 30 && i / 10 == j / 20);
        assert_eq!(low_rank(&working([60, 200], cell)).rank(), 3);
    }
}
