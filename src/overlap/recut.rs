//! Takes one or two layers away, and looks for others that cover their cells better.
//!
//! This splits a layer that has glued two blocks together, merges the pieces of one block, and
//! mends a pair that is cut along the wrong lines.

use rayon::prelude::*;

use super::birth::distinct;
use super::block::{Block, Scored, saving};
use super::layer::{Layer, Pattern, Rectangle, n_shared};
use super::model::{LEAST_SAVING, Model, Proposal};
use super::scene::{Overlap, Scene};
use super::step::{choose, refit, settle};
use crate::Result;
use crate::cells::Axis;

/// Coefficients fall in two groups if these explain this share of their variance. For a normal
/// law the share is 0.64.
const TWO_GROUPS: f32 = 0.7;

/// Some layers to take away, and where to look for their successors.
struct Trial {
    promise: f64,
    old: Vec<Layer>,
    rectangles: Vec<Rectangle>,
}

/// The rectangles of the layers of each trial that has failed.
pub(super) type Failures = std::collections::HashSet<Vec<Rectangle>>;

/// Makes up to `n_trials`, the most promising first, and returns how many succeeded.
pub(super) fn recut(model: &mut Model, n_trials: usize, failures: &mut Failures) -> Result<usize> {
    let key = |trial: &Trial| trial.old.iter().map(Layer::rectangle).collect::<Vec<_>>();
    let mut trials = pairs(&model.layers);
    trials.extend(model.layers.iter().filter_map(split));
    trials.sort_by(|a, b| b.promise.total_cmp(&a.promise));
    trials.retain(|trial| !failures.contains(&key(trial)));
    trials.truncate(n_trials);

    let outcomes =
        trials.par_iter().map(|trial| regrow(model, trial)).collect::<Result<Vec<_>>>()?;
    let mut n_changed = 0;
    for (trial, new) in trials.iter().zip(outcomes) {
        if new.is_empty() {
            failures.insert(key(trial));
        } else {
            n_changed += usize::from(model.exchange(&trial.old, new)?);
        }
    }
    Ok(n_changed)
}

/// The successors of a trial's layers, or none if they would save less.
fn regrow(model: &Model, trial: &Trial) -> Result<Vec<Proposal>> {
    let (scene, loss) = model.without(&trial.old)?.expect("the trial's layers are in the model");
    let mut choices = vec![model.patterns.clone()];
    // With slopes, half of a glued layer would grow back into the whole.
    if let [Layer { pattern: Pattern { has_slopes: true, .. }, .. }] = trial.old[..] {
        choices.push(model.allowed.iter().copied().filter(|pattern| !pattern.has_slopes).collect());
    }
    let mut grown = Vec::new();
    for patterns in choices.iter().filter(|patterns| !patterns.is_empty()) {
        for [rows, columns] in &trial.rectangles {
            let mut start = Block::new(&scene, [rows, columns])?.best(None, patterns)?;
            if let [old] = &trial.old[..] {
                // The side that was not cut goes first, or it would call the other half back.
                let is_whole = rows.len() == old.sides[Axis::Rows].len();
                choose(
                    &scene,
                    &mut start.layer,
                    if is_whole { Axis::Rows } else { Axis::Columns },
                    0,
                )?;
                start = refit(&scene, &start.layer, patterns)?;
            }
            grown.push(settle(&scene, start, patterns, 3)?);
        }
    }
    let grown = distinct(grown, 0.9);
    let (mut bar, mut best) = (loss + LEAST_SAVING, Vec::new());
    for (at, first) in grown.iter().enumerate().filter(|(_, first)| first.saving > 0.3 * loss) {
        let first = lay(&scene, first.clone(), false)?;
        let with_first = scene.holding(&first);
        let mut second: Option<Scored> = None;
        for other in &grown[at + 1..] {
            let other = refit(&with_first, &other.layer, &[])?;
            second = second.filter(|second| second.saving >= other.saving).or(Some(other));
        }
        let second = second.map(|second| settle(&with_first, second, &[], 2));
        let second = second.map(|second| lay(&with_first, second?, false)).transpose()?;
        let mut new = vec![first.clone()];
        new.extend(second.filter(|second| second.scored.saving > 0.0));
        let total: f64 = new.iter().map(|proposal| proposal.scored.saving).sum();
        if total > bar {
            (bar, best) = (total, new);
        }
    }
    Ok(best)
}

