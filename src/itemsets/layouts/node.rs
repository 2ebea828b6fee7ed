//! A node of the search tree: a closed set, and the matrix as seen from its rows.

use std::ops::Range;

use super::storage::{Crossed, Lists, Masks};
use crate::itemsets::query::Layout;
use crate::matrix::bitmaps::Bitmaps;
use crate::runtime::Result;

/// An item that is frequent among a node's rows but not in all of them.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Entry {
    pub item: u32,
    /// How many of the node's rows hold the item. Only lists need it of an excluded one.
    pub support: u32,
}

/// The entries are the excluded items, then the candidates by ascending support.
///
/// An excluded item has its own branch elsewhere, so a set whose closure holds one is a repeat.
/// Extending by a candidate excludes the candidates before it. Nodes are reused, so their
/// buffers may be longer than `n_entries`, and those of the other layouts are stale.
#[derive(Debug, Default)]
pub(crate) struct Node {
    /// The items in the closed set.
    pub size: u32,
    pub n_excluded: usize,
    pub n_entries: usize,
    pub entries: Vec<Entry>,
    /// Whether the candidates that an excluded item covers have been removed.
    pub is_pruned: bool,
    /// How many of the last candidates are finished together, in the branch of their first.
    pub n_tabled: usize,
    /// How many are left instead to a copy of the node, made in the branch of their first.
    pub n_deferred: usize,
    pub layout: Layout,
    pub bitmaps: Bitmaps,
    pub crossed: Crossed,
    pub lists: Lists,
    pub masks: Masks,
    /// The row that each bit or list member stands for. Empty unless rows are stored.
    pub row_ids: Vec<u32>,
}

impl Node {
    #[inline(always)]
    pub fn candidates(&self) -> Range<usize> {
        self.n_excluded..self.n_entries
    }

    /// The entries whose branches can reach `min_size` items.
    #[inline(always)]
    pub fn branches(&self, min_size: u32) -> Range<usize> {
        let others_needed = min_size.saturating_sub(self.size + 1) as usize;
        let n_idle = others_needed.max((self.n_tabled + self.n_deferred).saturating_sub(1));
        self.n_excluded..self.n_entries.saturating_sub(n_idle)
    }

    /// Lists the items of `path` and of the tabled candidates, ascending. Each of the latter comes
    /// with its `bit`, and the others with 0.
    pub fn list_items(
        &self,
        path: &[u32],
        bit: impl Fn(usize) -> u32,
        items: &mut Vec<(u32, u32)>,
    ) -> Result<()> {
        let tabled = self.n_entries - self.n_tabled..self.n_entries;
        items.clear();
        items.try_reserve(self.size as usize + self.n_tabled)?;
        items.extend(path[..self.size as usize].iter().map(|&item| (item, 0)));
        items.extend(tabled.map(|index| (self.entries[index].item, bit(index))));
        items.sort_unstable();
        Ok(())
    }

    /// Calls `visit` with the id of each row that holds an entry, in ascending order.
    #[inline(always)]
    pub fn for_each_row(&self, index: usize, mut visit: impl FnMut(u32)) {
        match self.layout {
            Layout::Lists => {
                self.lists.rows(index).iter().for_each(|&r| visit(self.row_ids[r as usize]))
            }
            Layout::Bitmaps | Layout::Crossed => {
                self.bitmaps.for_each_bit(index, |bit| visit(self.row_ids[bit]))
            }
            Layout::Masks => unreachable!("rows are never merged where their ids are wanted"),
        }
    }
}
