//! The closed sets of the highest support, without a threshold.
//!
//! The threshold falls until there are enough sets. During each search it rises to the support of
//! the worst of the best so far, so that falling too far costs little.

use std::cmp::Reverse;

use super::closed::Search;
use crate::itemsets::output::{Itemsets, too_many};
use crate::itemsets::query::{Limits, Options, Query};
use crate::matrix::BinaryMatrix;
use crate::runtime::memory::collect;
use crate::runtime::parallel::sort_by_key;
use crate::runtime::{Control, Result};

/// Ranking after fewer new sets than this would cost more than it prunes.
const MIN_BATCH: usize = 1 << 10;

/// The `k` sets of the highest support among those that answer `query`, best first. Sets of equal
/// support come in the order of their columns.
pub fn top_itemsets(
    matrix: &BinaryMatrix,
    k: usize,
    query: Query,
    options: Options,
    control: &Control,
) -> Result<Itemsets> {
    let max_bytes = options.limits.max_bytes;
    let options = Options { limits: Limits::NONE, ..options };
    let mut support = first_threshold(matrix, k, query, control)?;
    let mut certain = Itemsets::empty(matrix.n_columns());
    loop {
        let mut search =
            Search::new(matrix, Query { min_support: support, ..query }, options, control)?;
        let mut best = Itemsets::empty(matrix.n_columns());
        // Ranking millions takes seconds, so it ends at the deadline if there is an earlier answer.
        let rank = |all: &Itemsets| match certain.supports.len() > MIN_BATCH {
            true => control.until_late(|| keep_best(all, k, control)),
            false => keep_best(all, k, control).map(Some),
        };
        loop {
            let batch = search.next_batch(best.supports.len().max(MIN_BATCH), control)?;
            if batch.supports.is_empty() {
                break;
            }
            best.extend(&batch)?;
            if best.supports.len() >= k {
                let Some(ranked) = rank(&best)? else { return Ok(certain) };
                best = ranked;
            }
            if best.bytes() > max_bytes {
                return Err(too_many(max_bytes, ("lower", &["k"])));
            }
            if let Some(&worst) = best.supports.get(k.wrapping_sub(1)) {
                search.raise(worst as u32);
            }
        }
        if best.supports.len() < k {
            let Some(ranked) = rank(&best)? else { return Ok(certain) };
            best = ranked;
        }
        if control.was_late() {
            // The last whole search found every set down to its threshold.
            let least = certain.supports.last().copied().unwrap_or(u64::MAX);
            let n_known = best.supports.partition_point(|&support| support >= least);
            let n_wanted = k - certain.supports.len();
            certain.extend(&best.take((n_known..best.supports.len()).take(n_wanted))?)?;
            return Ok(certain);
        }
        if best.supports.len() == k || support == query.min_support {
            return Ok(best);
        }
        certain = best;
        // Among dense columns the sets multiply with each row that they may lack.
        let n_lacking = (matrix.n_rows() as u32).saturating_sub(support);
        support = (support - support.min(n_lacking).div_ceil(2).max(1)).max(query.min_support);
    }
}

/// A threshold that is unlikely to be far below the support of the `k`th set.
fn first_threshold(
    matrix: &BinaryMatrix,
    k: usize,
    query: Query,
    control: &Control,
) -> Result<u32> {
    let (mut sums, n_rows) = (matrix.column_sums(control)?, matrix.n_rows() as u32);
    sums.sort_unstable_by_key(|&sum| Reverse(sum));
    let sum_at = |place: usize| sums.get(place).copied().unwrap_or(0);
    // Fewer columns than this have fewer than `k` subsets.
    let of_enough = sum_at(k.max(1).ilog2() as usize);
    // The commonest columns that make a large enough set share at least these rows.
    let size = query.min_size as usize;
    let shared = sums.iter().take(size).fold(n_rows, |left, sum| left.saturating_sub(n_rows - sum));
    Ok(of_enough.min(shared.max(sum_at(size - 1) / 2)).max(query.min_support))
}

fn keep_best(all: &Itemsets, k: usize, control: &Control) -> Result<Itemsets> {
    let mut ranked =
        collect(all.supports.iter().map(|&support| Reverse(support)).zip(0..all.supports.len()))?;
    sort_by_key(&mut ranked, &|&(support, _)| support, control)?;
    let mut best = Itemsets::empty(all.sets.n_columns());
    for tied in ranked.chunk_by_mut(|a, b| a.0 == b.0) {
        let n_wanted = k - best.supports.len();
        if n_wanted == 0 {
            break;
        }
        sort_by_key(tied, &|&(_, at)| all.sets.row(at), control)?;
        for &(Reverse(support), at) in tied.iter().take(n_wanted) {
            control.check()?;
            best.push(all.sets.row(at), support)?;
        }
    }
    Ok(best)
}
