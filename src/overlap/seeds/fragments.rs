//! Solid blocks within a seed. Blocks that overlap score higher as one rectangle than each alone,
//! though its corners are empty.

use rand::RngExt;

use super::distinct::best_unlike;
use super::sketch::Sketch;
use crate::matrix::Axis;
use crate::overlap::model::layer::{Rectangle, jaccard};
use crate::overlap::refit::members::MIN_MEMBERS;
use crate::overlap::tuning::TUNING;
use crate::runtime::rng::Rng;

/// The best few unlike solid blocks that lie well within some `wholes` of the sketch.
pub(crate) fn seeds(sketch: &Sketch, wholes: &[Rectangle], rng: &mut Rng) -> Vec<Rectangle> {
    let mut found = Vec::new();
    for [rows, columns] in wholes {
        let whole = sketch.positions([rows, columns]);
        let sign = sum(sketch, &whole).signum();
        for _ in 0..TUNING.n_fragment_tries {
            let Some(part) = fragment(sketch, &whole, sign, rng) else { continue };
            let score = sign * sum(sketch, &part) / ((part[0].len() * part[1].len()) as f32).sqrt();
            let part = sketch.rectangle(part);
            if jaccard([&part[0], &part[1]], [rows, columns]) < TUNING.same_layer {
                found.push((f64::from(score), part));
            }
        }
    }
    best_unlike(found, TUNING.same_layer)
}

/// The solid block about a random cell of `whole`.
fn fragment(sketch: &Sketch, whole: &Rectangle, sign: f32, rng: &mut Rng) -> Option<Rectangle> {
    let mut sides = whole.clone();
    let mut axis = Axis::BOTH[usize::from(rng.random::<bool>())];
    for step in 0..TUNING.n_held_steps {
        // First a fiber, then one that crosses it where it is strong, and then all that agree.
        if step < 2 {
            let anchor = rng.random_range(0..sides[axis].len() as u32) as usize;
            sides[axis] = vec![sides[axis][anchor]];
        }
        axis = axis.other();
        let sums = fiber_sums(sketch, axis, &sides[axis.other()]);
        let strength = |&at: &u32| sign * sums[at as usize];
        let mut strengths: Vec<f32> =
            if step <= 2 { &whole[axis] } else { &sides[axis] }.iter().map(strength).collect();
        let rank = (TUNING.solid_quantile * strengths.len() as f32) as usize;
        let least = TUNING.solid_share * *strengths.select_nth_unstable_by(rank, f32::total_cmp).1;
        sides[axis] = whole[axis].iter().copied().filter(|at| strength(at) > least).collect();
        if sides[axis].len() <= MIN_MEMBERS {
            return None;
        }
    }
    Some(sides)
}

fn fiber_sums(sketch: &Sketch, axis: Axis, crossing: &[u32]) -> Vec<f32> {
    let mut sums = Vec::new();
    sketch.project(axis, &crossing.iter().map(|&at| (at, 1.0)).collect::<Vec<_>>(), &mut sums);
    sums
}

fn sum(sketch: &Sketch, [rows, columns]: &Rectangle) -> f32 {
    let sums = fiber_sums(sketch, Axis::Columns, rows);
    columns.iter().map(|&at| sums[at as usize]).sum()
}
