//! Where new layers start from.

pub(super) mod coherent;
pub(super) mod fragments;
pub(super) mod sketch;
pub(super) mod submatrices;
pub(super) mod tied;

use super::TUNING;
use super::model::layer::{Rectangle, jaccard};

/// The best few of some scored rectangles, no two with a Jaccard index above `most_alike`.
fn best_unlike(mut found: Vec<(f64, Rectangle)>, most_alike: f64) -> Vec<Rectangle> {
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
