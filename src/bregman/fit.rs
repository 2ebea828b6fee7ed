//! Restarts of the hard algorithm, and then the softening of the best.

use rayon::prelude::*;

use super::model::divergence::Divergence;
use super::model::fitted::{Fit, Model};
use super::model::problem::Problem;
use super::model::settings::{Settings, Start, Stop};
use super::start::embed::embed_here;
use super::start::labels::Starter;
use super::steps::contrast::contrast_blocks;
use super::steps::solver::Solver;
use super::steps::state::{State, first_effects};
use crate::matrix::{Axis, Cells, Summary};
use crate::runtime::memory::has_room_for;
use crate::runtime::rng::{Rng, stream};
use crate::runtime::{Control, Error, Part, Result};

/// The automatic temperature, as a share of the median gap between the best two clusters' costs.
const TEMPERATURE_SHARE: f64 = 0.15;
/// Two clusters have merged once the cosine of their memberships passes this.
const MERGED: f64 = 0.9;
const ITERATIONS_BETWEEN_CHECKS: usize = 8;
/// After this many halvings, a side whose clusters still merge stays hard.
const MAX_COOLINGS: usize = 12;
/// Restarts run side by side while their sums take no more values than this in all.
const MAX_PARALLEL_VALUES: usize = 1 << 24;

/// Draws a start. It is owned, so that its embedding is freed before the soft fit needs the room.
type Begin<'a, G> = Box<dyn Fn(&mut Rng) -> Result<G> + Sync + 'a>;

struct Run<G> {
    solver: G,
    history: Vec<f64>,
    has_converged: bool,
}

pub(super) fn fit<D: Divergence>(
    cells: Cells,
    summary: Summary,
    settings: &Settings,
    control: &Control,
) -> Result<Fit> {
    check_room(cells.shape(), settings)?;
    let problem = &Problem::new::<D>(cells, summary, settings.basis, None, control)?;
    let starter = Starter::new(problem, settings, |scaling, rng| {
        embed_here(problem, scaling, settings.n_clusters, rng)
    })?;
    let effects =
        [&first_effects::<D>(problem, Axis::Rows)?, &first_effects::<D>(problem, Axis::Columns)?];
    let begin = move |rng: &mut _| State::new::<D>(problem, starter.draw(rng)?, effects);
    search::<D, _>(problem, settings, Box::new(begin))
}

pub(super) fn check_room(shape: [usize; 2], settings: &Settings) -> Result<()> {
    let fits = |axis| (1..=shape[axis]).contains(&settings.n_clusters[axis]);
    if !Axis::BOTH.into_iter().all(fits) || settings.n_starts == 0 {
        return Err(Error::Invalid("every cluster needs a member, and a fit needs a start".into()));
    }
    let n_values = (shape[0] + shape[1]).saturating_mul(settings.n_clusters.iter().sum());
    if !has_room_for(n_values) {
        let problem = format!(
            "the memberships and their sums need {} GB, which is more than this process can have; \
             lower",
            n_values.div_ceil(125_000_000)
        );
        return Err(Error::Limit(Part::advice(&problem, &["n_row_clusters", "n_column_clusters"])));
    }
    Ok(())
}

pub(super) fn search<D: Divergence, G: Solver>(
    problem: &Problem,
    settings: &Settings,
    begin: Begin<G>,
) -> Result<Fit> {
    let hard_share = if settings.temperatures == Some([0.0; 2]) { 1.0 } else { 0.8 };
    let hard =
        problem.control.within(hard_share, || best_hard_run::<D, G>(problem, settings, begin))?;
    let (Run { solver, history, has_converged }, temperatures) =
        soften::<D, G>(problem, settings, hard)?;

    let (State { sides: [mut rows, mut columns], blocks, inertia }, block_sums) =
        solver.finish::<D>(problem)?;
    let (block_means, contrasts) = contrast_blocks::<D>(problem, &block_sums)?;
    Ok(Fit {
        row_memberships: rows.memberships.take_shares()?,
        model: Model {
            frame: problem.frame,
            temperature: temperatures[0],
            blocks,
            column_memberships: columns.memberships.take_shares()?,
            column_effects: columns.effects,
        },
        row_effects: rows.effects,
        block_means,
        contrasts,
        temperatures,
        history,
        inertia,
        has_converged,
    })
}

