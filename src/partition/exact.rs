//! The best partition of all, by dynamic programming over sets.

use rayon::prelude::*;

use super::scores::Score;
use super::subset::{Subset, Views, subsets};
use crate::runtime::{Control, Result};

/// What a lone feature costs if there was no time to fit it.
const UNSCORED: f64 = 1e12;

/// It scores 2^D sets, and then takes 3^D steps.
pub(super) fn search_all(
    n_features: usize,
    score: &impl Score,
    control: &Control,
) -> Result<Views> {
    let n_subsets = 1usize << n_features;
    let mut scores = vec![0.0; n_subsets];
    // Small sets come first, so that a search which runs out of time has whole partitions to offer.
    for size in 1..=n_features as u32 {
        let of_size = scores.par_iter_mut().enumerate().with_max_len(4);
        of_size.filter(|(subset, _)| subset.count_ones() == size).try_for_each(
            |(subset, own)| {
                control.advance(1.0 / n_subsets as f64);
                let found = if score.is_late() {
                    f64::INFINITY
                } else {
                    score.of_subset(subset as Subset)?
                };
                *own = if size == 1 { found.min(UNSCORED) } else { found };
                Result::Ok(())
            },
        )?;
    }

    // For each set: its least criterion, and the view that then holds its first feature.
    let mut best = vec![(0.0, 0); n_subsets];
    for whole in 1..n_subsets {
        control.check()?;
        let first = whole & whole.wrapping_neg();
        let views = subsets((whole ^ first) as Subset).map(|others| others as usize | first);
        let totals = views.map(|view| (scores[view] + best[whole ^ view].0, view));
        best[whole] = totals.min_by(|a, b| a.0.total_cmp(&b.0)).expect("a set is its own subset");
    }
    let (mut views, mut rest) = (Vec::new(), n_subsets - 1);
    while rest != 0 {
        views.push(best[rest].1 as Subset);
        rest ^= best[rest].1;
    }
    Ok(Views::new(views))
}
