//! A word of entries for each row, for dense nodes.
//!
//! Rows that have the same candidates hold the same sets below the node, so they merge into one
//! with a weight. It keeps the excluded items that all of them have, which is all that a closure
//! asks. The idea is from LCM 3 (Uno, Kiyomi and Arimura, 2005).

use std::iter::repeat_n;
use std::ops::Range;

use super::choice::split_candidates;
use super::node::Node;
use super::space::{Database, Space};
use super::storage::{MaskScratch, Masks, Rows};
use crate::itemsets::query::Layout;
use crate::kernels::{Hit, Kernels, SPARE_HITS};
use crate::runtime::Result;
use crate::runtime::memory::{collect, slots};

/// The work on each row, in words read.
const SELECT_WORK: u64 = 2;
const WEIGH_WORK: u64 = 3;
const MERGE_WORK: u64 = 10;

impl Rows {
    #[inline(always)]
    pub fn parts(&self) -> (&[u64], &[u32]) {
        (&self.bits[..self.len], &self.weights[..self.len])
    }

    #[inline(always)]
    fn room(&mut self, len: usize) -> Result<(&mut [u64], &mut [u32])> {
        Ok((slots(&mut self.bits, len + SPARE_HITS)?, slots(&mut self.weights, len + SPARE_HITS)?))
    }

    /// Whether one of the `possible` items is in every row that has `bit`.
    #[inline(always)]
    fn covers(&self, mut possible: u64, bit: u64) -> bool {
        for run in self.parts().0.chunks(64) {
            if possible == 0 {
                return false;
            }
            for &bits in run {
                possible &= if bits & bit != 0 { bits } else { u64::MAX };
            }
        }
        possible != 0
    }
}

impl Masks {
    #[inline(always)]
    pub(super) fn rows(&self) -> &Rows {
        &self.rows
    }

    /// The bits of some entries.
    #[inline(always)]
    pub(super) fn bits(&self, entries: Range<usize>) -> u64 {
        self.places[entries].iter().fold(0, |bits, place| bits | 1 << place)
    }

    /// Weighs each bit among the rows that have all of `wanted`.
    #[inline(always)]
    pub(super) fn weigh<K: Kernels>(&self, wanted: u64, space: &mut Space<K>) -> Result<()> {
        let (MaskScratch { rows, totals, .. }, kernels) = (&mut space.masks, space.kernels);
        rows.len = kernels.select(self.rows.parts(), wanted, rows.room(self.rows.len)?);
        let n_bits = self.places.len();
        slots(totals, 64)?.copy_from_slice(&kernels.weigh(rows.parts(), n_bits));
        space.work += self.rows.len as u64 * SELECT_WORK + rows.len as u64 * WEIGH_WORK;
        Ok(())
    }

    #[inline(always)]
    fn frequent(
        &self,
        among: Range<usize>,
        totals: &[u32],
        min_support: u32,
        hits: &mut [Hit],
    ) -> usize {
        let mut n_hits = 0;
        for index in among {
            let count = totals[usize::from(self.places[index])];
            hits[n_hits] = Hit::new(count, index);
            n_hits += usize::from(count >= min_support);
        }
        n_hits
    }
}

impl Database for Masks {
    #[inline(always)]
    fn scan_later<K: Kernels>(
        &self,
        node: &Node,
        index: usize,
        space: &mut Space<K>,
    ) -> Result<Option<usize>> {
        let bit = 1 << self.places[index];
        if space.plan.query.is_closed && self.rows.covers(self.bits(node.n_excluded..index), bit) {
            return Ok(None);
        }
        self.weigh(bit, space)?;
        let (later, min_support) = (index + 1..node.n_entries, space.plan.query.min_support);
        Ok(Some(self.frequent(later, &space.masks.totals, min_support, &mut space.later)))
    }

    #[inline(always)]
    fn scan_earlier<K: Kernels>(&self, index: usize, space: &mut Space<K>) -> usize {
        self.frequent(
            0..index,
            &space.masks.totals,
            space.plan.query.min_support,
            &mut space.chosen,
        )
    }

    #[inline(always)]
    fn narrow<K: Kernels>(
        &self,
        _: &Node,
        _: usize,
        space: &mut Space<K>,
        child: &mut Node,
    ) -> Result<()> {
        let chosen = &space.chosen[..child.n_entries];
        child.masks.places.clear();
        child.masks.places.extend(chosen.iter().map(|hit| self.places[hit.position()]));
        finish(child, space)
    }
}

/// Gives `node` rows whose bits are its entries, in order.
#[inline(always)]
pub fn from_words<K: Kernels>(node: &mut Node, bits: Vec<u64>, space: &mut Space<K>) -> Result<()> {
    node.masks.places = (0..node.n_entries as u8).collect();
    space.masks.rows = Rows { len: bits.len(), weights: collect(repeat_n(1, bits.len()))?, bits };
    finish(node, space)
}

