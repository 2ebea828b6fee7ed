//! Restarts for each shape and component count, and the choice among them.

use rayon::prelude::*;

use super::em::{Problem, Run, Stage};
use super::fitted::{Candidate, Fit};
use super::model::{Mixture, Shape};
use super::plan::{Effort, Plan};
use super::sample::Sample;
use super::scale::Scale;
use crate::matrix::Table;
use crate::numeric::distinct::keep_distinct;
use crate::runtime::rng::stream;
use crate::runtime::{Control, Result};

/// The most rounds of k-means in a start. Starts differ in this, so that they differ more.
const MAX_ROUNDS: usize = 5;
const FIRST_STARTS: usize = 4;
const MOST_FRESH: usize = 5;
/// The prior is dropped once the log-likelihood of the average row changes by less than this.
const PRIOR_TOL: f64 = 1e-4;
/// Trial runs whose log-likelihoods agree to this, for the average row, are taken to be one.
const SAME_RUN: f64 = 1e-5;
/// With enough rows, ever more components improve a law that is not Gaussian a little. So beyond
/// this many, the count goes on only for a gain of the next size for the average row.
const FEW_COMPONENTS: usize = 9;
const PLAIN_GAIN: f64 = 0.02;
/// Where starts are spared, they fall in proportion once a step takes more operations than this,
/// and a covariance also has more values than the next.
const CHEAP_STEP: f64 = 2e7;
const SMALL_COVARIANCE: f64 = 1600.0;

/// The best mixture, or None if every run emptied a component or turned singular.
pub(crate) fn select(
    sample: &Sample,
    scales: &[Scale],
    plan: &Plan,
    report: &(impl Fn(f64) + Sync),
    control: &Control,
) -> Result<Option<Fit>> {
    let charged = |own: &Candidate| Candidate {
        criterion: own.criterion + plan.parsimony * own.n_components as f64,
        ..*own
    };
    let of_plan = |shape: Shape, plan: &Plan, rival: f64| {
        let problem = Problem::new(sample, scales, shape, plan, control);
        try_counts(&problem, plan, rival, &|share| report(share / plan.shapes.len() as f64))
    };
    let of_shape = |shape: Shape, rival: f64| of_plan(shape, plan, rival);
    let mut tried = Vec::<Tried>::new();
    if plan.effort.stops_early {
        // In turn, so that each knows what it has to beat.
        for &shape in &plan.shapes {
            let winners = tried.iter().flat_map(|(_, best)| best).filter(|own| own.0.is_admitted);
            let rival = winners.map(|own| charged(&own.0).criterion).fold(f64::INFINITY, f64::min);
            tried.push(of_shape(shape, rival)?);
        }
    } else {
        let is_slow = |shape: &Shape| find_excess(sample, *shape, 1, plan) > 1.0;
        let (slow, quick): (Vec<_>, Vec<_>) = plan.shapes.iter().copied().partition(is_slow);
        let shapes = quick.par_iter().with_max_len(1);
        tried = shapes.map(|&shape| of_shape(shape, f64::INFINITY)).collect::<Result<_>>()?;
        let winners = tried.iter().flat_map(|(_, best)| best).map(|own| own.0);
        let leader = winners.reduce(|a, b| if b.beats(&a) { b } else { a });
        // A wide covariance tries every count only if it wins with the first, or with the leader's.
        for shape in slow {
            let mut counts = vec![plan.counts[0], leader.map_or(0, |own| own.n_components)];
            counts.dedup();
            let trial =
                leader.map(|_| of_plan(shape, &Plan { counts, ..plan.clone() }, f64::INFINITY));
            tried.push(match (trial.transpose()?, leader) {
                (Some(own), Some(leader)) if !own.0.iter().any(|own| own.beats(&leader)) => own,
                _ => of_shape(shape, f64::INFINITY)?,
            });
        }
    }
    let candidates = tried.iter().flat_map(|(candidates, _)| candidates).copied().collect();
    let winners = tried.into_iter().filter_map(|(_, best)| best);
    let best = winners.reduce(|a, b| if charged(&b.0).beats(&charged(&a.0)) { b } else { a });
    Ok(best.map(|(chosen, Run { mixture, history, .. })| Fit {
        mixture,
        chosen,
        history,
        candidates,
    }))
}

