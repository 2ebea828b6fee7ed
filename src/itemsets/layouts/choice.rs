//! Chooses a node's layout from its own rows and supports.

use super::node::{Entry, Node};
use crate::itemsets::query::{Layout, Orientation, Plan};
use crate::matrix::bitmaps::{MAX_PLANES, words_for};

/// Counting one member of a list costs about as much as this many words of a bitmap.
pub(super) const WORDS_PER_MEMBER: u64 = 4;
/// A step on lists costs this many words beside its members.
const LIST_STEP_WORDS: f64 = 300.0;
/// Short bitmaps lie in planes, where a word costs this share of what it does in a long one.
const PLANE_DISCOUNT: f64 = 0.25;
/// Turning bitmaps into masks costs about as much as this many steps on them.
const MERGE_STEPS: f64 = 64.0;
/// A step on masks costs as much for each row as this many cells of a table.
const CELLS_PER_ROW: usize = 24;
/// A table of this many candidates still fits a core's own cache.
const MAX_TABLE_WIDTH: usize = 15;

/// Whether a node of `n_rows` is cheaper to branch on as bitmaps than as lists.
pub(super) fn prefers_bitmaps(node: &Node, n_rows: usize, plan: &Plan) -> bool {
    if let Some(layout) = plan.options.layout {
        return layout != Layout::Lists;
    }
    let (entries, candidates) = (&node.entries[..node.n_entries], &node.entries[node.candidates()]);
    // Both costs are those of a usual step.
    let words_read = (entries.len() * words_for(n_rows)) as f64;
    let by_bitmaps =
        if words_for(n_rows) <= MAX_PLANES { words_read * PLANE_DISCOUNT } else { words_read };
    by_bitmaps <= LIST_STEP_WORDS || {
        let ones =
            |entries: &[Entry]| entries.iter().map(|e| u64::from(e.support)).sum::<u64>() as f64;
        let members_read =
            ones(candidates) / candidates.len() as f64 * ones(entries) / n_rows as f64;
        by_bitmaps <= LIST_STEP_WORDS + members_read * WORDS_PER_MEMBER as f64
    }
}

/// Whether enough lies below a node of `n_rows`, with this `support`, to repay merging its rows.
#[inline(always)]
pub fn prefers_masks(node: &Node, n_rows: usize, support: u32, plan: &Plan) -> bool {
    if node.n_entries > 64 || plan.orientation == Orientation::Rows {
        return false;
    }
    match plan.options.layout {
        Some(layout) => layout == Layout::Masks,
        None => words_for(n_rows) > MAX_PLANES && expected_sets(node, support, plan) >= MERGE_STEPS,
    }
}

/// About how many frequent sets lie below `node`, were its candidates independent.
fn expected_sets(node: &Node, support: u32, plan: &Plan) -> f64 {
    let candidates = &node.entries[node.candidates()];
    let (mut left, mut n_sets, mut n_of_size) = (f64::from(support), 0.0, 1.0);
    let Some(usual) = candidates.get(candidates.len() / 2) else { return 0.0 };
    let room = plan.query.max_size.saturating_sub(node.size) as usize;
    for size in 1..=candidates.len().min(room) {
        left *= f64::from(usual.support) / f64::from(support);
        if left < f64::from(plan.query.min_support) {
            break;
        }
        n_of_size *= (candidates.len() + 1 - size) as f64 / size as f64;
        n_sets += n_of_size;
    }
    n_sets
}

/// The most candidates whose table costs less than a step over `n_rows` masks would save.
#[inline(always)]
pub(super) fn table_width(n_rows: usize, plan: &Plan) -> usize {
    let paying = (CELLS_PER_ROW * n_rows).max(16).ilog2() as usize;
    plan.options.table_width.unwrap_or(paying).min(MAX_TABLE_WIDTH)
}
