//! Grows seeds into layers that a model might adopt.

use rand::RngExt;
use rayon::prelude::*;

use super::block::{Block, Scored};
use super::layer::{Layer, Rectangle, likeness};
use super::model::{Model, Proposal};
use super::recut::lay;
use super::scene::Scene;
use super::sketch::Sketch;
use super::step::{choose, refit, settle, turn};
use super::{bright, coherent, fragment};
use crate::Result;
use crate::cells::Axis;
use crate::random::Generator;

const N_BRIGHT: usize = 12;
/// For each axis.
const N_COHERENT: usize = 6;
const N_TURNS: usize = 6;

/// New layers for `model`. A higher `effort` looks in more places.
pub(super) fn propose(
    model: &Model,
    effort: usize,
    chance: &mut Generator,
) -> Result<Vec<Proposal>> {
    let (scene, [n_rows, n_columns]) = (model.scene(), model.data.shape());
    let n_climbs = effort * (n_rows.min(n_columns) / 2).clamp(64, 192);
    let sketch = Sketch::new(&scene, chance)?;
    let bright = bright::seeds(&sketch, n_climbs, N_BRIGHT, chance.random(), model.data.control)?;
    let rectangles = fragment::solid_parts(&sketch, &bright, 2 * N_BRIGHT, chance);
    drop(sketch);
    let mut starts = rectangles
        .par_iter()
        .map(|rectangle| from_rectangle(model, &scene, rectangle))
        .collect::<Result<Vec<_>>>()?;

    // Only a layer with its own noise gains by being tight.
    if scene.has_own_noise() {
        let budget = effort * (n_rows * n_columns / 2).clamp(1 << 18, 1 << 24);
        for axis in Axis::BOTH {
            let seeds = coherent::seeds(&scene, axis, budget, N_COHERENT, chance)?;
            let grown = seeds.into_par_iter().map(|seed| from_lines(model, &scene, seed, axis));
            starts.extend(grown.collect::<Result<Vec<_>>>()?);
        }
    }

    let starts = distinct(starts, 0.7);
    let grown = starts.into_par_iter().map(|start| settle(&scene, start, &model.patterns, N_TURNS));
    let grown = distinct(grown.collect::<Result<_>>()?, 0.7);
    let paying = grown.into_par_iter().filter(|scored| scored.saving > 0.0);
    paying.map(|scored| lay(&scene, scored, true)).collect()
}

fn from_rectangle(model: &Model, scene: &Scene, [rows, columns]: &Rectangle) -> Result<Scored> {
    Block::new(scene, [rows, columns])?.best(None, &model.patterns)
}

/// Grows a layer that has only two or three lines of `axis`.
fn from_lines(model: &Model, scene: &Scene, mut layer: Layer, axis: Axis) -> Result<Scored> {
    choose(scene, &mut layer, axis, 5)?;
    let young = refit(scene, &layer, &[])?;
    let older = turn(scene, &young.layer, &[], true)?.layer;
    let is_allowed = model.allowed.contains(&older.pattern);
    Block::new(scene, older.members())?.best(is_allowed.then_some(&older), &model.patterns)
}

/// The best of each group whose likeness reaches `bar`.
pub(super) fn distinct(mut all: Vec<Scored>, bar: f64) -> Vec<Scored> {
    all.sort_by(|a, b| b.saving.total_cmp(&a.saving));
    let mut kept: Vec<Scored> = Vec::new();
    for scored in all {
        if kept.iter().all(|other| likeness(other.layer.members(), scored.layer.members()) < bar) {
            kept.push(scored);
        }
    }
    kept
}
