//! Splits a layer that has joined two blocks.

use super::trial::Trial;
use crate::matrix::Axis;
use crate::numeric::cut::{best_cut, moments};
use crate::overlap::model::layer::Layer;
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
    let (mut sorted, squares) = (values.to_vec(), moments(values).1);
    sorted.sort_unstable_by(f32::total_cmp);
    let cut = best_cut(&sorted, MIN_MEMBERS, |_, between| between / squares);
    cut.map_or((0.0, 0.0), |(size, share)| (share as f32, sorted[size - 1]))
}
