//! A bitmap of rows for each entry. Bitmaps shorten as the search goes down.

use super::choice::{n_intersected, prefers_masks};
use super::masks;
use super::node::Node;
use super::space::{Database, Space};
use crate::itemsets::query::Layout;
use crate::kernels::{Hit, Kernels, SPARE_MASKS};
use crate::matrix::bitmaps::{Bitmaps, MAX_PLANES, words_for};
use crate::runtime::Result;
use crate::runtime::memory::slots;

/// Pruning more words than this is left to each branch, where it can be shared and cancelled.
const MAX_PRUNE_WORK: usize = 1 << 20;

impl Database for Bitmaps {
    #[inline(always)]
    fn scan_later<K: Kernels>(
        &self,
        node: &Node,
        index: usize,
        space: &mut Space<K>,
    ) -> Result<Option<usize>> {
        if space.plan.query.is_closed && is_covered(node, index, space) {
            return Ok(None);
        }
        let (later, min_support) = (index + 1..node.n_entries, space.plan.query.min_support);
        space.work += (later.len() * self.words()) as u64;
        Ok(Some(self.scan(space.kernels, index, later, min_support, &mut space.later)))
    }

    #[inline(always)]
    fn scan_earlier<K: Kernels>(&self, index: usize, space: &mut Space<K>) -> usize {
        space.work += (index * self.words()) as u64;
        self.scan(space.kernels, index, 0..index, space.plan.query.min_support, &mut space.chosen)
    }

    #[inline(always)]
    fn narrow<K: Kernels>(
        &self,
        node: &Node,
        index: usize,
        space: &mut Space<K>,
        child: &mut Node,
    ) -> Result<()> {
        let (chosen, support) = (&space.chosen[..child.n_entries], node.entries[index].support);
        let (words, needed) = (self.words(), words_for(support as usize));
        let shortens = match words {
            // Kernels take twice as many bitmaps at a time if they fit in half the bits.
            1 => (support as usize).max(16).next_power_of_two() < self.n_bits(),
            _ => needed < words && (needed <= MAX_PLANES || needed <= words / 2),
        };
        space.work += (chosen.len() * words) as u64 * if shortens { 4 } else { 1 };
        if shortens {
            child.bitmaps.project(space.kernels, self, index, support as usize, chosen)?;
        } else {
            child.bitmaps.intersect(self, index, chosen)?;
        }
        if space.plan.needs_rows() {
            child.row_ids.clear();
            child.row_ids.try_reserve(if shortens {
                support as usize
            } else {
                node.row_ids.len()
            })?;
            match shortens {
                true => node.for_each_row(index, |row| child.row_ids.push(row)),
                false => child.row_ids.extend_from_slice(&node.row_ids),
            }
        }
        child.layout = Layout::Bitmaps;
        settle(child, support, space)
    }
}

/// Prunes a node of new bitmaps, which `support` rows hold, and merges its rows if that pays.
#[inline(always)]
pub fn settle<K: Kernels>(node: &mut Node, support: u32, space: &mut Space<K>) -> Result<()> {
    if node.layout == Layout::Bitmaps {
        prune(node, space)?;
        if prefers_masks(node, 64 * node.bitmaps.words(), support, &space.plan) {
            masks::from_bitmaps(node, space)?;
        } else if node.bitmaps.words() == 1 {
            node.n_tabled = n_intersected(node, &space.plan);
        }
    }
    Ok(())
}

/// Whether an earlier entry has all the rows of entry `index`.
#[inline(always)]
fn is_covered<K: Kernels>(node: &Node, index: usize, space: &mut Space<K>) -> bool {
    let mut first = 0;
    if node.is_pruned {
        // Only candidates are left to fear, and among them only those of equal support.
        let support = node.entries[index].support;
        let before = &node.entries[node.n_excluded..index];
        if before.last().is_none_or(|entry| entry.support < support) {
            return false;
        }
        first = node.n_excluded + before.partition_point(|entry| entry.support < support);
    }
    space.work += (index - first) as u64;
    node.bitmaps.any_superset(space.kernels, index, first..index)
}

/// Removes the candidates that an excluded item covers, since every set with one is a repeat.
#[inline(always)]
fn prune<K: Kernels>(node: &mut Node, space: &mut Space<K>) -> Result<()> {
    let candidates = node.candidates();
    let work = candidates.len().saturating_mul(node.n_excluded * node.bitmaps.words());
    node.is_pruned = work <= MAX_PRUNE_WORK;
    if work == 0 || !node.is_pruned {
        return Ok(());
    }
    space.work += work as u64 / 4;
    let mut n_kept = 0;
    let mut judge = |index: usize, is_covered: bool| {
        space.later[n_kept] = Hit::new(0, index);
        n_kept += usize::from(!is_covered);
    };
    if node.bitmaps.words() == 1 {
        let counts = slots(&mut space.intersections.counts, candidates.len() + SPARE_MASKS)?;
        let (excluded, masks) = node.bitmaps.single_words().split_at(node.n_excluded);
        space.kernels.count_supersets(
            (masks, candidates.len()),
            node.bitmaps.n_bits(),
            excluded,
            counts,
        );
        candidates.clone().zip(counts).for_each(|(index, count)| judge(index, *count > 0));
    } else {
        for index in candidates.clone() {
            judge(index, node.bitmaps.any_superset(space.kernels, index, 0..node.n_excluded));
        }
    }
    if n_kept < candidates.len() {
        node.bitmaps.retain(node.n_excluded, &space.later[..n_kept]);
        for (to, hit) in candidates.zip(&space.later[..n_kept]) {
            node.entries[to] = node.entries[hit.position()];
        }
        node.n_entries = node.n_excluded + n_kept;
    }
    Ok(())
}
