//! Ranks closed sets by area, and keeps those that do not repeat a larger one.

use std::cmp::Reverse;

use rayon::prelude::*;

use super::Itemsets;
use super::row_sets::{Columns, RowSet};
use crate::memory::{collect, slots, zeros};
use crate::runtime::Control;
use crate::{BinaryMatrix, Error, Result};

/// Threads screen this many sets at a time against those already kept.
const BLOCK: usize = 2048;
/// A member costs its index, its sign and its strength.
const BYTES_PER_MEMBER: u64 = 13;

/// Which of the ranked sets to keep.
#[derive(Debug, Clone, Copy)]
pub struct Selection {
    /// The most to keep.
    pub n_clusters: usize,
    /// A set is dropped if more than this share of its cells lie in any one that was kept.
    pub max_overlap: f64,
    /// The most memory that the members of the kept sets may take.
    pub max_bytes: u64,
}

/// Blocks of ones. Each field has a row for each block, best first.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Blocks {
    /// The rows of the mined matrix that each block has.
    pub rows: BinaryMatrix,
    /// The columns of the mined matrix that each block has.
    pub columns: BinaryMatrix,
}

/// Chooses among the `found` sets of `matrix`, and recovers the rows of the chosen.
///
/// Sets rank by cells, then by support, then by their columns, so that the order in which they
/// were found has no bearing.
pub fn select_blocks(
    matrix: &BinaryMatrix,
    found: &Itemsets,
    selection: Selection,
    control: &Control,
) -> Result<Blocks> {
    let set = |index: usize| (found.sets.row(index), found.supports[index]);
    let mut ranked = collect((0..found.supports.len()).map(|index| {
        let (items, support) = set(index);
        (Reverse((items.len() as u64 * u64::from(support), support)), index as u32)
    }))?;
    ranked.par_sort_unstable();

    let columns = Columns::of(matrix)?;
    let mut kept = Kept { blocks: Vec::new(), by_item: zeros(matrix.n_columns())?, selection };
    let mut blocks = Blocks {
        rows: BinaryMatrix::empty(matrix.n_rows()),
        columns: BinaryMatrix::empty(matrix.n_columns()),
    };
    let mut counts = Vec::new();
    // Ties are put in order only when their turn comes, which for most sets is never.
    for tied in ranked.chunk_by_mut(|a, b| a.0 == b.0) {
        tied.par_sort_unstable_by_key(|&(_, index)| found.sets.row(index as usize));
        for block in tied.chunks(BLOCK) {
            let screen = |counts: &mut Vec<u32>, &(_, index): &(_, u32)| {
                control.check()?;
                let (items, support) = set(index as usize);
                let rows = columns.rows_holding(items, support)?;
                let is_new = !kept.repeats(items, &rows, support, counts)?;
                Ok(is_new.then_some((items, rows, support)))
            };
            let screened = block.par_iter().with_min_len(64).map_init(Vec::new, screen);
            for (items, rows, support) in
                screened.collect::<Result<Vec<_>>>()?.into_iter().flatten()
            {
                control.check()?;
                if blocks.rows.n_rows() == selection.n_clusters {
                    return Ok(blocks);
                }
                if !kept.repeats(items, &rows, support, &mut counts)? {
                    blocks.push(items, &rows, support, selection.max_bytes)?;
                    kept.push(items, rows)?;
                }
            }
        }
    }
    Ok(blocks)
}

impl Blocks {
    fn push(&mut self, items: &[u32], rows: &RowSet, support: u32, max_bytes: u64) -> Result<()> {
        let n_members = self.rows.n_ones() + self.columns.n_ones() + support as usize + items.len();
        if n_members as u64 * BYTES_PER_MEMBER > max_bytes {
            return Err(Error::Limit(format!(
                "the biclusters need more than max_bytes={max_bytes} of memory; lower n_clusters \
                 or max_overlap to get fewer, or raise max_bytes"
            )));
        }
        self.rows.push_row(support as usize, rows.iter())?;
        self.columns.push_row(items.len(), items.iter().copied())
    }
}

/// The blocks kept so far, indexed for finding overlaps.
struct Kept {
    blocks: Vec<RowSet>,
    /// The blocks that have each item.
    by_item: Vec<Vec<u32>>,
    selection: Selection,
}

impl Kept {
    fn push(&mut self, items: &[u32], rows: RowSet) -> Result<()> {
        if self.selection.max_overlap < 1.0 {
            for &item in items {
                self.by_item[item as usize].try_reserve(1)?;
                self.by_item[item as usize].push(self.blocks.len() as u32);
            }
            self.blocks.try_reserve(1)?;
            self.blocks.push(rows);
        }
        Ok(())
    }

    /// Whether one kept block has too many of these cells. `counts` is all zero before and after.
    fn repeats(
        &self,
        items: &[u32],
        rows: &RowSet,
        support: u32,
        counts: &mut Vec<u32>,
    ) -> Result<bool> {
        let counts = slots(counts, self.blocks.len())?;
        let neighbours = items.iter().flat_map(|&item| &self.by_item[item as usize]);
        neighbours.clone().for_each(|&block| counts[block as usize] += 1);
        let area = items.len() as f64 * f64::from(support);
        let is_too_much = |n_items, n_rows| {
            f64::from(n_items) * f64::from(n_rows) / area > self.selection.max_overlap
        };
        let mut repeats = false;
        neighbours.for_each(|&block| {
            let n_items = std::mem::take(&mut counts[block as usize]);
            repeats = repeats
                || n_items > 0
                    && is_too_much(n_items, support)
                    && is_too_much(n_items, rows.count_common(&self.blocks[block as usize]));
        });
        Ok(repeats)
    }
}
