//! One step down the search tree: add a candidate to a closed set, and close it again.

use super::Query;
use super::harvest::Crop;
use super::lists::{Lists, Tally, WORDS_PER_MEMBER};
use super::node::{Entry, Node};
use crate::Result;
use crate::bitmaps::{MAX_PLANES, words_for};
use crate::kernels::{Hit, Kernels, SPARE_HITS};
use crate::memory::slots;

/// The work, in words read, that any step costs.
const STEP_WORK: u64 = 40;
/// The work of moving one entry into a child.
const ENTRY_WORK: u64 = 12;
/// Sifting more words than this is left to each branch, where it can be shared and cancelled.
const MAX_SIFT_WORK: usize = 1 << 22;

/// A thread's working space for steps.
pub(super) struct Extender<K> {
    pub kernels: K,
    pub query: Query,
    crop: Crop,
    /// The items of the latest set come first. Kept only when items are harvested.
    pub path: Vec<u32>,
    /// A measure of the time spent, the same on every machine.
    pub work: u64,
    /// The entries before the candidate; then all that the child keeps.
    earlier: Vec<Hit>,
    later: Vec<Hit>,
    tally: Tally,
}

impl<K: Kernels> Extender<K> {
    pub fn new(kernels: K, query: Query, crop: Crop) -> Self {
        let (path, earlier, later, tally) = Default::default();
        Self { kernels, query, crop, path, work: 0, earlier, later, tally }
    }

    /// Makes `child` the closure of `parent` with its entry `index`, unless that set belongs to
    /// another branch. Returns whether it did. A child that leads nowhere gets no entries.
    #[inline(always)]
    pub fn extend(&mut self, parent: &Node, index: usize, child: &mut Node) -> Result<bool> {
        self.work += STEP_WORK;
        slots(&mut self.earlier, parent.n_entries + SPARE_HITS)?;
        slots(&mut self.later, parent.n_entries + SPARE_HITS)?;
        match &parent.lists {
            None => self.extend_bitmaps(parent, index, child),
            Some(lists) => {
                let is_new = self.extend_lists(parent, lists, index, child)?;
                if is_new && child.lists.is_none() {
                    self.sift(child);
                }
                Ok(is_new)
            }
        }
    }

    #[inline(always)]
    fn extend_bitmaps(&mut self, parent: &Node, index: usize, child: &mut Node) -> Result<bool> {
        let (kernels, bitmaps, min_support) =
            (self.kernels, &parent.bitmaps, self.query.min_support);
        let words = bitmaps.words();
        if self.is_covered(parent, index) {
            return Ok(false);
        }
        let later = index + 1..parent.n_entries;
        self.work += (later.len() * words) as u64;
        let n_later = bitmaps.scan(kernels, index, later, min_support, &mut self.later);
        let Some(n_candidates) = self.close(parent, index, n_later, child)? else {
            return Ok(true);
        };
        self.work += (index * words) as u64;
        let n_excluded = bitmaps.scan(kernels, index, 0..index, min_support, &mut self.earlier);
        self.gather(parent, n_excluded, n_candidates, child)?;

        let chosen = &self.earlier[..child.n_entries];
        let needed = words_for(child.support as usize);
        let shortens = needed < words && (needed <= MAX_PLANES || needed <= words / 2);
        self.work += (chosen.len() * words) as u64 * if shortens { 4 } else { 1 };
        child.lists = None;
        if shortens {
            child.bitmaps.project(kernels, bitmaps, index, child.support as usize, chosen)?;
        } else {
            child.bitmaps.intersect(bitmaps, index, chosen)?;
        }
        self.inherit_rows(parent, shortens.then_some(index), child)?;
        self.sift(child);
        Ok(true)
    }

    #[inline(never)]
    fn extend_lists(
        &mut self,
        parent: &Node,
        lists: &Lists,
        index: usize,
        child: &mut Node,
    ) -> Result<bool> {
        let (mut n_excluded, mut n_later) = (0, 0);
        let n_read = lists.scan(index, self.query.min_support, &mut self.tally, |hit| {
            let (hits, len) = match hit.position() < index {
                true => (&mut self.earlier, &mut n_excluded),
                false => (&mut self.later, &mut n_later),
            };
            hits[*len] = hit;
            *len += 1;
        })?;
        self.work += n_read * WORDS_PER_MEMBER;
        let support = parent.entries[index].support;
        if self.earlier[..n_excluded].iter().any(|hit| hit.count() == support) {
            return Ok(false);
        }
        if let Some(n_candidates) = self.close(parent, index, n_later, child)? {
            self.work += n_read * WORDS_PER_MEMBER;
            self.gather(parent, n_excluded, n_candidates, child)?;
            let chosen = &self.earlier[..child.n_entries];
            let new_index = self.tally.renumbering(parent.n_entries)?;
            child.fill_from_lists(&lists.by_row, lists.rows(index), chosen, new_index)?;
            self.inherit_rows(parent, Some(index), child)?;
        }
        Ok(true)
    }

