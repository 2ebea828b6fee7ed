//! Thins out seeds that would grow into the same layer.

use crate::numeric::distinct::keep_distinct;
use crate::overlap::model::layer::{Rectangle, jaccard};
use crate::overlap::tuning::TUNING;

/// The best few of some scored rectangles, no two with a Jaccard index above `most_alike`.
pub(super) fn best_unlike(mut found: Vec<(f64, Rectangle)>, most_alike: f64) -> Vec<Rectangle> {
    found.sort_by(|a, b| b.0.total_cmp(&a.0));
    let ranked = found.into_iter().map(|(_, rectangle)| rectangle);
    keep_distinct(ranked, TUNING.n_seeds, |a, b| {
        jaccard([&a[0], &a[1]], [&b[0], &b[1]]) > most_alike
    })
}