impl Candidate {
    /// The first of equals wins, so that rounding never chooses among equal models.
    fn beats(&self, other: &Self) -> bool {
        match (self.is_admitted, other.is_admitted) {
            (true, false) => true,
            (false, true) => false,
            _ => self.criterion < other.criterion - 1e-9 * other.criterion.abs(),
        }
    }
}

type Tried = (Vec<Candidate>, Option<(Candidate, Run)>);

/// `rival` is the criterion to beat, with its charge for parsimony.
fn try_counts(problem: &Problem, plan: &Plan, rival: f64, report: &impl Fn(f64)) -> Result<Tried> {
    let Sample { width, total_weight, n_rows, .. } = *problem.sample;
    let penalty = plan.criterion.penalty(total_weight);
    let (mut candidates, mut best): Tried = (Vec::new(), None);
    let (mut latest, mut misses, mut done) = (None::<Mixture>, 0, 0.0);
    let mut least = f64::INFINITY;
    for (at, &count) in plan.counts.iter().enumerate() {
        // Where nothing has room, the smallest model is fitted anyway, for the caller to judge.
        let is_last_resort = at == 0 && plan.shapes.last() == Some(&problem.shape);
        let has_room = count <= n_rows && (problem.has_room(count) || is_last_resort);
        if !has_room || misses >= plan.effort.patience || best.is_some() && problem.is_late() {
            break;
        }
        let n_parameters = problem.shape.count_parameters(width, count)
            + problem.sample.levels.count_parameters(count);
        let bar = if count > 1 { plan.bar } else { f64::INFINITY };
        let goals = match &best {
            Some((best, _)) if plan.effort.stops_early && best.is_admitted => {
                let needed = best.criterion.min(bar).min(rival - plan.parsimony * count as f64);
                let goal = 0.5 * (penalty * n_parameters as f64 - needed);
                [0.5 * (best.log_likelihood + goal), goal]
            }
            _ => [f64::NEG_INFINITY; 2],
        };
        let smaller = latest.take().filter(|latest| latest.count() + 1 == count);
        misses += 1;
        let fitted = fit_count(problem, plan, count, smaller.as_ref(), goals);
        let Some(fitted) = problem.control.unless_late(fitted)? else { break };
        if let Some(run) = fitted {
            let criterion = penalty * n_parameters as f64 - 2.0 * run.moments.log_likelihood;
            let candidate = Candidate {
                shape: problem.shape,
                n_components: count,
                log_likelihood: run.moments.log_likelihood,
                n_parameters,
                criterion,
                is_admitted: problem.admits(&run) && criterion < bar,
                has_converged: run.has_converged,
            };
            candidates.push(candidate);
            latest = Some(run.mixture.clone());
            // A count that gains but is still short of the bar may lead to one that passes it.
            if problem.admits(&run) && criterion < least {
                if count <= FEW_COMPONENTS || least - criterion > PLAIN_GAIN * total_weight {
                    misses = 0;
                }
                least = criterion;
            }
            if best.as_ref().is_none_or(|(best, _)| candidate.beats(best)) {
                best = Some((candidate, run));
            }
        }
        let share = (1.0 - done) / (plan.counts.len() - at).min(FEW_COMPONENTS) as f64;
        report(share);
        done += share;
    }
    report(1.0 - done);
    Ok((candidates, best))
}

