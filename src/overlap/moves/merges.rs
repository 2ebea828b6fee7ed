//! Merges the pieces of one block, and mends a pair of layers that is cut along the wrong fibers.

use super::trial::Trial;
use crate::matrix::Axis;
use crate::overlap::model::layer::{Layer, Rectangle, n_shared};
use crate::overlap::refit::members::MIN_MEMBERS;
use crate::overlap::tuning::TUNING;

/// A trial for each pair that shares most of a side, or whose links other layers may be hiding.
pub(super) fn trials(layers: &[Layer]) -> Vec<Trial> {
    let [rows, columns] = Axis::BOTH.map(|axis| -> Vec<Vec<f64>> {
        let shared = |a: &Layer, b: &Layer| n_shared(a.members()[axis], b.members()[axis]) as f64;
        layers.iter().map(|a| layers.iter().map(|b| shared(a, b)).collect()).collect()
    });
    // The share that layers cover of the cells in the rows of `a` and the columns of `b`.
    let covered = |a: usize, b: usize| {
        let cells: f64 = rows[a].iter().zip(&columns[b]).map(|(high, wide)| high * wide).sum();
        (cells / (rows[a][a] * columns[b][b])).min(1.0)
    };
    let of_pair = |(a, b): (usize, usize)| {
        let [high, wide] = [&rows, &columns].map(|side| side[a][b] / side[a][a].min(side[b][b]));
        let hidden = covered(a, b).min(covered(b, a));
        (high.max(wide) > TUNING.shared_side || hidden > TUNING.hidden_share).then(|| Trial {
            priority: (high + wide + hidden) / 3.0,
            old: vec![layers[a].clone(), layers[b].clone()],
            rectangles: cuts(&layers[a], &layers[b]),
        })
    };
    (0..layers.len()).flat_map(|b| (0..b).map(move |a| (a, b))).filter_map(of_pair).collect()
}

/// All the fibers of two layers; each alone; the fibers that they share on one side with all on the
/// other.
fn cuts(a: &Layer, b: &Layer) -> Vec<Rectangle> {
    let either = a.union(b);
    let [rows, columns] = Axis::BOTH.map(|axis| {
        let (a, b) = (a.members()[axis], b.members()[axis]);
        let both = a.iter().copied().filter(|fiber| b.binary_search(fiber).is_ok()).collect();
        [a.to_vec(), b.to_vec(), either[axis].clone(), both]
    });
    let mut all: Vec<Rectangle> = Vec::new();
    for (row, column) in [(2, 2), (0, 0), (1, 1), (2, 3), (3, 2)] {
        let rectangle = [rows[row].clone(), columns[column].clone()];
        if rectangle.iter().all(|side| side.len() >= MIN_MEMBERS) && !all.contains(&rectangle) {
            all.push(rectangle);
        }
    }
    all
}
