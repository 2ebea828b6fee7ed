//! Seeds where the residuals are large together: blocks of one sign, and sparse rank-one fits.

use rand::RngExt;
use rayon::prelude::*;

use super::layer::{Rectangle, likeness};
use super::price::naming;
use super::sketch::Sketch;
use crate::Result;
use crate::cells::Axis;
use crate::random::{Generator, stream};
use crate::runtime::Control;

/// A climb keeps its first sizes for this many half-steps, and then chooses them.
const N_HELD_STEPS: usize = 5;
const N_STEPS: usize = 11;
/// What a slope is taken to cost, in nats.
const SLOPE_PRICE: f32 = 1.2;

/// Members, as positions in the sketch, with weights whose squares sum to 1.
pub(super) type Weights = Vec<(u32, f32)>;

/// Where a climb ended.
pub(super) struct Seed {
    /// Roughly, the nats that a layer would save there.
    score: f64,
    pub rectangle: Rectangle,
    pub weights: [Weights; 2],
}

/// The best `n_kept` unlike rectangles that `n_climbs` reach.
pub(super) fn seeds(
    sketch: &Sketch,
    n_climbs: usize,
    n_kept: usize,
    seed: u64,
    control: &Control,
) -> Result<Vec<Seed>> {
    let climbs = (0..n_climbs).into_par_iter().map_init(Climber::default, |climber, number| {
        control.check()?;
        Ok(climber.climb(sketch, number, &mut stream(seed, number as u64)))
    });
    let mut found = climbs.collect::<Result<Vec<_>>>()?;
    found.sort_by(|a, b| b.score.total_cmp(&a.score));
    let mut kept: Vec<Seed> = Vec::new();
    for seed in found {
        let is_like = |Seed { rectangle: [rows, columns], .. }: &Seed| {
            likeness([rows, columns], [&seed.rectangle[0], &seed.rectangle[1]]) > 0.4
        };
        if kept.len() < n_kept && !kept.iter().any(is_like) {
            kept.push(seed);
        }
    }
    Ok(kept)
}

pub(super) fn to_rectangle(sketch: &Sketch, sides: &[Weights; 2]) -> Rectangle {
    Axis::BOTH.map(|axis| {
        let mut lines: Vec<u32> =
            sides[axis].iter().map(|&(at, _)| sketch.lines[axis][at as usize]).collect();
        lines.sort_unstable();
        lines
    })
}

#[derive(Default)]
struct Climber {
    sums: Vec<f32>,
    /// The bits of a line's strength, and then its position.
    ranked: Vec<u64>,
}

impl Climber {
    /// From one line, takes turns to choose the lines that agree best with the last choice.
    fn climb(&mut self, sketch: &Sketch, number: usize, chance: &mut Generator) -> Seed {
        let mut axis = Axis::BOTH[number % 2];
        let sign = [None, Some(1.0), None, Some(-1.0)][number / 2 % 4];
        let quotas = Axis::BOTH.map(|axis| {
            let len = sketch.len(axis);
            let most = (len as f64 / 3.0).max(5.0);
            ((4.0 * (most / 4.0).powf(chance.random_range(0.0..1.0))) as usize).min(len)
        });
        let mut sides: [Weights; 2] = Default::default();
        sides[axis].push((chance.random_range(0..sketch.len(axis)) as u32, 1.0));
        let mut score = 0.0;
        for step in 0..N_STEPS {
            axis = axis.other();
            sketch.project(axis, &sides[axis.other()], &mut self.sums);
            let least =
                if step < N_HELD_STEPS { quotas[axis] } else { (sides[axis].len() / 2).max(3) };
            let least = least.min(self.sums.len());
            let before = score;
            score = self.choose(sign, least, step >= N_HELD_STEPS, &mut sides[axis]);
            let across = sides[axis.other()].len();
            score -= price(sign, sketch.len(axis.other()), across);
            if step > N_HELD_STEPS && (score - before).abs() < 0.01 * score.abs() {
                break;
            }
        }
        Seed { score, rectangle: to_rectangle(sketch, &sides), weights: sides }
    }

    /// Takes the `least` strongest lines, or more if `is_free` and they pay. Returns the saving.
    fn choose(
        &mut self,
        sign: Option<f32>,
        least: usize,
        is_free: bool,
        side: &mut Weights,
    ) -> f64 {
        let Self { sums, ranked } = self;
        let strength = |sum: f32| sign.map_or(sum.abs(), |sign| (sign * sum).max(0.0).abs());
        // Most lines are too weak to be worth sorting.
        for bar in [1.5, 0.0] {
            ranked.clear();
            ranked.resize(sums.len(), 0);
            let mut len = 0;
            for (at, &sum) in sums.iter().enumerate() {
                ranked[len] = u64::from(!strength(sum).to_bits()) << 32 | at as u64;
                len += usize::from(strength(sum) >= bar);
            }
            ranked.truncate(len);
            if len >= least {
                break;
            }
        }
        if is_free {
            ranked.sort_unstable();
        } else {
            ranked.select_nth_unstable(least - 1);
            ranked.truncate(least);
        }

        let (mut total, mut squares, mut best) = (0.0, 0.0, (f64::NEG_INFINITY, least));
        for (count, key) in (1usize..).zip(ranked.iter()) {
            let strength = f64::from(strength(sums[*key as u32 as usize]));
            (total, squares) = (total + strength, squares + strength * strength);
            if count == least || count > least && count % (1 << (count / 16).max(1).ilog2()) == 0 {
                let explained = if sign.is_some() { total * total / count as f64 } else { squares };
                let saving = 0.5 * explained - price(sign, sums.len(), count);
                best = if saving > best.0 { (saving, count) } else { best };
            }
        }
        side.clear();
        side.extend(ranked[..best.1].iter().map(|&key| {
            (key as u32, if sign.is_some() { 1.0 } else { sums[key as u32 as usize] })
        }));
        let size = side.iter().map(|(_, weight)| weight * weight).sum::<f32>().sqrt().max(1e-9);
        side.iter_mut().for_each(|(_, weight)| *weight /= size);
        best.0
    }
}

fn price(sign: Option<f32>, n_lines: usize, n_members: usize) -> f64 {
    let slopes = if sign.is_some() { 0.0 } else { SLOPE_PRICE * n_members as f32 };
    naming(n_lines, n_members) + f64::from(slopes)
}