/// Gives every start a short trial, and finishes the most promising. If the first few starts are
/// not even `halfway` to the `goal`, the others are spared.
fn fit_count(
    problem: &Problem,
    plan: &Plan,
    count: usize,
    smaller: Option<&Mixture>,
    [halfway, goal]: [f64; 2],
) -> Result<Option<Run>> {
    let Effort { n_starts, trial_iter, n_finished, max_iter, tol, .. } = plan.effort;
    let excess = find_excess(problem.sample, problem.shape, count, plan);
    let spared = |full: usize, least: usize| match excess > 1.0 {
        true => ((full as f64 / excess) as usize).max(least).min(full),
        false => full,
    };
    let (n_starts, n_finished) = (spared(n_starts, 2), spared(n_finished, 1));
    // With many components a fresh start seldom beats a split, which also has less far to go.
    let only_splits = plan.effort.is_hasty && smaller.is_some() && count > MOST_FRESH;
    let max_iter = if only_splits { trial_iter } else { max_iter };
    let last = Stage { has_prior: false, max_iter, tol, goal };
    let given = plan.means.clone().filter(|means| means.height() == count);
    if count == 1 || given.is_some() {
        let means = given.map_or_else(|| Table::zeros(1, problem.sample.width), Ok)?;
        let levels = plan.levels.clone().map_or_else(|| problem.sample.levels.usual(count), Ok)?;
        let Some(start) = problem.start_around(means, levels, 1)? else { return Ok(None) };
        return problem.iterate(problem.begin(start)?, last);
    }

    let guided = Stage { has_prior: problem.is_guarded, tol: tol.max(PRIOR_TOL), ..last };
    let has_time = |&number: &usize| number == 0 || !problem.is_late();
    let trial = |number: usize| match draw_start(problem, plan, count, smaller, number)? {
        Some(start) => {
            problem.iterate(problem.begin(start)?, Stage { max_iter: trial_iter, ..guided })
        }
        None => Ok(None),
    };
    let finish = |run: Run| match run.has_converged {
        true => problem.iterate(run, last),
        false => problem.iterate(run, guided)?.map_or(Ok(None), |run| problem.iterate(run, last)),
    };
    let mut runs = Vec::new();
    // In batches, so that memory does not grow with the number of starts.
    let mut first = usize::from(only_splits);
    while first < n_starts && has_time(&first) {
        let len = if first == 0 && halfway.is_finite() { FIRST_STARTS } else { 64 };
        let batch = (first..n_starts.min(first + len)).into_par_iter().with_max_len(1);
        let tried = batch.filter(has_time).map(trial).collect::<Result<Vec<_>>>()?;
        runs.extend(tried.into_iter().flatten());
        runs = keep_best(problem, runs, n_finished);
        first += len;
        if !runs.is_empty() && runs.iter().all(|run| run.moments.log_likelihood < halfway) {
            runs.truncate(1);
            break;
        }
    }
    if runs.len() > 1 && problem.is_late() {
        runs.truncate(1);
    }
    let finished = runs.into_par_iter().with_max_len(1).map(finish).collect::<Result<Vec<_>>>()?;
    Ok(keep_best(problem, finished.into_iter().flatten().collect(), 1).pop())
}

/// How many times too slow a step is for all the starts, if any may be spared.
fn find_excess(sample: &Sample, shape: Shape, count: usize, plan: &Plan) -> f64 {
    let stored = shape.stored(sample.width) as f64;
    let excess =
        (stored * (sample.n_rows * count) as f64 / CHEAP_STEP).min(stored / SMALL_COVARIANCE);
    if plan.effort.spares_starts && shape.has_correlations() { excess } else { 0.0 }
}

fn draw_start(
    problem: &Problem,
    plan: &Plan,
    count: usize,
    smaller: Option<&Mixture>,
    number: usize,
) -> Result<Option<Mixture>> {
    let rng = &mut stream(plan.seed, (count as u64) << 32 | number as u64);
    let start = match smaller {
        Some(smaller) if number % 2 == 1 => problem.split(smaller, number / 2, rng)?,
        _ => {
            let [means, levels] = problem.draw_seeds(count, 2 - number / 2 % 2, rng)?;
            problem.start_around(means, levels, 1 + (number / 2 + 1) % MAX_ROUNDS)?
        }
    };
    match start {
        Some(start) if plan.anneals => problem.anneal(start, rng),
        start => Ok(start),
    }
}

/// Up to `count` distinct runs: those that the guards admit first, and the likeliest first.
fn keep_best(problem: &Problem, mut runs: Vec<Run>, count: usize) -> Vec<Run> {
    let same = SAME_RUN * problem.sample.total_weight;
    let merit = |run: &Run, margin: f64| (problem.admits(run), run.moments.log_likelihood + margin);
    // The first of equals wins, so that rounding never chooses.
    let ranked = std::iter::from_fn(|| {
        let better = |best: usize, at: usize| {
            if merit(&runs[at], 0.0) > merit(&runs[best], 1e-4 * same) { at } else { best }
        };
        let best = (0..runs.len()).reduce(better)?;
        Some(runs.remove(best))
    });
    keep_distinct(ranked, count, |a, b| {
        (a.moments.log_likelihood - b.moments.log_likelihood).abs() <= same
    })
}
