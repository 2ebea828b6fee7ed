//! Finds a factor's members: the rows whose activities stand apart, and the columns whose weights
//! do.

use rayon::prelude::*;

use crate::matrix::{Axis, Table32, dot, normalise, product};
use crate::numeric::cut::{balance, best_cut, moments};
use crate::numeric::median::median;
use crate::numeric::svd::Operator;
use crate::overlap::model::factor::{Factor, Seed};
use crate::overlap::model::low_rank::LowRank;
use crate::overlap::objective::factors::{cut_prices, rows_stand_apart, split_saving};
use crate::overlap::tuning::TUNING;
use crate::runtime::Result;
use crate::runtime::memory::{collect, zeros};

/// Seeds share a product with the matrix this many at a time.
const BATCH: usize = 64;

/// The factors of those `seeds` that have members. A trend without any is background.
pub(crate) fn grow(low_rank: &LowRank, mut seeds: Vec<Seed>) -> Result<Vec<Factor>> {
    let (matrix, mut factors) = (&low_rank.matrix, Vec::new());
    let (control, prices) = (matrix.working.control, cut_prices(low_rank.len(Axis::Rows))?);
    while !seeds.is_empty() && (factors.is_empty() || !control.is_late()) {
        let batch: Vec<Seed> = seeds.drain(..seeds.len().min(BATCH)).collect();
        let directions =
            Table32::from_fn(batch.len(), low_rank.rank(), |i, k| batch[i].direction[k]);
        let activities = product(directions?.view(), low_rank.scores.view().transpose(), control)?;
        let batch = batch.into_par_iter().enumerate();
        let batch = batch.map(|(at, seed)| with_rows(low_rank, seed, &activities[at], &prices));
        let batch: Vec<_> = batch.filter_map(Result::transpose).collect::<Result<_>>()?;
        drop(activities);
        let contrasts: Vec<&[f32]> = batch.iter().map(|(factor, _)| &factor.contrast[..]).collect();
        let contrasts = Table32::from_columns(low_rank.len(Axis::Rows), &contrasts)?;
        let differences = matrix.times(Axis::Columns, &contrasts)?;
        let grown = batch.into_par_iter().enumerate().map(|(at, (factor, seed))| {
            let per_error = low_rank.noise.sqrt().recip();
            let differences = collect(differences.rows().map(|row| row[at] * per_error))?;
            with_columns(low_rank, factor, seed, differences)
        });
        factors.extend(grown.filter_map(Result::transpose).collect::<Result<Vec<_>>>()?);
    }
    Ok(factors)
}

/// A factor that has its rows, which are the minority, and no columns yet.
fn with_rows(
    low_rank: &LowRank,
    mut seed: Seed,
    activities: &[f32],
    prices: &[f64],
) -> Result<Option<(Factor, Seed)>> {
    let matrix = &low_rank.matrix;
    matrix.working.control.check()?;
    let threshold = seed.threshold.map_or_else(|| best_threshold(activities, prices), Ok)?;
    let rows = above(activities, threshold)?;
    let (n_rows, n_members) = (activities.len(), rows.len());
    let mut contrast = Table32::zeros(n_rows, 1)?;
    rows.iter().for_each(|&row| contrast[row as usize][0] = matrix.weights[0][row as usize]);
    let whole = dot(contrast.values(), contrast.values());
    contrast.project_out(&matrix.bases[0], matrix.working.control)?;
    let mut contrast = contrast.column(0)?;
    // Rows that are nobody, everybody or one level of a covariate make no contrast.
    if dot(&contrast, &contrast) <= TUNING.finest_background * whole {
        return Ok(None);
    }
    normalise(&mut contrast);
    let (mean, squares) = moments(activities);
    let excess: f64 = rows.iter().map(|&row| f64::from(activities[row as usize]) - mean).sum();
    let mut factor = Factor {
        direction: std::mem::take(&mut seed.direction),
        separation: excess * excess / (balance(n_members, n_rows) * squares).max(f64::MIN_POSITIVE),
        activities: collect(activities.iter().copied())?,
        threshold,
        members: [rows, Vec::new()],
        contrast,
        differences: Vec::new(),
        weights: Vec::new(),
        least_weight: 0.0,
        specificity: 0.0,
    };
    if 2 * n_members > n_rows {
        reverse(&mut factor)?;
        seed.weights.iter_mut().flatten().for_each(|weight| *weight = -*weight);
    }
    Ok(Some((factor, seed)))
}

