//! The annealed reversible-jump chain over partitions.
//!
//! A move is accepted with probability min(1, exp(−ΔJ / T) q(old | new) / q(new | old)).

use std::f64::consts::LN_2;

use rand::RngExt;

use super::scores::Score;
use super::settings::Schedule;
use super::subset::{Move, Subset, Views};
use crate::runtime::Result;
use crate::runtime::memory::with_capacity;
use crate::runtime::rng::Rng;

/// A move, and the logarithm of q(old | new) / q(new | old).
type Proposal = (Move, f64);

pub(super) struct Walked {
    /// The best partition that was visited.
    pub best: Views,
    /// The criterion after each step.
    pub trace: Vec<f64>,
}

/// `propose` gives None to stay, and `after_step` can stop the chain by failing.
pub(super) fn run_chain(
    mut views: Views,
    schedule: Schedule,
    score: &impl Score,
    mut propose: impl FnMut(&Views, &mut Rng) -> Option<Proposal>,
    rng: &mut Rng,
    after_step: impl Fn() -> Result<()>,
) -> Result<Walked> {
    let (mut temperature, mut current) = (schedule.temperature, score.of_views(&views)?);
    let mut walked = Walked { best: views.clone(), trace: with_capacity(schedule.n_steps)? };
    let mut least = current;
    for _ in (0..schedule.n_steps).take_while(|_| !score.is_late()) {
        if let Some((change, log_ratio)) = propose(&views, rng) {
            let allowed = temperature * (log_ratio - (1.0 - rng.random::<f64>()).ln());
            if score.of_move(change)? <= allowed {
                views = views.moved(change);
                current = score.of_views(&views)?;
            }
        }
        if current < least - 1e-10 * least.abs() {
            (walked.best, least) = (views.clone(), current);
        }
        walked.trace.push(current);
        temperature *= schedule.cooling;
        after_step()?;
    }
    Ok(walked)
}

/// A split or a merge with probability `split_merge`, and otherwise a step of the walk.
pub(super) fn propose(views: &Views, split_merge: f64, rng: &mut Rng) -> Option<Proposal> {
    let n_features = views.n_features() as u32;
    if n_features < 2 {
        return None;
    }
    let first = rng.random_range(0..n_features);
    if rng.random::<f64>() >= split_merge {
        return Some((walk(views, first as usize, rng), 0.0));
    }
    let second = (first + rng.random_range(1..n_features)) % n_features;
    Some(split_or_merge(views, first as usize, second as usize, rng))
}

/// The biased random walk of Booth, Casella and Hobert. The feature goes to another view or, unless
/// it is alone, to a new one. The way back has as many choices, so the move is symmetric.
fn walk(views: &Views, feature: usize, rng: &mut Rng) -> Move {
    let (piece, from) = (1 << feature, views.view_of(feature));
    let others = views.subsets().iter().copied().filter(|&view| view != from);
    let choices: Vec<Subset> = others.chain((from != piece).then_some(0)).collect();
    Move { piece, from, to: choices[rng.random_range(0..choices.len() as u32) as usize] }
}

/// Two features that share a view part it, and a coin places each of its other features. Two that
/// do not share one merge theirs. So a merge is certain where its split takes all those coins.
fn split_or_merge(views: &Views, first: usize, second: usize, rng: &mut Rng) -> Proposal {
    let (from, to) = (views.view_of(first), views.view_of(second));
    let log_outcomes = f64::from((from | to).count_ones() - 2) * LN_2;
    if from != to {
        return (Move { piece: from, from, to }, -log_outcomes);
    }
    let piece = (from & rng.random::<Subset>() | 1 << first) & !(1 << second);
    (Move { piece, from, to: 0 }, log_outcomes)
}