    /// Whether an earlier entry has all the rows of entry `index`.
    #[inline(always)]
    fn is_covered(&mut self, node: &Node, index: usize) -> bool {
        let mut first = 0;
        if node.is_sifted {
            // Only candidates are left to fear, and among them only those of equal support.
            let support = node.entries[index].support;
            let before = &node.entries[node.n_excluded..index];
            if before.last().is_none_or(|entry| entry.support < support) {
                return false;
            }
            first = node.n_excluded + before.partition_point(|entry| entry.support < support);
        }
        self.work += (index - first) as u64;
        node.bitmaps.any_superset(self.kernels, index, first..index)
    }

    /// Moves the later entries that have all of the child's rows into its set. Returns how many
    /// others remain, if they can lead to an answer.
    #[inline(always)]
    fn close(
        &mut self,
        parent: &Node,
        index: usize,
        n_later: usize,
        child: &mut Node,
    ) -> Result<Option<usize>> {
        let Entry { item, support } = parent.entries[index];
        let later = &mut self.later[..n_later];
        if self.crop == Crop::Items {
            let mut len = parent.size as usize + 1;
            let path = slots(&mut self.path, len + n_later)?;
            path[len - 1] = item;
            for hit in later.iter() {
                path[len] = parent.entries[hit.position()].item;
                len += usize::from(hit.count() == support);
            }
        }
        let mut n_candidates = 0;
        if support > self.query.min_support {
            for at in 0..n_later {
                let hit = later[at];
                later[n_candidates] = hit;
                n_candidates += usize::from(hit.count() < support);
            }
        }
        child.size = parent.size + 1 + (n_later - n_candidates) as u32;
        child.support = support;
        (child.n_excluded, child.n_entries) = (0, 0);
        let can_grow = n_candidates > 0 && child.size + n_candidates as u32 >= self.query.min_size;
        Ok(can_grow.then_some(n_candidates))
    }

    /// Lines up the child's entries, in `self.earlier` as well as in the child.
    #[inline(always)]
    fn gather(
        &mut self,
        parent: &Node,
        n_excluded: usize,
        n_candidates: usize,
        child: &mut Node,
    ) -> Result<()> {
        let chosen = &mut self.earlier[..n_excluded + n_candidates];
        self.work += chosen.len() as u64 * ENTRY_WORK;
        chosen[n_excluded..].copy_from_slice(&self.later[..n_candidates]);
        chosen[n_excluded..].sort_unstable();
        (child.n_excluded, child.n_entries, child.is_sifted) = (n_excluded, chosen.len(), false);
        for (entry, hit) in slots(&mut child.entries, chosen.len())?.iter_mut().zip(chosen) {
            *entry = Entry { item: parent.entries[hit.position()].item, support: hit.count() };
        }
        Ok(())
    }

    /// Gives the child the parent's row ids: all, or those of the entry it was `narrowed` to.
    #[inline(always)]
    fn inherit_rows(&self, parent: &Node, narrowed: Option<usize>, child: &mut Node) -> Result<()> {
        if self.crop == Crop::Rows {
            child.row_ids.clear();
            child
                .row_ids
                .try_reserve(narrowed.map_or(parent.row_ids.len(), |_| child.support as usize))?;
            match narrowed {
                Some(index) => parent.for_each_row(index, |row| child.row_ids.push(row)),
                None => child.row_ids.extend_from_slice(&parent.row_ids),
            }
        }
        Ok(())
    }

    /// Removes the candidates that an excluded item covers, since every set with one is a repeat.
    #[inline(always)]
    fn sift(&mut self, node: &mut Node) {
        let candidates = node.n_excluded..node.n_entries;
        let work = candidates.len().saturating_mul(node.n_excluded * node.bitmaps.words());
        node.is_sifted = work <= MAX_SIFT_WORK;
        if work == 0 || !node.is_sifted {
            return;
        }
        self.work += work as u64 / 4;
        let mut n_kept = 0;
        for index in candidates.clone() {
            let is_covered = node.bitmaps.any_superset(self.kernels, index, 0..node.n_excluded);
            self.later[n_kept] = Hit::new(0, index);
            n_kept += usize::from(!is_covered);
        }
        if n_kept < candidates.len() {
            node.bitmaps.retain(node.n_excluded, &self.later[..n_kept]);
            for (to, hit) in candidates.zip(&self.later[..n_kept]) {
                node.entries[to] = node.entries[hit.position()];
            }
            node.n_entries = node.n_excluded + n_kept;
        }
    }
}