fn with_columns(
    low_rank: &LowRank,
    mut factor: Factor,
    seed: Seed,
    differences: Vec<f32>,
) -> Result<Option<Factor>> {
    let mut weights = seed.weights.map_or_else(|| collect(differences.iter().copied()), Ok)?;
    let tops = [1.0, -1.0].map(|sign| mean_of_top(&weights, sign));
    let top = tops[0].max(tops[1]);
    let mut sizes = collect(weights.iter().map(|weight| weight.abs()))?;
    let outlying = TUNING.outlying_weight * median(&mut sizes);
    let n_rows = low_rank.len(Axis::Rows);
    if top < outlying && !rows_stand_apart(factor.separation, factor.members[0].len(), n_rows) {
        return Ok(None);
    }
    let [least, most] = TUNING.member_shares.map(|share| share * top);
    let bar = outlying.min(most).max(least);
    // The weaker sign's bar is higher by as much as it is weaker, or a module would gain a fringe.
    let [up, down] = tops.map(|own| bar * top / own.max(f32::MIN_POSITIVE));
    let is_member = |(weight, difference): (f32, f32)| {
        (weight > up || -weight > down) && weight.signum() * difference > TUNING.least_difference
    };
    let pairs = |column: u32| (weights[column as usize], differences[column as usize]);
    let columns: Vec<u32> = (0..weights.len() as u32).filter(|&j| is_member(pairs(j))).collect();
    if columns.len() < 2 {
        return Ok(None);
    }
    let [own, of_data]: [Vec<f32>; 2] =
        columns.iter().map(|&j| pairs(j)).unzip::<_, _, Vec<_>, Vec<_>>().into();
    let share = f64::from(dot(&own, &own) / dot(&weights, &weights));
    factor.specificity = if seed.is_partial { TUNING.partial_specificity * share } else { share };
    let scale = dot(&own, &of_data) / dot(&own, &own);
    weights.iter_mut().for_each(|weight| *weight *= scale);
    (factor.weights, factor.least_weight) = (weights, bar * scale);
    (factor.members[1], factor.differences) = (columns, of_data);
    // Of two groups of about one size, the factor is on in the one where its columns are up.
    if tops[1] > tops[0] && factor.members[0].len() as f32 > TUNING.even_share * n_rows as f32 {
        reverse(&mut factor)?;
    }
    Ok(Some(factor))
}

/// Makes the other rows the members.
fn reverse(factor: &mut Factor) -> Result<()> {
    let Factor { direction, activities, contrast, differences, weights, .. } = factor;
    for values in [direction, activities, contrast, differences, weights] {
        values.iter_mut().for_each(|value| *value = -*value);
    }
    factor.threshold = (-factor.threshold).next_down();
    factor.members[0] = above(&factor.activities, factor.threshold)?;
    Ok(())
}

fn above(activities: &[f32], threshold: f32) -> Result<Vec<u32>> {
    let count = activities.iter().filter(|&&activity| activity > threshold).count();
    let (mut rows, mut len) = (zeros(count + 1)?, 0);
    for (row, &activity) in (0..).zip(activities) {
        rows[len] = row;
        len += usize::from(activity > threshold);
    }
    rows.pop();
    Ok(rows)
}

/// The threshold between the two groups that describe the `activities` best.
fn best_threshold(activities: &[f32], prices: &[f64]) -> Result<f32> {
    let (n_rows, squares) = (activities.len(), moments(activities).1.max(f64::MIN_POSITIVE));
    let mut sorted = collect(activities.iter().copied())?;
    sorted.sort_unstable_by(|a, b| b.total_cmp(a));
    let saving = |size: usize, between| split_saving(between / squares, n_rows) - prices[size];
    let cut = best_cut(&sorted, 1, saving);
    Ok(cut.map_or(f32::INFINITY, |(size, _)| sorted[size - 1].midpoint(sorted[size])))
}

/// The mean of the few largest `weights` of one `sign`.
fn mean_of_top(weights: &[f32], sign: f32) -> f32 {
    let mut top = [0.0f32; TUNING.n_top_weights];
    for weight in weights.iter().map(|weight| sign * weight) {
        if weight > top[0] {
            top[0] = weight;
            top.sort_unstable_by(f32::total_cmp);
        }
    }
    top.iter().sum::<f32>() / top.len() as f32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cut_takes_a_few_strong_rows_out_of_a_graded_crowd() {
        let mut activities: Vec<f32> = (0..200).map(|at| at as f32 / 100.0 - 1.0).collect();
        activities.extend([4.0, 4.5, 5.0]);
        assert_eq!(
            above(&activities, best_threshold(&activities, &cut_prices(203).unwrap()).unwrap())
                .unwrap(),
            [200, 201, 202]
        );
    }

    #[test]
    fn equal_activities_have_no_members() {
        assert_eq!(above(&[1.0; 9], best_threshold(&[1.0; 9], &[0.0; 9]).unwrap()).unwrap(), []);
    }
}
