//! A node of the search tree: a closed set, and the matrix as seen from its rows.

use super::Query;
use super::lists::{Lists, prefers_bitmaps};
use crate::binary::DROPPED;
use crate::bitmaps::Bitmaps;
use crate::kernels::Hit;
use crate::memory::{collect, zeros};
use crate::{BinaryMatrix, Result};

/// An item that is frequent among a node's rows but not in all of them.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Entry {
    pub item: u32,
    /// How many of the node's rows hold the item.
    pub support: u32,
}

/// The entries are the excluded items, then the candidates by ascending support.
///
/// An excluded item has its own branch elsewhere, so a set whose closure holds one is a repeat.
/// Extending by a candidate excludes the candidates before it. Nodes are reused, so their
/// buffers may be longer than `n_entries`.
#[derive(Debug, Default)]
pub(super) struct Node {
    /// The items in the closed set.
    pub size: u32,
    /// The rows that hold it.
    pub support: u32,
    pub n_excluded: usize,
    pub n_entries: usize,
    pub entries: Vec<Entry>,
    /// Whether the candidates that an excluded item covers have been removed.
    pub is_sifted: bool,
    /// The rows of each entry where they are sparse; otherwise they are in `bitmaps`.
    pub lists: Option<Box<Lists>>,
    pub bitmaps: Bitmaps,
    /// The row that each bit or list member stands for. Empty unless rows are harvested.
    pub row_ids: Vec<u32>,
}

impl Node {
    /// The closure of the empty set, and its items.
    pub fn root(
        by_row: &BinaryMatrix,
        by_item: &BinaryMatrix,
        item_ids: &[u32],
        query: Query,
    ) -> Result<(Self, Vec<u32>)> {
        let support = by_row.n_rows() as u32;
        let columns = by_item.rows().enumerate();
        let mut hits = collect(columns.map(|(item, rows)| Hit::new(rows.len() as u32, item)))?;
        hits.retain(|hit| hit.count() >= query.min_support);
        hits.sort_unstable();
        let (hits, closure) = hits.split_at(hits.partition_point(|hit| hit.count() < support));
        let closure = collect(closure.iter().map(|hit| item_ids[hit.position()]))?;

        let entry = |hit: &Hit| Entry { item: item_ids[hit.position()], support: hit.count() };
        let mut root = Self {
            size: closure.len() as u32,
            support,
            n_entries: hits.len(),
            entries: collect(hits.iter().map(entry))?,
            ..Self::default()
        };
        let mut new_index = zeros(by_row.n_columns())?;
        new_index.fill(DROPPED);
        root.fill_from_lists(by_row, &collect(0..support)?, hits, &mut new_index)?;
        Ok((root, closure))
    }

    /// Records which of `rows` hold each `chosen` column of `by_row`, in the cheaper layout.
    ///
    /// `new_index` is all [`DROPPED`], before and after.
    pub fn fill_from_lists(
        &mut self,
        by_row: &BinaryMatrix,
        rows: &[u32],
        chosen: &[Hit],
        new_index: &mut [u32],
    ) -> Result<()> {
        for (index, hit) in chosen.iter().enumerate() {
            new_index[hit.position()] = index as u32;
        }
        if prefers_bitmaps(rows.len(), chosen, self.n_excluded) {
            self.lists = None;
            self.bitmaps.clear(chosen.len(), rows.len())?;
            for (bit, &row) in rows.iter().enumerate() {
                for &column in by_row.row(row as usize) {
                    if new_index[column as usize] != DROPPED {
                        self.bitmaps.set(new_index[column as usize] as usize, bit);
                    }
                }
            }
        } else {
            self.lists =
                Some(Box::new(Lists::new(by_row.select(rows, new_index, chosen.len())?)?));
        }
        for hit in chosen {
            new_index[hit.position()] = DROPPED;
        }
        Ok(())
    }

    /// The entries whose branches can reach `min_size` items.
    #[inline(always)]
    pub fn branches(&self, min_size: u32) -> std::ops::Range<usize> {
        let others_needed = min_size.saturating_sub(self.size + 1) as usize;
        self.n_excluded..self.n_entries.saturating_sub(others_needed)
    }

    /// Calls `visit` with the id of each row that holds an entry, in ascending order.
    #[inline(always)]
    pub fn for_each_row(&self, index: usize, mut visit: impl FnMut(u32)) {
        match &self.lists {
            Some(lists) => lists.rows(index).iter().for_each(|&r| visit(self.row_ids[r as usize])),
            None => self.bitmaps.for_each_bit(index, |bit| visit(self.row_ids[bit])),
        }
    }
}
