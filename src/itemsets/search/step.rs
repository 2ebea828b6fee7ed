//! One step down the search tree: add a candidate to a closed set, and close it again.

use crate::itemsets::layouts::{
    Database, Entry, Node, Space, defer, emit_intersections, emit_table,
};
use crate::itemsets::output::Batch;
use crate::itemsets::query::{Layout, Plan};
use crate::kernels::{Kernels, SPARE_HITS};
use crate::runtime::Result;
use crate::runtime::memory::slots;

/// The work, in words read, that any step costs.
const STEP_WORK: u64 = 40;

/// Takes steps on one thread, and keeps the sets that they reach.
pub(super) struct Stepper<K> {
    pub space: Space<K>,
    /// The items of the latest set come first. Kept only when items are stored.
    pub path: Vec<u32>,
    pub batch: Batch,
}

impl<K: Kernels> Stepper<K> {
    pub fn new(kernels: K, plan: Plan) -> Self {
        Self { space: Space::new(kernels, plan), path: Vec::new(), batch: Batch::default() }
    }

    /// Takes branch `index` of `parent`. Returns whether it made `child`, with more below it.
    #[inline(always)]
    pub fn step(&mut self, parent: &Node, index: usize, child: &mut Node) -> Result<bool> {
        self.space.work += STEP_WORK;
        slots(&mut self.space.chosen, parent.n_entries + SPARE_HITS)?;
        slots(&mut self.space.later, parent.n_entries + SPARE_HITS)?;
        match parent.layout {
            Layout::Masks if index + parent.n_tabled == parent.n_entries => {
                emit_table(parent, &self.path, &mut self.space, &mut self.batch).map(|()| false)
            }
            Layout::Masks if index + parent.n_deferred == parent.n_entries => {
                defer(parent, &mut self.space, child)?;
                Ok(!child.branches(self.space.plan.query.min_size).is_empty())
            }
            Layout::Masks => self.extend(&parent.masks, parent, index, child),
            Layout::Bitmaps if index + parent.n_tabled == parent.n_entries => {
                emit_intersections(parent, &self.path, &mut self.space, &mut self.batch)
                    .map(|()| false)
            }
            Layout::Crossed => self.extend(&parent.crossed, parent, index, child),
            Layout::Bitmaps => self.extend(&parent.bitmaps, parent, index, child),
            Layout::Lists => self.extend(&parent.lists, parent, index, child),
        }
    }

    /// [`Self::step`] from outside a walk. One copy serves all such callers, since it is large.
    #[inline(never)]
    pub fn step_aside(&mut self, parent: &Node, index: usize, child: &mut Node) -> Result<bool> {
        self.space.kernels.enter(
            #[inline(always)]
            || self.step(parent, index, child),
        )
    }

    #[inline(always)]
    fn extend(
        &mut self,
        rows: &impl Database,
        parent: &Node,
        index: usize,
        child: &mut Node,
    ) -> Result<bool> {
        let (query, support) = (self.space.plan.query, parent.entries[index].support);
        // The threshold may have risen since the parent was made.
        if support < query.min_support {
            return Ok(false);
        }
        let Some(n_later) = rows.scan_later(parent, index, &mut self.space)? else {
            return Ok(false);
        };
        let n_candidates = self.close(parent, index, n_later)?;
        let size = parent.size + 1 + (n_later - n_candidates) as u32;
        if query.admits(support, size)
            && (!query.is_maximal
                || n_candidates == 0 && rows.scan_earlier(index, &mut self.space) == 0)
        {
            self.keep(parent, index, size)?;
        }
        if n_candidates == 0
            || size >= query.max_size
            || size + (n_candidates as u32) < query.min_size
        {
            return Ok(false);
        }
        if n_candidates == 1 && self.finish_last(parent, index, size)? {
            return Ok(false);
        }
        let n_excluded =
            if query.is_closed { rows.scan_earlier(index, &mut self.space) } else { 0 };
        child.size = size;
        self.space.set_entries([n_excluded, n_candidates], |at| parent.entries[at].item, child)?;
        rows.narrow(parent, index, &mut self.space, child)?;
        Ok(!child.branches(query.min_size).is_empty())
    }

    /// Settles the one set below a step's own without making a node for it, if the layout allows.
    #[inline(always)]
    fn finish_last(&mut self, parent: &Node, index: usize, size: u32) -> Result<bool> {
        let (plan, last) = (self.space.plan, self.space.later[0]);
        let is_plain = plan.query.is_closed && !plan.query.is_maximal && !plan.needs_rows();
        if !is_plain || parent.layout != Layout::Bitmaps {
            return Ok(false);
        }
        let covered = parent.bitmaps.covers_pair(self.space.kernels, [index, last.position()]);
        self.space.work += index as u64;
        if covered == Some(false) && plan.query.admits(last.count(), size + 1) {
            self.batch.n_sets += 1;
            if plan.needs_items() {
                let path = slots(&mut self.path, size as usize + 1)?;
                path[size as usize] = parent.entries[last.position()].item;
                self.batch.store_sorted(last.count(), path)?;
            }
        }
        Ok(covered.is_some())
    }

    /// Moves the later entries that have all of the step's rows into its set, and returns how many
    /// others remain.
    #[inline(always)]
    fn close(&mut self, parent: &Node, index: usize, n_later: usize) -> Result<usize> {
        let Entry { item, support } = parent.entries[index];
        let later = &mut self.space.later[..n_later];
        if self.space.plan.needs_items() {
            let mut len = parent.size as usize + 1;
            let path = slots(&mut self.path, len + n_later)?;
            path[len - 1] = item;
            for hit in later.iter() {
                path[len] = parent.entries[hit.position()].item;
                len += usize::from(hit.count() == support);
            }
        }
        if !self.space.plan.query.is_closed {
            return Ok(n_later);
        }
        let mut n_candidates = 0;
        if support > self.space.plan.query.min_support {
            for at in 0..n_later {
                let hit = later[at];
                later[n_candidates] = hit;
                n_candidates += usize::from(hit.count() < support);
            }
        }
        Ok(n_candidates)
    }

    #[inline(always)]
    fn keep(&mut self, parent: &Node, index: usize, size: u32) -> Result<()> {
        let support = parent.entries[index].support;
        self.batch.n_sets += 1;
        if self.space.plan.needs_items() {
            self.batch.store_sorted(support, &self.path[..size as usize])?;
        } else if self.space.plan.needs_rows() {
            self.batch
                .store(size, support, |items| parent.for_each_row(index, |row| items.push(row)))?;
        }
        Ok(())
    }
}
