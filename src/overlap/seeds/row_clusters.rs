//! Seeds for groups of samples: clusters of the rows' leading scores, from coarse to fine.

use rand::RngExt;
use rayon::prelude::*;

use crate::matrix::{Axis, Table32, product};
use crate::numeric::ward::Tree;
use crate::overlap::model::factor::Seed;
use crate::overlap::model::low_rank::LowRank;
use crate::overlap::tuning::TUNING;
use crate::runtime::Result;
use crate::runtime::memory::collect;
use crate::runtime::rng::Rng;

pub(crate) fn seeds(low_rank: &LowRank, rng: &mut Rng) -> Result<Vec<Seed>> {
    let (n_rows, control) = (low_rank.len(Axis::Rows), low_rank.matrix.working.control);
    let mut points = low_rank.scores.scaled_columns(&vec![1.0; low_rank.n_leading])?;
    points.normalise_rows();
    // One row from each of as many equal runs as there are leaves.
    let n_leaves = n_rows.min(TUNING.n_leaves);
    let start = |run: usize| run * n_rows / n_leaves;
    let drawn = collect((0..n_leaves).map(|run| rng.random_range(start(run)..start(run + 1))))?;
    let leaves = Table32::from_fn(drawn.len(), points.width(), |i, k| points[drawn[i]][k])?;
    let tree = Tree::new(leaves, control)?;
    let of_resolution = |count: usize| -> Result<Vec<Seed>> {
        if 2 * count > n_rows {
            return Ok(Vec::new());
        }
        discriminants(low_rank, &tree.cluster(&points, count, TUNING.n_kmeans_steps, control)?)
    };
    let seeds = TUNING.row_resolutions.into_par_iter().map(of_resolution);
    Ok(seeds.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
}

/// Fisher's directions for telling each group from the other rows, with the groups redrawn by them.
fn discriminants(low_rank: &LowRank, groups: &[Vec<u32>]) -> Result<Vec<Seed>> {
    let (svd, matrix, n_leading) = (&low_rank.svd, &low_rank.matrix, low_rank.n_leading);
    let (control, weights) = (matrix.working.control, &matrix.weights[0]);
    let [vectors, scores] =
        [&svd.vectors[0], &low_rank.scores].map(|table| table.view().subcols(0, n_leading));
    // A member has its row's weight, which is positive, and any other row 0.
    let mut members = Table32::zeros(groups.len(), weights.len())?;
    for (own, rows) in members.rows_mut().zip(groups) {
        rows.iter().for_each(|&row| own[row as usize] = weights[row as usize]);
    }
    let mut seeds = Vec::new();
    for _ in 0..TUNING.n_discriminant_steps {
        let mut directions = product(members.view(), vectors, control)?;
        for direction in directions.rows_mut() {
            direction.iter_mut().zip(&svd.values).for_each(|(x, value)| *x /= value);
        }
        let activities = product(directions.view(), scores.transpose(), control)?;
        seeds.clear();
        for (at, own) in members.rows_mut().enumerate() {
            let threshold = midway(&activities[at], own);
            for ((member, &activity), &weight) in own.iter_mut().zip(&activities[at]).zip(weights) {
                *member =
                    if threshold.is_some_and(|least| activity > least) { weight } else { 0.0 };
            }
            let mut direction = directions[at].to_vec();
            direction.resize(svd.rank(), 0.0);
            seeds.extend(threshold.map(|_| Seed {
                direction,
                threshold,
                weights: None,
                is_partial: false,
            }));
        }
    }
    Ok(seeds)
}

/// Halfway between the mean activity of the `members` and that of the others, if there are both.
fn midway(activities: &[f32], members: &[f32]) -> Option<f32> {
    let [mut total, mut of_members, mut n_members] = [0.0; 3];
    for (&activity, &member) in activities.iter().zip(members) {
        let is_member = f64::from(member > 0.0);
        total += f64::from(activity);
        of_members += is_member * f64::from(activity);
        n_members += is_member;
    }
    let n_others = activities.len() as f64 - n_members;
    let means = [of_members / n_members, (total - of_members) / n_others];
    (n_members > 0.0 && n_others > 0.0).then_some(means[0].midpoint(means[1]) as f32)
}
