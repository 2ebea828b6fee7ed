//! Seeds for groups of samples: clusters of the rows' leading scores, from coarse to fine.

use rand::RngExt;

use crate::matrix::{Axis, Table32};
use crate::numeric::ward::Tree;
use crate::overlap::model::factor::Seed;
use crate::overlap::model::low_rank::LowRank;
use crate::overlap::tuning::TUNING;
use crate::runtime::Result;
use crate::runtime::memory::{collect, zeros};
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
    let (tree, mut seeds) = (Tree::new(leaves, control)?, Vec::new());
    for count in TUNING.row_resolutions.into_iter().filter(|count| 2 * count <= n_rows) {
        for rows in tree.cluster(&points, count, TUNING.n_kmeans_steps, control)? {
            let mut is_member = zeros(n_rows)?;
            rows.iter().for_each(|&row| is_member[row as usize] = true);
            seeds.extend(discriminant(low_rank, is_member)?);
        }
    }
    Ok(seeds)
}

/// Fisher's direction for telling a group from the other rows, with the group redrawn by it.
fn discriminant(low_rank: &LowRank, mut is_member: Vec<bool>) -> Result<Option<Seed>> {
    let (svd, mut seed) = (&low_rank.svd, None);
    for _ in 0..TUNING.n_discriminant_steps {
        let weights = is_member.iter().zip(&low_rank.matrix.weights[0]);
        let mut direction = svd.vectors[0].weighted_sum(weights.map(|(&is, w)| f32::from(is) * w));
        for (at, (x, value)) in direction.iter_mut().zip(&svd.values).enumerate() {
            *x = if at < low_rank.n_leading { *x / value } else { 0.0 };
        }
        let activities = low_rank.scores.times(&direction)?;
        let mut groups = [(0.0, 0.0); 2];
        for (&activity, &is) in activities.iter().zip(&is_member) {
            let (sum, count) = &mut groups[usize::from(is)];
            (*sum, *count) = (*sum + f64::from(activity), *count + 1.0);
        }
        if groups.iter().any(|group| group.1 == 0.0) {
            return Ok(None);
        }
        let threshold = groups.iter().map(|(sum, count)| 0.5 * sum / count).sum::<f64>() as f32;
        is_member = collect(activities.iter().map(|&activity| activity > threshold))?;
        seed =
            Some(Seed { direction, threshold: Some(threshold), weights: None, is_partial: false });
    }
    Ok(seed)
}
