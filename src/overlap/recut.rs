//! Takes two related layers away, and looks for one or two that cover their cells better.

use rayon::prelude::*;

use super::birth::from_rectangle;
use super::block::{Scored, saving};
use super::layer::{Layer, Rectangle, likeness, n_shared};
use super::model::{LEAST_SAVING, Model};
use super::scene::Scene;
use super::step::settle;
use crate::Result;
use crate::cells::Axis;

/// Re-cuts up to `n_pairs`, the most related first, and returns how many were changed.
pub(super) fn recut(model: &mut Model, n_pairs: usize) -> Result<usize> {
    let layers = model.layers.clone();
    let mut pairs = Vec::new();
    for (at, a) in layers.iter().enumerate() {
        let related = layers[at + 1..].iter().map(|b| (kinship(a, b), [a, b]));
        pairs.extend(related.filter(|pair| pair.0 > 0.3));
    }
    pairs.sort_by(|a, b| b.0.total_cmp(&a.0));
    pairs.truncate(n_pairs);

    let cuts = pairs.par_iter().map(|(_, pair)| match take_away(model, *pair)? {
        Some((scene, loss, _)) => Ok(best_cut(model, &scene, *pair, loss)?),
        None => Ok(None),
    });
    let cuts = cuts.collect::<Result<Vec<_>>>()?;
    let mut n_changed = 0;
    for ((_, pair), cut) in pairs.iter().zip(cuts) {
        let Some(cut) = cut else { continue };
        let Some((mut scene, loss, [lower, upper])) = take_away(model, *pair)? else { continue };
        let (depth, mut gain) = (scene.depth, -loss);
        for layer in &cut {
            gain += saving(&scene, layer)?;
            scene = scene.with(layer);
        }
        if gain > LEAST_SAVING {
            model.layers.remove(upper);
            model.layers.remove(lower);
            model.layers.splice(depth..depth, cut);
            model.record(gain);
            n_changed += 1;
        }
    }
    Ok(n_changed)
}

/// From 0 to 2: on each side, the share of the smaller layer's members that the other has too.
fn kinship(a: &Layer, b: &Layer) -> f64 {
    let share = |axis: Axis| {
        let (a, b) = (a.members()[axis], b.members()[axis]);
        n_shared(a, b) as f64 / a.len().min(b.len()) as f64
    };
    let [rows, columns] = Axis::BOTH.map(share);
    if rows.max(columns) > 0.5 { rows + columns } else { 0.0 }
}

/// The model without a pair, the nats that it loses, and their places, if both are still there.
fn take_away<'a>(
    model: &'a Model,
    pair: [&Layer; 2],
) -> Result<Option<(Scene<'a>, f64, [usize; 2])>> {
    let places = pair.map(|layer| model.layers.iter().position(|other| other == layer));
    let [Some(lower), Some(upper)] = places else { return Ok(None) };
    let without_one = model.scene().without(upper);
    let without_both = without_one.without(lower);
    let loss = saving(&without_one, pair[1])? + saving(&without_both, pair[0])?;
    Ok(Some((without_both, loss, [lower, upper])))
}

/// One or two layers, from the bottom up, that save more than `bar`.
fn best_cut(
    model: &Model,
    scene: &Scene,
    pair: [&Layer; 2],
    bar: f64,
) -> Result<Option<Vec<Layer>>> {
    let grow = |scene: &Scene, rectangle: &Rectangle| {
        settle(scene, from_rectangle(model, scene, rectangle)?, model.patterns, 3)
    };
    let mut firsts: Vec<Scored> = Vec::new();
    for rectangle in cuts(pair) {
        let first = grow(scene, &rectangle)?;
        if firsts.iter().all(|other| likeness(other.layer.members(), first.layer.members()) < 0.9) {
            firsts.push(first);
        }
    }
    let (mut bar, mut best) = (bar + LEAST_SAVING, None);
    for (at, first) in firsts.iter().enumerate() {
        if first.saving > bar {
            (bar, best) = (first.saving, Some(vec![first.layer.clone()]));
        }
        for second in firsts.iter().take(at) {
            let over = scene.with(&first.layer);
            let total = first.saving + saving(&over, &second.layer)?;
            if total > bar {
                (bar, best) = (total, Some(vec![first.layer.clone(), second.layer.clone()]));
            }
        }
    }
    // The strongest may want a partner that is neither of the old ones.
    let Some(first) = firsts.iter().max_by(|a, b| a.saving.total_cmp(&b.saving)) else {
        return Ok(best);
    };
    let over = scene.with(&first.layer);
    for old in pair {
        if likeness(old.members(), first.layer.members()) < 0.9 {
            let second = grow(&over, &old.members().map(<[u32]>::to_vec))?;
            if first.saving + second.saving > bar {
                (bar, best) =
                    (first.saving + second.saving, Some(vec![first.layer.clone(), second.layer]));
            }
        }
    }
    Ok(best)
}

/// Each layer alone; all their lines; and the lines that they share on one side with all, or
/// with each one's own, on the other.
fn cuts([a, b]: [&Layer; 2]) -> Vec<Rectangle> {
    let [rows, columns] = Axis::BOTH.map(|axis| {
        let (a, b) = (a.members()[axis], b.members()[axis]);
        let mut either = [a, b].concat();
        either.sort_unstable();
        either.dedup();
        let both: Vec<u32> =
            a.iter().copied().filter(|line| b.binary_search(line).is_ok()).collect();
        [a.to_vec(), b.to_vec(), either, both]
    });
    let choices = [(2, 2), (0, 0), (1, 1), (2, 3), (3, 2)];
    let mut all: Vec<Rectangle> = Vec::new();
    for (row, column) in choices {
        let rectangle = [rows[row].clone(), columns[column].clone()];
        if rectangle.iter().all(|side| side.len() >= 2) && !all.contains(&rectangle) {
            all.push(rectangle);
        }
    }
    all
}
