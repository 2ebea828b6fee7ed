//! Seeds where the residuals are large together: blocks of one sign, and sparse rank-one fits.

use rand::RngExt;
use rayon::prelude::*;

use super::distinct::best_unlike;
use super::sketch::Sketch;
use crate::matrix::Axis;
use crate::numeric::special::ln_binomial;
use crate::overlap::model::layer::Rectangle;
use crate::overlap::refit::members::MIN_MEMBERS;
use crate::overlap::tuning::TUNING;
use crate::runtime::rng::{Rng, stream};
use crate::runtime::{Control, Result};

/// Members, as positions in the sketch, with weights whose squares sum to 1.
type Weights = Vec<(u32, f32)>;

/// The best few unlike rectangles that `n_searches` reach.
pub(crate) fn seeds(
    sketch: &Sketch,
    n_searches: usize,
    seed: u64,
    control: &Control,
) -> Result<Vec<Rectangle>> {
    let searches =
        (0..n_searches).into_par_iter().map_init(Searcher::default, |searcher, number| {
            control.check()?;
            Ok(searcher.local_search(sketch, number, &mut stream(seed, number as u64)))
        });
    Ok(best_unlike(searches.collect::<Result<_>>()?, TUNING.same_seed))
}

#[derive(Default)]
struct Searcher {
    sums: Vec<f32>,
    /// The bits of a fiber's strength, and then its position.
    ranked: Vec<u64>,
}

impl Searcher {
    /// From one fiber, takes turns to choose the fibers that agree best with the last choice.
    /// Returns roughly the nats that a layer would save where it ends.
    fn local_search(&mut self, sketch: &Sketch, number: usize, rng: &mut Rng) -> (f64, Rectangle) {
        let mut axis = Axis::BOTH[number % 2];
        let sign = [None, Some(1.0), None, Some(-1.0)][number / 2 % 4];
        let quotas = Axis::BOTH.map(|axis| {
            let len = sketch.len(axis);
            let least = TUNING.seed_size as f64;
            let most = (TUNING.widest_seed * len as f64).clamp(least, TUNING.longest_seed as f64);
            ((least * (most / least).powf(rng.random_range(0.0..1.0))) as usize).min(len)
        });
        let mut sides: [Weights; 2] = Default::default();
        sides[axis].push((rng.random_range(0..sketch.len(axis)) as u32, 1.0));
        let mut score = 0.0;
        for step in 0..=2 * TUNING.n_held_steps {
            axis = axis.other();
            sketch.project(axis, &sides[axis.other()], &mut self.sums);
            let least = if step < TUNING.n_held_steps {
                quotas[axis]
            } else {
                (sides[axis].len() / 2).max(MIN_MEMBERS + 1)
            };
            let least = least.min(self.sums.len());
            let before = score;
            score = self.choose(sign, least, step >= TUNING.n_held_steps, &mut sides[axis]);
            let across = sides[axis.other()].len();
            score -= price(sign, sketch.len(axis.other()), across);
            if step > TUNING.n_held_steps && (score - before).abs() < TUNING.tolerance * score.abs()
            {
                break;
            }
        }
        (score, sketch.rectangle(sides.map(|side| side.iter().map(|&(at, _)| at).collect())))
    }

    /// Takes the `least` strongest fibers, or more if `is_free` and they pay. Returns the saving.
    fn choose(
        &mut self,
        sign: Option<f32>,
        least: usize,
        is_free: bool,
        side: &mut Weights,
    ) -> f64 {
        let Self { sums, ranked } = self;
        let strength = |sum: f32| sign.map_or(sum.abs(), |sign| (sign * sum).max(0.0).abs());
        // Most fibers are too weak to be worth sorting.
        for threshold in [TUNING.weak_fiber, 0.0] {
            ranked.clear();
            ranked.resize(sums.len(), 0);
            let mut len = 0;
            for (at, &sum) in sums.iter().enumerate() {
                ranked[len] = u64::from(!strength(sum).to_bits()) << 32 | at as u64;
                len += usize::from(strength(sum) >= threshold);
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
            if count == least || count > least && TUNING.is_cut_point(count) {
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

fn price(sign: Option<f32>, n_fibers: usize, n_members: usize) -> f64 {
    let slopes = if sign.is_some() { 0.0 } else { TUNING.slope_price * n_members as f32 };
    ln_binomial(n_fibers, n_members) + f64::from(slopes)
}