/// Puts a layer that was grown on top under the others instead, if it saves more there. With
/// `may_move`, it may change its members on the way.
pub(super) fn lay(scene: &Scene, scored: Scored, may_move: bool) -> Result<Proposal> {
    let meets = scene.layers.iter().any(|other| other.meets(&scored.layer));
    if scene.overlap == Overlap::Replace && !scene.layers.is_empty() && (meets || may_move) {
        let bottom = scene.at(0);
        let sunk = Scored { saving: saving(&bottom, &scored.layer)?, layer: scored.layer.clone() };
        let sunk = settle(&bottom, sunk, &[], 1)?;
        if sunk.saving > scored.saving {
            return Ok(Proposal { scored: sunk, is_on_top: false });
        }
    }
    Ok(Proposal { scored, is_on_top: true })
}

/// Cuts each side of a layer in two, where its coefficients fall in two groups.
fn split(layer: &Layer) -> Option<Trial> {
    let (mut promise, mut rectangles) = (0.0, Vec::new());
    for axis in Axis::BOTH {
        let side = &layer.sides[axis];
        let cuts = [&side.shifts, &side.slopes].map(|values| (widest_cut(values), values));
        let ((share, bar), values) = cuts.into_iter().max_by(|a, b| a.0.0.total_cmp(&b.0.0))?;
        for is_high in [false, true].into_iter().filter(|_| share > TWO_GROUPS) {
            let mut rectangle = layer.rectangle();
            let half =
                side.members.iter().zip(values).filter(|(_, value)| (**value > bar) == is_high);
            rectangle[axis] = half.map(|(&member, _)| member).collect();
            rectangles.push(rectangle);
            promise = f64::max(promise, f64::from(2.0 * share));
        }
    }
    (!rectangles.is_empty()).then(|| Trial { promise, old: vec![layer.clone()], rectangles })
}

/// The share of the variance of `values` that the best two groups explain, and the lower's top.
fn widest_cut(values: &[f32]) -> (f32, f32) {
    let centre = super::layer::mean(values);
    let mut sorted = values.to_vec();
    sorted.sort_unstable_by(f32::total_cmp);
    let squares: f32 = sorted.iter().map(|value| (value - centre).powi(2)).sum();
    let (n, mut sum, mut best) = (sorted.len(), 0.0, (0.0, 0.0));
    for (count, pair) in (1..).zip(sorted.windows(2)) {
        sum += pair[0] - centre;
        let share = sum * sum * n as f32 / (count * (n - count)) as f32 / squares;
        if count >= 2 && n - count >= 2 && pair[0] < pair[1] && share > best.0 {
            best = (share, pair[0]);
        }
    }
    best
}

/// The pairs that share most of a side, or that other layers might be hiding the links between.
fn pairs(layers: &[Layer]) -> Vec<Trial> {
    let [rows, columns] = Axis::BOTH.map(|axis| -> Vec<Vec<f64>> {
        let shared = |a: &Layer, b: &Layer| n_shared(a.members()[axis], b.members()[axis]) as f64;
        layers.iter().map(|a| layers.iter().map(|b| shared(a, b)).collect()).collect()
    });
    // The share that layers cover of the cells in the rows of `a` and the columns of `b`.
    let covered = |a: usize, b: usize| {
        let cells: f64 = rows[a].iter().zip(&columns[b]).map(|(high, wide)| high * wide).sum();
        (cells / (rows[a][a] * columns[b][b])).min(1.0)
    };
    let mut trials = Vec::new();
    for (a, b) in (0..layers.len()).flat_map(|b| (0..b).map(move |a| (a, b))) {
        let shares = [&rows, &columns].map(|side| side[a][b] / side[a][a].min(side[b][b]));
        let links = covered(a, b).min(covered(b, a));
        if shares[0].max(shares[1]) > 0.5 || links > 0.8 {
            let old = vec![layers[a].clone(), layers[b].clone()];
            let promise = shares[0] + shares[1] + 0.5 * links;
            trials.push(Trial { promise, rectangles: cuts(&old[0], &old[1]), old });
        }
    }
    trials
}

/// All the lines of two layers; each alone; the lines that they share on one side with all on the
/// other.
fn cuts(a: &Layer, b: &Layer) -> Vec<Rectangle> {
    let either = a.union(b);
    let [rows, columns] = Axis::BOTH.map(|axis| {
        let (a, b) = (a.members()[axis], b.members()[axis]);
        let both = a.iter().copied().filter(|line| b.binary_search(line).is_ok()).collect();
        [a.to_vec(), b.to_vec(), either[axis].clone(), both]
    });
    let mut all: Vec<Rectangle> = Vec::new();
    for (row, column) in [(2, 2), (0, 0), (1, 1), (2, 3), (3, 2)] {
        let rectangle = [rows[row].clone(), columns[column].clone()];
        if rectangle.iter().all(|side| side.len() >= 2) && !all.contains(&rectangle) {
            all.push(rectangle);
        }
    }
    all
}
