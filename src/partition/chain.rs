//! The annealed reversible-jump chain over partitions.
//!
//! A move is accepted with probability min(1, exp(−ΔJ / T) q(old | new) / q(new | old)). Nearly every
//! random split is poor, and each needs two new fits. So splits and merges are accepted in two
//! stages, first by a guess at ΔJ and then by the rest of it, which leaves the chain's law as it was
//! (Christen and Fox, 2005).

use std::f64::consts::LN_2;

use rand::RngExt;

use super::scores::Score;
use super::settings::Schedule;
use super::subset::{Move, Subset, Views};
use crate::runtime::Result;
use crate::runtime::memory::with_capacity;
use crate::runtime::rng::Rng;

pub(super) struct Proposal {
    pub change: Move,
    /// The logarithm of q(old | new) / q(new | old).
    pub log_ratio: f64,
    /// Whether a guess must accept it first.
    pub is_screened: bool,
}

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
        if let Some(Proposal { change, log_ratio, is_screened }) = propose(&views, rng) {
            let mut allow =
                |log_ratio: f64| temperature * (log_ratio - (1.0 - rng.random::<f64>()).ln());
            let is_accepted = if is_screened {
                let guess = score.guess_move(change)?;
                guess <= allow(log_ratio) && score.of_move(change)? - guess <= allow(0.0)
            } else {
                score.of_move(change)? <= allow(log_ratio)
            };
            if is_accepted {
                views = views.moved(change);
                current = score.of_views(&views)?;
            }
        }
        if current < least - 1e-10 * least.abs() {
            (walked.best, least) = (views.clone(), current);
        }
        walked.trace.push(current);
        temperature *=
            schedule.cooling.powi(if temperature > schedule.hot { schedule.stride } else { 1 });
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
        let change = walk(views, first as usize, rng);
        return Some(Proposal { change, log_ratio: 0.0, is_screened: false });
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
        let change = Move { piece: from, from, to };
        return Proposal { change, log_ratio: -log_outcomes, is_screened: true };
    }
    let piece = (from & rng.random::<Subset>() | 1 << first) & !(1 << second);
    Proposal { change: Move { piece, from, to: 0 }, log_ratio: log_outcomes, is_screened: true }
}
