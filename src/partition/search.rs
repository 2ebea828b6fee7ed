//! The search over views that each have a mixture of their own: chains, polish and refit.

use rand::RngExt;
use rayon::prelude::*;

use super::chain::{propose, run_chain};
use super::exact::search_all;
use super::polish::descend;
use super::scores::{CAREFUL, QUICK, Score, Scores};
use super::subset::{Subset, Views, members};
use super::{Chain, Partition, Schedule, Settings, View};
use crate::memory::collect;
use crate::mixture::Scale;
use crate::random::stream;
use crate::runtime::Control;
use crate::{Error, Result, Simd, Table};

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
    let Some(schedule) = schedule else {
        return finish(&search_all(table.width(), careful, control)?, Vec::new(), careful);
    };
    let sample = sample_rows(table, settings.seed)?;
    let quick = &scores(sample.as_ref().unwrap_or(table), QUICK);
    let margin = MARGIN + MARGIN_PER_ROW * quick.table.height() as f64;

    let share = 1.0 / settings.starts.len() as f64;
    let run = |(number, start): (usize, &Vec<u32>)| {
        let generator = &mut stream(settings.seed, 1 + number as u64);
        let after_step = || {
            control.advance(0.7 * share / schedule.n_steps as f64);
            control.check()
        };
        let propose =
            |views: &_, generator: &mut _| propose(views, schedule.split_merge, generator);
        let mut walked =
            run_chain(Views::from_labels(start), schedule, quick, propose, generator, after_step)?;
        if schedule.polishes {
            walked.best = descend(walked.best, quick, 0.0, quick)?;
        }
        Ok(walked)
    };
    let walks = settings
        .starts
        .par_iter()
        .enumerate()
        .with_max_len(1)
        .map(run)
        .collect::<Result<Vec<_>>>()?;

    // One after another, so that chains which agree share every careful fit.
    let (mut chains, mut best) = (Vec::new(), None::<(Views, f64)>);
    for walked in walks {
        let (views, criterion) = if schedule.refits {
            let views = descend(walked.best, quick, margin, careful)?;
            (views.clone(), careful.of_views(&views)?)
        } else {
            (walked.best.clone(), quick.of_views(&walked.best)?)
        };
        chains.push(Chain { labels: views.to_labels(), trace: walked.trace });
        if best.as_ref().is_none_or(|best| criterion < best.1 - 1e-10 * best.1.abs()) {
            best = Some((views, criterion));
        }
        control.advance(0.3 * share);
    }
    finish(&best.expect("there is at least one chain").0, chains, careful)
}

fn sample_rows(table: &Table, seed: u64) -> Result<Option<Table>> {
    if table.height() <= QUICK_ROWS {
        return Ok(None);
    }
    let (mut rows, generator) = (collect(0..table.height())?, &mut stream(seed, 0));
    for at in 0..QUICK_ROWS {
        rows.swap(at, generator.random_range(at as u64..table.height() as u64) as usize);
    }
    table.take(&rows[..QUICK_ROWS]).map(Some)
}

fn finish(views: &Views, chains: Vec<Chain>, careful: &Scores) -> Result<Partition> {
    let fit_view = |&view: &Subset| {
        let unfit =
            "the search ended on a view that has too few rows, or is singular; raise n_steps";
        let fit = careful.fit(view)?.ok_or_else(|| Error::Invalid(unfit.into()))?;
        Ok(View { columns: members(view).collect(), fit })
    };
    let views =
        views.subsets().par_iter().with_max_len(1).map(fit_view).collect::<Result<Vec<_>>>()?;
    Ok(Partition {
        criterion: views.iter().map(|view| view.fit.chosen.criterion).sum(),
        views,
        chains,
    })
}