/// Turns a node of bitmaps, with 64 entries at most, into one of masks.
#[inline(always)]
pub(super) fn from_bitmaps<K: Kernels>(node: &mut Node, space: &mut Space<K>) -> Result<()> {
    node.masks.places.clear();
    node.masks.places.extend(0..node.n_entries as u8);
    let (rows, candidates) = (&mut space.masks.rows, node.masks.bits(node.candidates()));
    let ((bits, weights), mut len) = (rows.room(64 * node.bitmaps.words())?, 0);
    for word in 0..node.bitmaps.words() {
        for row in node.bitmaps.turn(word, node.n_entries) {
            bits[len] = row;
            len += usize::from(row & candidates != 0);
        }
    }
    weights[..len].fill(1);
    rows.len = len;
    space.work += 64 * node.bitmaps.words() as u64 * WEIGH_WORK;
    finish(node, space)
}

/// Makes `child` a copy of `node` that has only the deferred candidates, so that more rows merge.
#[inline(always)]
pub fn defer<K: Kernels>(node: &Node, space: &mut Space<K>, child: &mut Node) -> Result<()> {
    let first = node.n_entries - node.n_deferred;
    let kept = if space.plan.query.is_closed { 0 } else { first }..node.n_entries;
    (child.size, child.n_excluded, child.n_entries) = (node.size, first - kept.start, kept.len());
    slots(&mut child.entries, kept.len())?.copy_from_slice(&node.entries[kept.clone()]);
    child.masks.places.clear();
    child.masks.places.extend_from_slice(&node.masks.places[kept]);
    let (own, rows) = (&node.masks.rows, &mut space.masks.rows);
    let (bits, weights) = rows.room(own.len)?;
    bits[..own.len].copy_from_slice(own.parts().0);
    weights[..own.len].copy_from_slice(own.parts().1);
    rows.len = own.len;
    finish(child, space)
}

/// Gives `node`, whose places refer to the step's rows, those rows pruned, merged and packed.
#[inline(always)]
fn finish<K: Kernels>(node: &mut Node, space: &mut Space<K>) -> Result<()> {
    let (masks, kernels) = (&mut node.masks, space.kernels);
    let (excluded, mut n_entries) = (masks.bits(0..node.n_excluded), node.n_excluded);
    for index in node.n_excluded..node.n_entries {
        (masks.places[n_entries], node.entries[n_entries]) =
            (masks.places[index], node.entries[index]);
        n_entries += usize::from(!space.masks.rows.covers(excluded, 1 << masks.places[index]));
    }
    masks.places.truncate(n_entries);
    let kept = masks.bits(0..n_entries);
    masks
        .places
        .iter_mut()
        .for_each(|place| *place = (kept & ((1 << *place) - 1)).count_ones() as u8);
    // Whether a set is maximal depends on the true supports of the excluded items too.
    let key = masks.bits(if space.plan.query.is_maximal { 0 } else { node.n_excluded }..n_entries);
    if n_entries > node.n_excluded {
        space.work += space.masks.rows.len as u64 * MERGE_WORK;
        merge(kernels, &mut space.masks, kept, key, &mut masks.rows)?;
    }
    (node.n_tabled, node.n_deferred) =
        split_candidates(masks.rows.len, n_entries - node.n_excluded, node.size, &space.plan);
    (node.layout, node.n_entries, node.is_pruned) = (Layout::Masks, n_entries, true);
    Ok(())
}

/// Packs the `kept` bits of the step's rows, and merges rows that then agree on `key`.
///
/// A clash of hashes only leaves some equal rows apart, which is cheaper than probing. A stale slot
/// never matches: had a row of that key been seen, it would have written the slot.
#[inline(always)]
fn merge<K: Kernels>(
    kernels: K,
    scratch: &mut MaskScratch,
    kept: u64,
    key: u64,
    merged: &mut Rows,
) -> Result<()> {
    let (rows, n_slots) = (&scratch.rows, (2 * scratch.rows.len + 2).next_power_of_two());
    let (latest, shift) = (slots(&mut scratch.latest, n_slots)?, 64 - n_slots.ilog2());
    let ((bits, weights), mut len) = (merged.room(rows.len)?, 0);
    for (&row, &weight) in rows.parts().0.iter().zip(rows.parts().1) {
        let row = kernels.extract(row, kept);
        let slot = &mut latest[((row & key).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> shift) as usize];
        (bits[len], weights[len]) = (row, 0);
        let twin = (*slot as usize).min(len);
        let at = std::hint::select_unpredictable((bits[twin] ^ row) & key == 0, twin, len);
        bits[at] &= row;
        weights[at] += weight;
        *slot = at as u32;
        len += usize::from(at == len);
    }
    merged.len = len;
    Ok(())
}
