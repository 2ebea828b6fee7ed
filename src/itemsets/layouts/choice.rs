//! Chooses a node's layout from its own rows and supports.

use super::node::{Entry, Node};
use super::storage::Crossed;
use crate::itemsets::query::{Layout, Orientation, Plan};
use crate::matrix::bitmaps::{MAX_PLANES, words_for};

/// Counting one member of a list costs about as much as this many words of a bitmap.
pub(super) const WORDS_PER_MEMBER: u64 = 4;
/// A step on lists costs this many words beside its members.
const LIST_STEP_WORDS: f64 = 300.0;
/// And a step on crossed bitmaps, beside its blocks.
const CROSSED_STEP_WORDS: f64 = 100.0;
/// Adding up one block of a row costs this many words.
pub(super) const WORDS_PER_BLOCK: usize = 3;
/// Rows are read at random, so crossed bitmaps pay only while they stay in the cache.
const MAX_BLOCKS: usize = 1 << 17;
/// A step's ones make about this share of the frequent entries that they could.
const FREQUENT_SHARE: f64 = 0.125;
/// Short bitmaps lie in planes, where a word costs this share of what it does in a long one.
const PLANE_DISCOUNT: f64 = 0.25;
/// Turning bitmaps into masks costs about as much as this many steps on them.
const MERGE_STEPS: f64 = 64.0;
/// A step on masks costs as much for each row as this many cells of a table.
const CELLS_PER_ROW: usize = 24;
/// Rows of masks are merged anew after this many of their node's branches.
const STEPS_PER_MERGE: usize = 3;
/// A table of this many candidates still fits a core's own cache.
const MAX_TABLE_WIDTH: usize = 15;
/// A thread stores all of a table's sets before it can pause, so they may have about so many items.
const MAX_TABLE_ITEMS: u32 = 1 << 18;

/// The layout, other than masks, in which a node of `n_rows` is cheapest to branch on.
pub(super) fn cheapest_layout(node: &Node, n_rows: usize, plan: &Plan) -> Layout {
    let n_blocks = Crossed::blocks_for(node.n_entries);
    let may_cross = plan.query.min_support <= Crossed::MAX_COUNT
        && n_rows.saturating_mul(n_blocks) <= MAX_BLOCKS;
    match plan.options.layout {
        Some(Layout::Lists) => return Layout::Lists,
        Some(Layout::Crossed) if may_cross => return Layout::Crossed,
        Some(_) => return Layout::Bitmaps,
        None => {}
    }
    let (entries, candidates) = (&node.entries[..node.n_entries], &node.entries[node.candidates()]);
    // All costs are those of a usual step.
    let words = words_for(n_rows);
    let discount = if words <= MAX_PLANES { PLANE_DISCOUNT } else { 1.0 };
    let by_bitmaps = (entries.len() * words) as f64 * discount;
    if by_bitmaps <= CROSSED_STEP_WORDS {
        return Layout::Bitmaps;
    }
    let ones = |entries: &[Entry]| entries.iter().map(|e| u64::from(e.support)).sum::<u64>() as f64;
    let rows_read = ones(candidates) / candidates.len() as f64;
    let members_read = rows_read * ones(entries) / n_rows as f64;
    let by_lists = LIST_STEP_WORDS + members_read * WORDS_PER_MEMBER as f64;
    let n_frequent = FREQUENT_SHARE * members_read / f64::from(plan.query.min_support);
    // Entries are read in full if they are frequent, and the step's own twice.
    let words_read = (n_frequent.min(entries.len() as f64) + 2.0) * words as f64;
    let set_up = ((2 * n_rows * n_blocks) as f64 + ones(entries)) / candidates.len() as f64;
    let by_crossed =
        CROSSED_STEP_WORDS + set_up + rows_read * (n_blocks * WORDS_PER_BLOCK) as f64 + words_read;
    if may_cross && by_crossed < by_bitmaps.min(by_lists) {
        Layout::Crossed
    } else if by_bitmaps <= by_lists {
        Layout::Bitmaps
    } else {
        Layout::Lists
    }
}

/// How many of the last candidates of a node of one-word bitmaps to intersect at once.
#[inline(always)]
pub(super) fn n_intersected(node: &Node, plan: &Plan) -> usize {
    if plan.query.is_maximal {
        return 0;
    }
    plan.options
        .table_width
        .unwrap_or(usize::MAX)
        .min(widest_table(node.size, plan))
        .min(node.candidates().len())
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

/// How many of the last candidates of a node of `n_rows` masks to table, and how many to defer.
#[inline(always)]
pub(super) fn split_candidates(
    n_rows: usize,
    n_candidates: usize,
    size: u32,
    plan: &Plan,
) -> (usize, usize) {
    // The most whose table costs less than a step would save.
    let paying = (CELLS_PER_ROW * n_rows).max(16).ilog2() as usize;
    let n_tabled = plan.options.table_width.unwrap_or(paying).min(widest_table(size, plan));
    // In a search for maximal sets, excluding an item merges no rows.
    if n_candidates > n_tabled + 2 * STEPS_PER_MERGE && !plan.query.is_maximal {
        return (0, n_candidates - STEPS_PER_MERGE);
    }
    (n_tabled.min(n_candidates), 0)
}

/// The most candidates that a node of `size` items may finish together.
#[inline(always)]
fn widest_table(size: u32, plan: &Plan) -> usize {
    if !plan.stores {
        return MAX_TABLE_WIDTH;
    }
    (MAX_TABLE_ITEMS.ilog2().saturating_sub((size | 1).ilog2()) as usize).min(MAX_TABLE_WIDTH)
}
