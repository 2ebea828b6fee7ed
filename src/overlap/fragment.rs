//! Solid blocks within a seed. Blocks that overlap are brighter as one rectangle than each alone,
//! though its corners are empty.

use rand::RngExt;

use super::bright::{Seed, Weights, to_rectangle};
use super::layer::{Rectangle, likeness};
use super::sketch::Sketch;
use crate::cells::Axis;
use crate::random::Generator;

/// For each seed.
const N_TRIES: usize = 8;
/// A seed is hollow if a part of it is this many times as bright.
const HOLLOW: f32 = 1.5;

/// Up to `n_kept` unlike rectangles: the `seeds` that are not hollow, and then fragments.
pub(super) fn solid_parts(
    sketch: &Sketch,
    seeds: &[Seed],
    n_kept: usize,
    chance: &mut Generator,
) -> Vec<Rectangle> {
    let (mut kept, mut fragments, mut sums) = (Vec::new(), Vec::new(), Vec::new());
    for seed in seeds {
        let whole =
            seed.weights.each_ref().map(|side| side.iter().map(|&(at, _)| (at, 1.0)).collect());
        let mut mean = |sides: &[Weights; 2]| {
            sketch.project(Axis::Columns, &sides[0], &mut sums);
            sides[1].iter().map(|&(at, _)| sums[at as usize]).sum::<f32>() / n_cells(sides) as f32
        };
        let is_one_sign = |side: &Weights| {
            let n_up = side.iter().filter(|(_, weight)| *weight > 0.0).count();
            10 * n_up.min(side.len() - n_up) < side.len()
        };
        let (level, mut is_hollow) = (mean(&whole), false);
        for _ in (0..N_TRIES).filter(|_| seed.weights.iter().all(is_one_sign)) {
            if let Some(part) = fragment(sketch, &whole, level.signum(), chance) {
                let bright = mean(&part).abs();
                is_hollow |= bright > HOLLOW * level.abs() && 10 * n_cells(&part) > n_cells(&whole);
                fragments
                    .push((bright * (n_cells(&part) as f32).sqrt(), to_rectangle(sketch, &part)));
            }
        }
        kept.extend((!is_hollow).then(|| seed.rectangle.clone()));
    }
    fragments.sort_by(|a, b| b.0.total_cmp(&a.0));
    for (_, [rows, columns]) in fragments {
        let is_like = |other: &Rectangle| likeness([&rows, &columns], [&other[0], &other[1]]) > 0.6;
        if kept.len() < n_kept && !kept.iter().any(is_like) {
            kept.push([rows, columns]);
        }
    }
    kept
}

/// The solid block about a random cell of `whole`, if that is well short of the whole.
fn fragment(
    sketch: &Sketch,
    whole: &[Weights; 2],
    sign: f32,
    chance: &mut Generator,
) -> Option<[Weights; 2]> {
    let (mut sides, mut sums) = (whole.clone(), Vec::new());
    let mut axis = Axis::BOTH[chance.random_range(0..2u32) as usize];
    for step in 0..5 {
        // First a line, then one that crosses it where it is bright, and then all that agree.
        let is_anchored = step < 2;
        if is_anchored {
            let anchor = chance.random_range(0..sides[axis].len() as u32) as usize;
            sides[axis] = vec![sides[axis][anchor]];
        }
        axis = axis.other();
        sketch.project(axis, &sides[axis.other()], &mut sums);
        let strength = |&(at, _): &(u32, f32)| sign * sums[at as usize];
        let known = if step < 3 { &whole[axis] } else { &sides[axis] };
        let mut strengths: Vec<f32> = known.iter().map(strength).collect();
        let (rank, share) = match step {
            0 | 1 => (4 * strengths.len() / 5, 0.5),
            2 => (4 * strengths.len() / 5, 0.6),
            _ => (strengths.len() / 3, 0.75),
        };
        let bar = share * *strengths.select_nth_unstable_by(rank, f32::total_cmp).1;
        sides[axis] = whole[axis].iter().copied().filter(|member| strength(member) > bar).collect();
        if sides[axis].len() < 3 {
            return None;
        }
    }
    (4 * n_cells(&sides) < 3 * n_cells(whole)).then_some(sides)
}

fn n_cells(sides: &[Weights; 2]) -> usize {
    sides[0].len() * sides[1].len()
}