fn best_hard_run<D: Divergence, G: Solver>(
    problem: &Problem,
    settings: &Settings,
    begin: Begin<G>,
) -> Result<Run<G>> {
    let n_starts = if matches!(settings.start, Start::Given(_)) { 1 } else { settings.n_starts };
    let restart = |number: usize| {
        if number > 0 && problem.control.is_late() {
            return Ok(None);
        }
        let rng = &mut stream(settings.seed, 2 + number as u64);
        let solver = begin(rng)?;
        let run = iterate::<D, G>(problem, settings, solver, [0.0; 2], rng, |_| Ok(false))?;
        problem.control.advance(0.9 / n_starts as f64);
        Ok(Some(run))
    };

    let sums = |axis: Axis| problem.shape[axis] * settings.n_clusters[axis.other() as usize];
    let at_once = (MAX_PARALLEL_VALUES / (sums(Axis::Rows) + sums(Axis::Columns))).clamp(1, 256);
    let mut best: Option<Run<G>> = None;
    let has_time = |&first: &usize| first == 0 || !problem.control.is_late();
    for first in (0..n_starts).step_by(at_once).take_while(has_time) {
        let batch = (first..n_starts.min(first + at_once)).into_par_iter().with_max_len(1);
        for run in batch.map(restart).collect::<Result<Vec<_>>>()?.into_iter().flatten() {
            // The first of equals wins, so that rounding never chooses among relabellings.
            if best.as_ref().is_none_or(|best| {
                run.solver.state().inertia < best.solver.state().inertia - problem.noise
            }) {
                best = Some(run);
            }
        }
    }
    Ok(best.expect("there is at least one start"))
}

/// Continues from `hard` at the given temperatures, or at ones under which no clusters merge.
fn soften<D: Divergence, G: Solver>(
    problem: &Problem,
    settings: &Settings,
    hard: Run<G>,
) -> Result<(Run<G>, [f64; 2])> {
    let warm =
        |axis| Ok::<_, Error>(TEMPERATURE_SHARE * median(hard.solver.gaps::<D>(problem, axis)?));
    let is_automatic = settings.temperatures.is_none();
    let mut temperatures = match settings.temperatures {
        Some(given) => given,
        None => [warm(Axis::Rows)?, warm(Axis::Columns)?],
    };
    let mut coolings = [0; 2];
    while temperatures != [0.0; 2] {
        let rng = &mut stream(settings.seed, 1);
        let has_merged_clusters =
            |solver: &G| Ok(is_automatic && find_merged(problem, solver)? != [false; 2]);
        let run = iterate::<D, G>(
            problem,
            settings,
            hard.solver.clone(),
            temperatures,
            rng,
            has_merged_clusters,
        )?;
        if !has_merged_clusters(&run.solver)? {
            return Ok((run, temperatures));
        }
        for (side, has_merged) in find_merged(problem, &run.solver)?.into_iter().enumerate() {
            if has_merged {
                coolings[side] += 1;
                temperatures[side] *= if coolings[side] > MAX_COOLINGS { 0.0 } else { 0.5 };
            }
        }
    }
    Ok((hard, temperatures))
}

fn median(mut values: Vec<f64>) -> f64 {
    values.par_sort_unstable_by(f64::total_cmp);
    match values.len() {
        0 => 0.0,
        count => values[count / 2].midpoint(values[(count - 1) / 2]),
    }
}

fn iterate<D: Divergence, G: Solver>(
    problem: &Problem,
    settings: &Settings,
    mut solver: G,
    temperatures: [f64; 2],
    rng: &mut Rng,
    has_merged_clusters: impl Fn(&G) -> Result<bool>,
) -> Result<Run<G>> {
    let is_backfitted = problem.has_holes() && !problem.basis.is_block_average();
    let (mut history, mut has_converged) = (Vec::new(), false);
    while history.len() < settings.max_iter && !has_converged {
        if !history.is_empty() && problem.control.is_late() {
            break;
        }
        let (before, mut moved) = (solver.state().objective(temperatures), 0f64);
        for (axis, temperature) in Axis::BOTH.into_iter().zip(temperatures) {
            moved = moved.max(solver.half_step::<D>(problem, axis, temperature, rng)?);
        }
        let (after, inertia) = (solver.state().objective(temperatures), solver.state().inertia);
        history.push(after);
        let gained_under = |share: f64| before - after <= share * inertia + problem.noise;
        has_converged = match settings.stop {
            Stop::Objective => gained_under(settings.tol),
            // Backfitting may still be on its way when the memberships have settled.
            Stop::Memberships => {
                moved <= settings.tol && (!is_backfitted || gained_under(settings.tol / 100.0))
            }
        };
        if history.len().is_multiple_of(ITERATIONS_BETWEEN_CHECKS) && has_merged_clusters(&solver)?
        {
            break;
        }
    }
    Ok(Run { solver, history, has_converged })
}

/// For each side, whether two of its clusters have nearly the same memberships.
fn find_merged(problem: &Problem, solver: &impl Solver) -> Result<[bool; 2]> {
    let mut merged = [false; 2];
    for (merged, axis) in merged.iter_mut().zip(Axis::BOTH) {
        if let Some(dots) = solver.overlaps(problem, axis)? {
            let are_alike =
                |a: usize, b: usize| dots[a][b] > MERGED * (dots[a][a] * dots[b][b]).sqrt();
            *merged = (0..dots.height()).any(|a| (0..a).any(|b| are_alike(a, b)));
        }
    }
    Ok(merged)
}
