//! Parallel loops whose sums round alike on any number of threads.
//!
//! Work is cut by its size alone, and the parts are joined in a fixed order.

use std::ops::Range;

use rayon::prelude::*;

use super::control::Control;
use super::error::Result;

/// A task is worth handing to another thread at about this many operations.
const TASK_WORK: usize = 1 << 17;

/// How many items of `work` operations each make up a task.
pub(crate) fn grain(work: usize) -> usize {
    (TASK_WORK / work.max(1)).max(1)
}

/// Halves `range` into parts of at most `grain`, and joins what `part` makes of each.
pub(crate) fn reduce<T: Send>(
    range: Range<usize>,
    grain: usize,
    control: &Control,
    part: &(impl Fn(Range<usize>) -> Result<T> + Sync),
    join: &(impl Fn(T, T) -> T + Sync),
) -> Result<T> {
    control.check()?;
    if range.len() <= grain.max(1) {
        return part(range);
    }
    let middle = range.start + range.len() / 2;
    let half = |range| reduce(range, grain, control, part, join);
    let (first, second) = rayon::join(|| half(range.start..middle), || half(middle..range.end));
    Ok(join(first?, second?))
}

/// Sorts in pieces that are short enough for a cancelled job to end promptly.
pub(crate) fn sort_by_key<T: Send, K: Ord>(
    values: &mut [T],
    key: &(impl Fn(&T) -> K + Sync),
    control: &Control,
) -> Result<()> {
    control.check()?;
    if values.len() <= TASK_WORK {
        values.par_sort_unstable_by_key(key);
        return Ok(());
    }
    let (low, _, high) = values.select_nth_unstable_by_key(values.len() / 2, key);
    let (low, high) =
        rayon::join(|| sort_by_key(low, key, control), || sort_by_key(high, key, control));
    low.and(high)
}
