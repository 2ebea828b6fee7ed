//! Splits a layer that has joined two blocks.

use super::trial::Trial;
use crate::matrix::Axis;
use crate::overlap::model::layer::{Layer, mean};
use crate::overlap::refit::members::MIN_MEMBERS;
use crate::overlap::tuning::TUNING;

/// Cuts each side of a layer in two, where its coefficients fall in two groups.
pub(super) fn trial(layer: &Layer) -> Option<Trial> {
    let (mut priority, mut rectangles) = (0.0, Vec::new());
    for axis in Axis::BOTH {
        let side = &layer.sides[axis];
        let cuts = [&side.shifts, &side.slopes].map(|values| (widest_cut(values), values));
        let ((share, top), values) = cuts.into_iter().max_by(|a, b| a.0.0.total_cmp(&b.0.0))?;
        for is_high in [false, true].into_iter().filter(|_| share > TUNING.two_groups) {
            let mut rectangle = layer.rectangle();
            let half =
                side.members.iter().zip(values).filter(|(_, value)| (**value > top) == is_high);
            rectangle[axis] = half.map(|(&member, _)| member).collect();
            rectangles.push(rectangle);
            priority = f64::max(priority, f64::from(share));
        }
    }
    (!rectangles.is_empty()).then(|| Trial { priority, old: vec![layer.clone()], rectangles })
}

/// The share of the variance of `values` that the best two groups explain, and the lower's top.
fn widest_cut(values: &[f32]) -> (f32, f32) {
    let centre = mean(values);
    let mut sorted = values.to_vec();
    sorted.sort_unstable_by(f32::total_cmp);
    let squares: f32 = sorted.iter().map(|value| (value - centre).powi(2)).sum();
    let (n, mut sum, mut best) = (sorted.len(), 0.0, (0.0, 0.0));
    for (count, pair) in (1..).zip(sorted.windows(2)) {
        sum += pair[0] - centre;
        let share = sum * sum * n as f32 / (count * (n - count)) as f32 / squares;
        if count.min(n - count) >= MIN_MEMBERS && pair[0] < pair[1] && share > best.0 {
            best = (share, pair[0]);
        }
    }
    best
}
