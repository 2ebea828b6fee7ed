//! Biclusters that may have some zeros in each row and in each column.
//!
//! Yang, Fayyad and Bradley (2001) bound the zeros in each row, which still admits columns of
//! zeros; here both sides are bounded. Finding all such biclusters is NP-hard, so they are grown
//! from closed sets, largest first. A set that mostly lies in a bicluster already grown is skipped.

mod grow;
mod tolerance;

use std::sync::Mutex;

use rayon::prelude::*;

pub use tolerance::Tolerance;

use super::output::{FEWER, Itemsets, too_many};
use super::query::{Limits, Options, Query};
use super::search::closed::{closed_itemsets, count_closed_itemsets};
use super::select::ranking::{Biclusters, Selection, keep_ranked};
use crate::matrix::{Axis, BinaryMatrix};
use crate::runtime::memory::zeros;
use crate::runtime::{Control, Error, Result, lock};
use grow::Grower;

/// The budget for mining cores, in sets and in work.
const MAX_CORES: u64 = 250_000;
const BASE_WORK: u64 = 200_000_000;
const WORK_PER_ONE: u64 = 500;
/// Threads take this many columns at a time.
const BATCH: usize = 64;

/// Grows up to `max_biclusters` biclusters that meet both bounds and the minima of `query`, and
/// that no one row or column can join. The largest come first.
pub fn tolerant_biclusters(
    matrix: &BinaryMatrix,
    query: Query,
    tolerance: Tolerance,
    max_biclusters: usize,
    options: Options,
    control: &Control,
) -> Result<Biclusters> {
    let max_bytes = options.limits.max_bytes;
    let selection = Selection { n_clusters: max_biclusters, max_overlap: 1.0, max_bytes };
    let is_exact = tolerance == Tolerance::default();
    let mut cores = control.within(0.4, || {
        let find_query = || within_budget(matrix, query, options, control);
        let reachable = if is_exact { query } else { control.within(0.5, find_query)? };
        closed_itemsets(matrix, reachable, options, control)
    })?;
    let by_column = matrix.transpose()?;
    let growers =
        Growers { fibers: [matrix, &by_column], query, tolerance, control, idle: Mutex::default() };
    let biclusters = if is_exact {
        keep_ranked(&by_column, &cores, selection, |core| Ok(Some(core)), control)
    } else {
        control.within(0.3, || add_greedy_cores(&mut cores, &growers, max_bytes))?;
        let covering = Selection { max_overlap: tolerance.cover(), ..selection };
        let grow = |core| growers.lend(|grower| grower.grow(&core));
        keep_ranked(&by_column, &cores, covering, grow, control)
            .and_then(|grown| grown.select(selection, control))
    };
    biclusters.map_err(|error| {
        if matches!(error, Error::Limit(_)) { too_many(max_bytes, FEWER) } else { error }
    })
}

/// `query`, with its support raised until the closed sets are few enough. A large noisy bicluster
/// holds astronomically many, and one of them is enough to find it.
fn within_budget(
    matrix: &BinaryMatrix,
    mut query: Query,
    options: Options,
    control: &Control,
) -> Result<Query> {
    let max_work = BASE_WORK + WORK_PER_ONE * matrix.n_ones() as u64;
    let options =
        Options { limits: Limits { max_sets: MAX_CORES, max_work, ..Limits::NONE }, ..options };
    loop {
        match count_closed_itemsets(matrix, query, options, control) {
            Err(Error::Limit(_)) => query.min_support += query.min_support.div_ceil(4),
            counted => return counted.map(|_| query),
        }
    }
}

/// Adds a closed set for each column, since a noisy bicluster may hold none that meets the minima.
fn add_greedy_cores(cores: &mut Itemsets, growers: &Growers, max_bytes: u64) -> Result<()> {
    let by_column = growers.fibers[Axis::Columns];
    let (mut columns, mut is_done) =
        (0..by_column.n_rows() as u32, zeros::<bool>(by_column.n_rows())?);
    while !(columns.is_empty() || columns.start > 0 && growers.control.is_late()) {
        let batch: Vec<u32> =
            columns.by_ref().filter(|&at| !is_done[at as usize]).take(BATCH).collect();
        let found =
            batch.into_par_iter().map(|column| growers.lend(|grower| grower.core_from(column)));
        for (items, support) in found.collect::<Result<Vec<_>>>()?.into_iter().flatten() {
            // A column that has just the rows of this set would lead to it again.
            for &item in &items {
                is_done[item as usize] |= by_column.row(item as usize).len() == support;
            }
            cores.push(&items, support as u64)?;
        }
        if cores.bytes() > max_bytes {
            return Err(too_many(max_bytes, FEWER));
        }
    }
    Ok(())
}

/// A grower has a slot for every fiber, so each is used again.
struct Growers<'a> {
    fibers: [&'a BinaryMatrix; 2],
    query: Query,
    tolerance: Tolerance,
    control: &'a Control,
    idle: Mutex<Vec<Grower<'a>>>,
}

impl Growers<'_> {
    fn lend<T>(&self, job: impl FnOnce(&mut Grower) -> Result<T>) -> Result<T> {
        let spare = lock(&self.idle).pop();
        let mut grower = spare.map_or_else(
            || Grower::new(self.fibers, self.query, self.tolerance, self.control),
            Ok,
        )?;
        job(&mut grower).inspect(|_| lock(&self.idle).push(grower))
    }
}
