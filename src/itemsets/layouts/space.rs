//! The interface of a layout, and a thread's working space for steps on any of them.

use super::node::{Entry, Node};
use super::storage::{CrossedScratch, Intersections, ListScratch, MaskScratch, SubsetTable};
use crate::itemsets::query::Plan;
use crate::kernels::{Hit, Kernels};
use crate::runtime::Result;
use crate::runtime::memory::slots;

/// The work of moving one entry into a child.
const ENTRY_WORK: u64 = 12;

/// A conditional database. A step to entry `index` of its `node` calls these in order, and stops
/// as soon as it can.
pub(crate) trait Database {
    /// Puts the later entries that are frequent among the entry's rows in `space.later`, and
    /// returns how many. Returns `None` if an earlier entry has all those rows.
    fn scan_later<K: Kernels>(
        &self,
        node: &Node,
        index: usize,
        space: &mut Space<K>,
    ) -> Result<Option<usize>>;

    /// Puts the earlier entries that are frequent there in `space.chosen`, and returns how many.
    fn scan_earlier<K: Kernels>(&self, index: usize, space: &mut Space<K>) -> usize;

    /// Gives `child`, whose entries are `space.chosen`, those rows in the layout that suits it.
    fn narrow<K: Kernels>(
        &self,
        node: &Node,
        index: usize,
        space: &mut Space<K>,
        child: &mut Node,
    ) -> Result<()>;
}

/// A thread's working space for steps.
pub(crate) struct Space<K> {
    pub kernels: K,
    pub plan: Plan,
    /// A measure of the time spent, the same on every machine.
    pub work: u64,
    pub later: Vec<Hit>,
    /// The parent's entries that a child keeps.
    pub chosen: Vec<Hit>,
    pub(super) lists: ListScratch,
    pub(super) crossed: CrossedScratch,
    pub(super) intersections: Intersections,
    pub(super) masks: MaskScratch,
    pub(super) table: SubsetTable,
}

impl<K> Space<K> {
    pub fn new(kernels: K, plan: Plan) -> Self {
        let (later, chosen, lists, crossed, intersections, masks, table) = Default::default();
        Self { kernels, plan, work: 0, later, chosen, lists, crossed, intersections, masks, table }
    }

    /// Gives `child` the first `n_excluded` chosen entries and the first `n_candidates` later ones.
    #[inline(always)]
    pub fn set_entries(
        &mut self,
        [n_excluded, n_candidates]: [usize; 2],
        item_at: impl Fn(usize) -> u32,
        child: &mut Node,
    ) -> Result<()> {
        let chosen = slots(&mut self.chosen, n_excluded + n_candidates)?;
        self.work += chosen.len() as u64 * ENTRY_WORK;
        chosen[n_excluded..].copy_from_slice(&self.later[..n_candidates]);
        chosen[n_excluded..].sort_unstable();
        (child.n_excluded, child.n_entries) = (n_excluded, chosen.len());
        (child.is_pruned, child.n_tabled, child.n_deferred) = (false, 0, 0);
        for (entry, hit) in slots(&mut child.entries, chosen.len())?.iter_mut().zip(chosen) {
            *entry = Entry { item: item_at(hit.position()), support: hit.count() };
        }
        Ok(())
    }
}
