//! The search over views that each have a mixture of their own: chains, polish and refit.

use rand::RngExt;
use rayon::prelude::*;

use super::chain::{Walked, propose, run_chain};
use super::exact::search_all;
use super::fitted::{Chain, Partition, View, choose_chain};
use super::polish::descend;
use super::scores::{CAREFUL, QUICK, Score, Scores};
use super::settings::{Schedule, Settings};
use super::subset::{Subset, Views, members};
use crate::kernels::Simd;
use crate::matrix::Table;
use crate::mixture::{Fit, Scale};
use crate::runtime::memory::collect;
use crate::runtime::rng::stream;
use crate::runtime::{Control, Error, Result};

/// Chains see a sample of this many rows. More would slow them, and freeze them from the start.
const QUICK_ROWS: usize = 2000;
/// A move is refitted if its quick cost is below this, plus the next for each of those rows.
const MARGIN: f64 = 40.0;
const MARGIN_PER_ROW: f64 = 0.2;

/// Runs the chains of `schedule` or, without one, the exact search.
pub(super) fn search(
    table: &Table,
    settings: &Settings,
    schedule: Option<Schedule>,
    simd: Simd,
    control: &Control,
) -> Result<Partition> {
    let scales = &Scale::of_columns(table, None)?;
    let scores = |table, effort| Scores {
        table,
        scales,
        settings,
        effort,
        simd,
        control,
        cache: Default::default(),
    };
    let careful = &scores(table, CAREFUL);
    let sample = sample_rows(table, settings.seed)?;
    let quick = &scores(sample.as_ref().unwrap_or(table), QUICK);
    let finish = |views: &Views, chains| {
        let mut fitted = control.strictly(|| fit_views(views, |view| careful.fit(view)));
        if control.is_late() {
            let all_rows = scores(table, QUICK);
            fitted = fit_views(views, |view| match quick.fit(view)? {
                Some(of_sample) if sample.is_some() => careful.extend(view, of_sample),
                None if sample.is_some() => all_rows.fit(view),
                fit => Ok(fit),
            });
        }
        let mut views = fitted?;
        for view in &mut views {
            view.alone =
                if control.is_late() { f64::INFINITY } else { careful.of_each(&view.columns)? };
        }
        let criterion = views.iter().map(|view| view.fit.chosen.criterion).sum();
        Ok(Partition { views, criterion, chains })
    };
    let Some(schedule) = schedule else {
        let best = control.within(0.9, || search_all(settings.features.len(), careful, control))?;
        return finish(&best, Vec::new());
    };

    let share = 1.0 / settings.starts.len() as f64;
    let walk = |(number, start): (usize, &Vec<u32>)| {
        let rng = &mut settings.rng(number);
        let after_step = || {
            control.advance(0.7 * share / schedule.n_steps as f64);
            control.check()
        };
        let propose = |views: &_, rng: &mut _| propose(views, schedule.split_merge, rng);
        run_chain(Views::from_labels(start), schedule, quick, propose, rng, after_step)
    };
    let starts = settings.starts.par_iter().enumerate().with_max_len(1);
    let mut walks = control.within(0.5, || starts.map(walk).collect::<Result<Vec<_>>>())?;
    if schedule.polishes {
        let polish = |walked: &mut Walked| {
            descend(walked.best.clone(), quick, 0.0, quick).map(|views| walked.best = views)
        };
        control.within(0.6, || walks.par_iter_mut().with_max_len(1).try_for_each(polish))?;
    }
    let mut costs = Vec::new();
    if schedule.refits {
        let margin = MARGIN + MARGIN_PER_ROW * quick.table.height() as f64;
        let refit = |walked: &mut Walked| {
            walked.best = descend(walked.best.clone(), quick, margin, careful)?;
            control.advance(0.3 * share);
            if control.is_late() { Ok(f64::INFINITY) } else { careful.of_views(&walked.best) }
        };
        // One after another, so that chains which agree share every careful fit.
        costs = control.within(0.7, || walks.iter_mut().map(refit).collect::<Result<_>>())?;
    }
    if costs.is_empty() || costs.contains(&f64::INFINITY) {
        costs = walks.iter().map(|walked| quick.of_views(&walked.best)).collect::<Result<_>>()?;
    }
    let best = walks[choose_chain(&costs)].best.clone();
    let to_chain = |(walked, cost): (Walked, f64)| Chain {
        labels: walked.best.to_labels(),
        trace: walked.trace,
        cost,
    };
    finish(&best, walks.into_iter().zip(costs).map(to_chain).collect())
}

fn sample_rows(table: &Table, seed: u64) -> Result<Option<Table>> {
    if table.height() <= QUICK_ROWS {
        return Ok(None);
    }
    let (mut rows, rng) = (collect(0..table.height())?, &mut stream(seed, 0));
    for at in 0..QUICK_ROWS {
        rows.swap(at, rng.random_range(at as u64..table.height() as u64) as usize);
    }
    table.take(&rows[..QUICK_ROWS]).map(Some)
}

fn fit_views(
    views: &Views,
    fit: impl Fn(Subset) -> Result<Option<Fit>> + Sync,
) -> Result<Vec<View>> {
    let fit_view = |&view: &Subset| {
        let unfit =
            "the search ended on a view that has too few rows, or is singular; raise n_steps";
        let fit = fit(view)?.ok_or_else(|| Error::Invalid(unfit.into()))?;
        Ok(View { columns: members(view).collect(), fit, alone: f64::INFINITY })
    };
    views.subsets().par_iter().with_max_len(1).map(fit_view).collect()
}
