//! Seeds from clusters of the columns. Few samples give few trends, and then there are more
//! modules than any rotation has factors.

use crate::matrix::{Table32, dot};
use crate::numeric::ward::Tree;
use crate::overlap::model::factor::Seed;
use crate::overlap::model::low_rank::LowRank;
use crate::overlap::tuning::TUNING;
use crate::runtime::Result;
use crate::runtime::memory::{collect, zeros};

pub(crate) fn seeds(low_rank: &LowRank) -> Result<Vec<Seed>> {
    let (svd, control) = (&low_rank.svd, low_rank.matrix.working.control);
    let mut points = svd.vectors[1].scaled_columns(&svd.values)?;
    let lengths = collect(points.rows().map(|point| dot(point, point).sqrt()))?;
    points.normalise_rows();
    // The tree is grown on the columns with the most signal.
    let mut strongest = collect(0..lengths.len())?;
    strongest.sort_by(|&a, &b| lengths[b].total_cmp(&lengths[a]));
    strongest.truncate(TUNING.n_leaves);
    let leaves = Table32::from_fn(strongest.len(), svd.rank(), |i, k| points[strongest[i]][k])?;
    let count = TUNING.column_resolution.min(lengths.len() / 2);
    let clusters =
        Tree::new(leaves, control)?.cluster(&points, count, TUNING.n_kmeans_steps, control)?;
    let seed = |columns: Vec<u32>| {
        let mut weights = zeros(lengths.len())?;
        columns.iter().for_each(|&column| weights[column as usize] = 1.0);
        let centre = points.weighted_sum(weights.iter().copied());
        let direction = svd.vectors[1].weighted_sum(weights.iter().copied());
        for column in columns.into_iter().map(|column| column as usize) {
            weights[column] = lengths[column] * dot(&points[column], &centre);
        }
        Ok(Seed { direction, threshold: None, weights: Some(weights), is_partial: false })
    };
    clusters.into_iter().map(seed).collect()
}
