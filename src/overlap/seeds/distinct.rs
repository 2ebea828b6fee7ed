//! Thins out seeds that would grow into the same layer.

use crate::overlap::model::layer::{Rectangle, jaccard};
use crate::overlap::tuning::TUNING;

/// The best few of some scored rectangles, no two with a Jaccard index above `most_alike`.
pub(super) fn best_unlike(mut found: Vec<(f64, Rectangle)>, most_alike: f64) -> Vec<Rectangle> {
    found.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut kept: Vec<Rectangle> = Vec::new();
    for (_, [rows, columns]) in found {
        let is_like =
            |other: &Rectangle| jaccard([&rows, &columns], [&other[0], &other[1]]) > most_alike;
        if kept.len() < TUNING.n_seeds && !kept.iter().any(is_like) {
            kept.push([rows, columns]);
        }
    }
    kept
}
